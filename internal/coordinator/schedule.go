package coordinator

import (
	"slices"
	"strings"
	"time"

	"kozo/internal/balance"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/task"
)

// attempt is an attempt that holds a slot.
type attempt struct {
	id      id.Attempt
	phase   *phase
	worker  *workerState
	slot    int
	started time.Time
	// size is the bytes of its input, and 0 for a reduce that is still fetching them.
	size   int64
	status task.Status
	trend
}

func (a *attempt) task() *taskState { return &a.phase.tasks[a.id.Task.Number] }

// current is the phase whose tasks may start. Reduces start only while every map's output is in place, and lost
// output is made again only once a reduce waits for it.
func (c *Coordinator) current() *phase {
	if c.maps.complete() || len(c.reduces.tasks) > 0 && c.reduces.pending == 0 {
		return c.reduces
	}
	return c.maps
}

// schedule fills all free slots: with tasks whose input is there, then with any, then with second attempts at slow
// ones. It goes round the workers, so that a few tasks spread over many.
func (c *Coordinator) schedule() {
	c.unsettled = false
	p := c.current()
	c.assess()
	for _, take := range []taker{p.takeNear, p.take} {
		for free := slices.Clone(c.workers); len(free) > 0 && p.pending > 0; {
			free = slices.DeleteFunc(free, func(w *workerState) bool { return !c.offer(p, w, take) })
		}
	}
	if c.end == nil && p.pending == 0 {
		c.speculate(p)
	}
}

// fill fills one worker's free slots.
func (c *Coordinator) fill(w *workerState) {
	p := c.current()
	for !c.unsettled && c.offer(p, w, p.take) {
		continue
	}
}

type taker func(places []string, suits func(*taskState) bool) (number int, ok bool)

// offer starts a task on a worker, if it has room and should have one.
func (c *Coordinator) offer(p *phase, w *workerState, take taker) bool {
	// Sharing the cores among a few more tasks ends sooner than leaving those to run alone afterwards.
	room := w.active < w.slots || p.pending <= len(w.busy)-w.active
	if c.end != nil || p.pending == 0 || !room || w.avoided || c.resting(w) || c.heldBack(p, w) {
		return false
	}
	places := w.Aliases
	if p == c.reduces {
		places = []string{w.Name}
	}
	number, ok := take(places, func(t *taskState) bool { return c.suits(t, w) })
	if ok {
		p.pending--
		c.start(p, number, w)
	}
	return ok
}

// suits reports whether a task may run on a worker: not where it has failed, while there is anywhere else.
func (c *Coordinator) suits(t *taskState, w *workerState) bool {
	return !slices.Contains(t.failedOn, w) ||
		!slices.ContainsFunc(c.workers, func(other *workerState) bool { return other.sound() && !slices.Contains(t.failedOn, other) })
}

func (c *Coordinator) start(p *phase, number int, w *workerState) {
	t := &p.tasks[number]
	a := &attempt{
		id:    id.Attempt{Task: id.Task{Job: c.plan.ID, Phase: p.kind, Number: number}, Try: t.tries},
		phase: p, worker: w, slot: slices.Index(w.busy, false), started: time.Now(),
	}
	assignment := task.Assignment{Attempt: a.id, Slot: a.slot, Last: len(t.failedOn)+1 >= p.maxAttempts}
	started := event.AttemptStarted{Time: a.started, Attempt: a.id, Worker: w.Name, Slot: a.slot, Speculative: len(t.running) > 0}
	if p == c.maps {
		c.assignMap(&assignment)
		a.size, started.Input = assignment.Split.Length(), assignment.Split.String()
		if started.Local = c.stores(w, number); started.Local {
			c.counters[counter.DataLocalMaps]++
		}
	} else {
		c.assignReduce(&assignment)
		if t.home != nil && t.home != w {
			t.home.remote.Forget(number)
		}
		if w.remote != nil {
			t.home = w
		}
	}
	if t.outputLost { // as in Hadoop, the attempt that had succeeded counts as killed, now that its output is missed
		t.outputLost = false
		c.counters[p.killed]++
	}
	t.tries, t.running = t.tries+1, append(t.running, a)
	w.busy[a.slot] = true
	w.active++
	c.counters[p.launched]++
	c.running[a.id] = a
	w.Start(assignment)
	c.Tell(started)
}

// stores reports whether a map's input is on a worker's machine.
func (c *Coordinator) stores(w *workerState, number int) bool {
	return c.plan.Hosts != nil &&
		slices.ContainsFunc(c.plan.Hosts[number], func(host string) bool { return slices.Contains(w.Aliases, strings.ToLower(host)) })
}

func (c *Coordinator) assignMap(assignment *task.Assignment) {
	s := c.plan.Splits[assignment.Attempt.Task.Number]
	if assignment.Split = s; c.plan.Job.Partitioning == job.Balanced {
		assignment.Sampling = balance.NewSampling(c.plan.Job.Reduces, s.Rank, float64(s.Length())/float64(max(c.inputBytes, 1)))
	}
}

func (c *Coordinator) assignReduce(assignment *task.Assignment) {
	if c.manifest == nil {
		c.manifest = c.listOutputs()
	}
	number := assignment.Attempt.Task.Number
	assignment.Manifest, assignment.Portion.Partition = *c.manifest, number
	if c.plan.Job.Partitioning != job.Balanced {
		return
	}
	if c.ranges == nil {
		c.ranges, c.samples = balance.Ranges(c.samples, c.plan.Job.Reduces), nil
	}
	assignment.Portion = task.Portion{Ranged: true, Range: c.ranges[number]}
}

func (c *Coordinator) listOutputs() *task.Manifest {
	manifest := &task.Manifest{Maps: len(c.maps.tasks), Tries: map[int]int{}}
	for _, w := range c.workers {
		if len(w.outputs) > 0 {
			manifest.Sources = append(manifest.Sources, task.Source{Worker: w.Name, Maps: len(w.outputs)})
		}
		for _, output := range w.outputs {
			if output.Try > 0 {
				manifest.Tries[output.Task.Number] = output.Try
			}
		}
	}
	return manifest
}
