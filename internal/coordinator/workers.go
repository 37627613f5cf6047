package coordinator

import (
	"fmt"
	"slices"
	"time"

	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/task"
)

// maxLosses is how many workers one task may take down with it.
const maxLosses = 8

// restTime is how long a worker on which everything fails is spared more tasks, while others have yet to join.
const restTime = 10 * time.Second

// Worker is a machine's slots. Its methods return at once.
type Worker interface {
	// Capacity is the number of slots, and of spare ones that may take a phase's last tasks early.
	Capacity() (slots, spare int, memory int64)
	// Start begins an attempt. Unless the worker is lost, it calls Coordinator.Report for it once, even if it is killed.
	Start(task.Assignment)
	Kill(slot int)
	Running() []task.Status
	// Load is how busy the machine has been since the first call, if that is known.
	Load() (event.HostLoad, bool)
}

// Remote is a Worker in another process. It can be lost, and the output of its maps with it.
type Remote interface {
	Worker
	// Prefetch has it gather a reduce's input while the maps run. Forget drops what it has gathered.
	Prefetch(partition int)
	Forget(partition int)
	// Dismiss ends a worker that the coordinator has given up.
	Dismiss(reason string)
}

// Identity is a worker's name, which no other has, and its machine's.
type Identity struct {
	Name, Host string
	// Aliases are all the names and addresses by which a store may know the machine, in lower case.
	Aliases []string
}

type workerState struct {
	Worker
	Identity
	remote Remote // nil for the worker in this process
	slots  int
	// busy has an entry for each slot and each spare one, of which active are set.
	busy   []bool
	active int
	// outputs are the maps whose output a remote worker holds.
	outputs []id.Attempt
	// failures counts the attempts that have failed here since the last one succeeded.
	failures int
	avoided  bool
	rested   time.Time
	// accuser says that another worker was given up on this one's word.
	accuser bool
	speed
}

func (w *workerState) free(slot int) {
	w.busy[slot] = false
	w.active--
}

// sound reports whether a worker is one to rely on.
func (w *workerState) sound() bool { return !w.avoided && w.slowness < slowFrom }

// Join adds a worker.
func (c *Coordinator) Join(identity Identity, worker Worker) {
	c.inbox.Put(func() {
		slots, spare, memory := worker.Capacity()
		w := &workerState{Worker: worker, Identity: identity, slots: slots, busy: make([]bool, slots+spare)}
		c.workers, c.unsettled = append(c.workers, w), true
		c.Tell(event.WorkerJoined{Time: time.Now(), Name: w.Name, Host: w.Host, Slots: slots, Memory: memory})
		if w.remote, _ = worker.(Remote); w.remote != nil {
			c.house(w)
		}
	})
}

// house gives a worker its share of the first wave of reduces, whose input it fetches while the maps run. That takes
// no slot, so a waiting reduce never stands in a map's way.
func (c *Coordinator) house(w *workerState) {
	if c.plan.Job.Partitioning == job.Balanced { // whose shares are ranges, known only when the maps have ended
		return
	}
	sharers := max(c.plan.Workers-len(c.workers), 0) + 1
	share := min((len(c.homeless)+sharers-1)/sharers, w.slots)
	for ; share > 0 && len(c.homeless) > 0; c.homeless = c.homeless[1:] {
		number := c.homeless[0]
		if t := &c.reduces.tasks[number]; t.pending() && t.home == nil {
			t.home = w
			c.reduces.prefer(w.Name, number)
			w.remote.Prefetch(number)
			share--
		}
	}
}

// Exhausted says why no more workers will come. The job goes on with those that it has.
func (c *Coordinator) Exhausted(err error) {
	c.inbox.Put(func() { c.expecting, c.exhausted = false, err })
}

// Lose gives a remote worker up, with its attempts and the output of its maps.
func (c *Coordinator) Lose(name, reason string) {
	c.inbox.Put(func() {
		if w := c.find(name); w != nil {
			c.lose(w, reason)
		}
	})
}

func (c *Coordinator) find(name string) *workerState {
	if i := slices.IndexFunc(c.workers, func(w *workerState) bool { return w.Name == name }); i >= 0 {
		return c.workers[i]
	}
	return nil
}

func (c *Coordinator) lose(w *workerState, reason string) {
	c.workers, c.unsettled = slices.DeleteFunc(c.workers, func(other *workerState) bool { return other == w }), true
	w.avoided = true
	w.remote.Dismiss(reason)
	var fatal *attempt
	for _, a := range c.running {
		if a.worker == w {
			c.conclude(a, event.AttemptEnded{State: event.Killed, Reason: w.Name + " was lost: " + reason})
			if a.task().losses++; a.task().losses == maxLosses {
				fatal = a
			}
		}
	}
	if fatal != nil {
		c.abandon(failedBy(problem.New(problem.Failure, "%d workers were lost while they ran %s %d; the last: %s",
			maxLosses, fatal.phase.kind.Word(), fatal.id.Task.Number, reason).
			WithFix("if the task uses up their memory or time, ask for more with --worker-memory or the engine's options")))
	}
	for _, a := range c.writtenOff {
		if a.worker == w {
			delete(c.writtenOff, a.id)
		}
	}
	for _, output := range w.outputs {
		number := output.Task.Number
		t := &c.maps.tasks[number]
		t.done, t.outputLost, c.manifest = false, true, nil
		c.maps.done--
		c.maps.retry(number)
		c.inputRead -= c.plan.Splits[number].Length()
	}
	for _, number := range c.reduces.near[w.Name] {
		if t := &c.reduces.tasks[number]; t.home == w {
			t.home, c.homeless = nil, slices.Insert(c.homeless, 0, number)
		}
	}
	if !slices.ContainsFunc(c.workers, func(other *workerState) bool { return !other.avoided }) {
		for _, other := range c.workers {
			other.avoided, other.rested = false, time.Now().Add(restTime)
		}
	}
	c.Tell(event.WorkerLost{Time: time.Now(), Name: w.Name, Reason: reason, Outputs: w.outputs})
}

// strike counts a failure against a worker, and avoids one that keeps failing while another does not.
func (c *Coordinator) strike(w *workerState, failure *event.Failure) {
	w.failures++
	if limit := c.plan.Job.WorkerFailures; w.avoided || limit <= 0 || w.failures < limit {
		return
	}
	if w.avoided = slices.ContainsFunc(c.workers, func(other *workerState) bool { return !other.avoided && other.failures == 0 }); w.avoided {
		c.Tell(event.WorkerAvoided{Time: time.Now(), Name: w.Name,
			Reason: fmt.Sprintf("%s in a row failed there; the last was %s", show.Count(int64(w.failures), "attempt"), failure.Summary)})
	} else if w.failures == c.plan.Job.WorkerFailures {
		w.rested = time.Now().Add(restTime)
	}
}

// resting keeps a broken machine that is alone for a moment from using up a task's attempts before another can try.
func (c *Coordinator) resting(w *workerState) bool {
	return w.failures > 0 && c.expecting && len(c.workers) < c.plan.Workers && time.Now().Before(w.rested)
}

// blame gives up the workers that are at fault when a reduce could not fetch its input.
func (c *Coordinator) blame(a *attempt, unfetched *task.Unfetched) {
	c.reduces.prefer(a.worker.Name, a.id.Task.Number) // it keeps what it did fetch
	var sources []*workerState
	for _, name := range unfetched.Workers {
		if w := c.find(name); w != nil {
			sources = append(sources, w)
		}
	}
	if len(sources) == 0 {
		return
	}
	if c.cutOff++; c.cutOff > 3+c.plan.Workers/4 {
		c.abandon(failedBy(problem.New(problem.Failure, "the workers cannot fetch map output from each other: on %s, %w", a.worker.Host, unfetched).
			WithFix("let the nodes connect to each other, on any port or on those that you name with -D kozo.worker.ports=FIRST-LAST; or use --workers 1")))
		return
	}
	// Of two workers either may be at fault, until one has failed to reach the other's successor too.
	if unfetched.Isolated || len(c.workers) == 2 && a.worker.accuser {
		c.lose(a.worker, fmt.Sprintf("it reaches no other worker, such as %s: %s", sources[0].Name, unfetched.Reason))
		return
	}
	a.worker.accuser = true
	for _, w := range sources {
		c.lose(w, fmt.Sprintf("%s could not fetch its map output: %s", a.worker.Name, unfetched.Reason))
	}
}
