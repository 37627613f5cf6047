package coordinator

import (
	"slices"

	"kozo/internal/counter"
	"kozo/internal/id"
)

// taskState is a map or a reduce. It is pending, running or done, and a map whose output is lost is pending again.
type taskState struct {
	// running has one attempt, or two while it is speculated on.
	running []*attempt
	// failedOn has the worker of each failed attempt. An attempt that was killed does not use one up.
	failedOn []*workerState
	// home is the worker that fetches a reduce's input.
	home *workerState
	// counters are a map's, kept while its output may yet be lost and made again.
	counters counter.Set
	// losses counts the workers that were lost while they ran it.
	tries, losses   int
	done, succeeded bool // now, and ever
	// outputLost is set from the loss of a map's output until the map starts again.
	outputLost bool
}

func (t *taskState) pending() bool { return !t.done && len(t.running) == 0 }

// phase is the state of a job's maps, or of its reduces.
type phase struct {
	kind        id.Phase
	maxAttempts int
	speculate   bool
	tasks       []taskState
	// Tasks start in the order of their numbers, from next on, after any that are to be retried and any that are near
	// the worker. A task may be in several of these queues, so each skips those that are not pending.
	next          int
	retries       []int
	near          map[string][]int
	pending, done int
	// pace is a typical worker's, and 0 until one has finished a task.
	pace pace
	// counters is the sum over the tasks that have succeeded.
	counters counter.Set

	launched, failed, killed, millis counter.Key
}

func newPhase(kind id.Phase, tasks, maxAttempts int, speculate bool) *phase {
	p := &phase{
		kind: kind, maxAttempts: maxAttempts, speculate: speculate, tasks: make([]taskState, tasks), pending: tasks,
		near: map[string][]int{}, counters: counter.Set{},
	}
	p.launched, p.failed, p.killed, p.millis = counter.LaunchedMaps, counter.FailedMaps, counter.KilledMaps, counter.MapMillis
	if kind == id.Reduce {
		p.launched, p.failed, p.killed, p.millis = counter.LaunchedReduces, counter.FailedReduces, counter.KilledReduces, counter.ReduceMillis
	}
	return p
}

func (p *phase) complete() bool { return p.done == len(p.tasks) }

// meanSize is the input of a reduce that has succeeded, on average.
func (p *phase) meanSize() int64 {
	return p.counters[counter.ReduceShuffleBytes] / int64(max(p.done, 1))
}

// prefer notes that a task's input is at a place: a host, or a worker.
func (p *phase) prefer(place string, number int) { p.near[place] = append(p.near[place], number) }

// retry queues a task that has become pending again.
func (p *phase) retry(number int) {
	p.pending++
	p.retries = append(p.retries, number)
}

// takeNear returns a pending task that suits a worker and whose input is at one of its places.
func (p *phase) takeNear(places []string, suits func(*taskState) bool) (number int, ok bool) {
	for _, place := range places {
		for queue := p.near[place]; len(queue) > 0; {
			number, queue = queue[0], queue[1:]
			p.near[place] = queue
			if t := &p.tasks[number]; t.pending() && suits(t) {
				return number, true
			}
		}
	}
	return 0, false
}

// take returns the pending task that a worker should run next.
func (p *phase) take(places []string, suits func(*taskState) bool) (number int, ok bool) {
	for len(p.retries) > 0 && !p.tasks[p.retries[0]].pending() {
		p.retries = p.retries[1:]
	}
	if i := slices.IndexFunc(p.retries, func(n int) bool { return p.tasks[n].pending() && suits(&p.tasks[n]) }); i >= 0 {
		return p.retries[i], true
	}
	if number, ok = p.takeNear(places, suits); ok {
		return number, true
	}
	for p.next < len(p.tasks) && p.tasks[p.next].tries > 0 {
		p.next++
	}
	return p.next, p.next < len(p.tasks)
}
