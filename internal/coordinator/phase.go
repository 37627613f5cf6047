package coordinator

import (
	"kozo/internal/counter"
	"kozo/internal/id"
)

// phase is the state of a job's maps, or of its reduces.
type phase struct {
	kind        id.Phase
	maxAttempts int
	// tries counts the attempts started for each task.
	tries []int
	// failures counts those that failed. An attempt that was killed does not use one up.
	failures map[int]int
	// Tasks start in the order of their numbers, from next on, after any that are to be retried.
	next    int
	retries []int
	done    int
	// counters is the sum over the tasks that have succeeded.
	counters counter.Set

	launched, failed, killed, millis counter.Key
}

func newPhase(kind id.Phase, tasks, maxAttempts int) *phase {
	p := &phase{kind: kind, maxAttempts: maxAttempts, tries: make([]int, tasks), failures: map[int]int{}, counters: counter.Set{}}
	p.launched, p.failed, p.killed, p.millis = counter.LaunchedMaps, counter.FailedMaps, counter.KilledMaps, counter.MapMillis
	if kind == id.Reduce {
		p.launched, p.failed, p.killed, p.millis = counter.LaunchedReduces, counter.FailedReduces, counter.KilledReduces, counter.ReduceMillis
	}
	return p
}

func (p *phase) pending() int   { return len(p.retries) + len(p.tries) - p.next }
func (p *phase) complete() bool { return p.done == len(p.tries) }

// take removes a pending task, and returns its number and that of its new attempt.
func (p *phase) take() (task, try int) {
	if len(p.retries) > 0 {
		task, p.retries = p.retries[0], p.retries[1:]
	} else {
		task = p.next
		p.next++
	}
	p.tries[task]++
	return task, p.tries[task] - 1
}
