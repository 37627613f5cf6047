package doctor

// slot is free from a time on.
type slot struct {
	at     float64
	unused bool
}

// queue is a binary heap with the slot that is free soonest at its head. container/heap would allocate for each
// push, and a diagnosis pushes every attempt a dozen times.
type queue []slot

func (q *queue) push(s slot) {
	*q = append(*q, s)
	for heap, i := *q, len(*q)-1; i > 0 && heap[i].at < heap[(i-1)/2].at; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (q *queue) pop() slot {
	heap := *q
	head, last := heap[0], len(heap)-1
	heap[0], heap = heap[last], heap[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].at < heap[child].at {
			child++
		}
		if heap[i].at <= heap[child].at {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	*q = heap
	return head
}
