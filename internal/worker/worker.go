// Package worker runs a job's attempts on one machine, within its memory, and keeps the output of its maps.
package worker

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"kozo/internal/codec"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/shuffle"
	"kozo/internal/store"
	"kozo/internal/task"
	"kozo/internal/workdir"
)

// Uplink is how a worker reaches its coordinator. It is safe for concurrent use.
type Uplink interface {
	Report(task.Report)
	Notify(event.Notice)
}

// Config is what a worker needs of its job.
type Config struct {
	ID       id.Job
	Job      *job.Job
	Limits   Limits
	Maps     int
	Files    []workdir.File
	Resolver store.Resolver
	Drafts   store.Drafter
	LogDir   func(id.Attempt) string
	Uplink   Uplink
	// Exchange is set for one worker among several. It may hold so many bytes in memory for each reduce.
	Exchange func(room int, scratch string) Outputs
}

// Worker is safe for concurrent use.
type Worker struct {
	setup   task.Setup
	uplink  Uplink
	budget  budget
	scratch *workdir.Scratch
	slots   []*task.Slot
	outputs Outputs
	busy    sync.WaitGroup

	mu      sync.Mutex
	running map[int]running // by slot
	// mapped says that slots may still hold the memory that maps sorted in.
	mapped bool
	// baseline is the machine's usage when Load was first called.
	baseline usage
}

type running struct {
	attempt *task.Attempt
	cancel  context.CancelFunc
}

// New fetches the job's files and readies the slots. The caller calls Close.
func New(ctx context.Context, c Config) (_ *Worker, err error) {
	w := &Worker{uplink: c.Uplink, budget: newBudget(c.Limits, c.Maps, c.Job.Reduces, c.Job.Format.Codec), running: map[int]running{}, outputs: &resident{}}
	codec.UseCores(w.budget.slots)
	if w.budget.frugal {
		debug.SetGCPercent(25) // by default garbage may take as much room as what is kept
	}
	if w.scratch, err = workdir.NewScratch(c.Limits.Scratch, c.ID); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			w.Close()
		}
	}()
	w.setup = task.Setup{
		Job: c.Job, Resolver: c.Resolver, Drafts: c.Drafts, Env: task.Environment(os.Environ(), c.Job.Environment()),
		Scratch: w.scratch.Dir, MaxRecord: w.budget.maxRecord, PipeSize: w.budget.pipeSize, Cores: w.budget.slots,
		LogDir: c.LogDir, Notify: c.Uplink.Notify,
	}
	if w.setup.Files, err = workdir.Ship(ctx, c.Resolver, w.scratch, c.Files); err != nil {
		return nil, err
	}
	kept := w.budget.kept
	if c.Exchange != nil { // map output and fetched input share the room
		kept /= 2
		w.outputs = c.Exchange(kept/min(max(c.Job.Reduces, 1), w.budget.slots), w.scratch.Dir)
	}
	if w.setup.Runs, err = shuffle.NewStore(kept, w.scratch.Dir); err != nil {
		return nil, err
	}
	for number := range w.budget.slots + w.budget.spare {
		w.slots = append(w.slots, task.NewSlot(&w.setup, number))
	}
	// Each attempt has goroutines that wait in system calls, and those must not hold up the ones with work to do.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 4*len(w.slots)))
	return w, nil
}

// Capacity is the worker's slots, the spare ones beyond those, and its memory budget.
func (w *Worker) Capacity() (slots, spare int, memory int64) {
	return w.budget.slots, w.budget.spare, w.budget.memory
}

// Sample returns a working folder and the environment in which scripts will start, for checks before any does.
func (w *Worker) Sample() (*workdir.Folder, []string, error) {
	folder, err := w.slots[0].Folder()
	return folder, w.setup.Env, err
}

// Start begins an attempt in a free slot. Its report goes to the uplink.
func (w *Worker) Start(assignment task.Assignment) {
	ctx, cancel := context.WithCancel(context.Background())
	slot := w.slots[assignment.Slot]
	attempt := slot.NewAttempt(assignment)
	w.mu.Lock()
	defer w.mu.Unlock()
	run := w.runMap
	if assignment.Attempt.Task.Phase == id.Reduce {
		run = w.runReduce
		w.freeSortMemoryLocked()
	} else {
		w.mapped = true
	}
	w.running[assignment.Slot] = running{attempt, cancel}
	w.busy.Go(func() {
		defer cancel()
		report := run(ctx, slot, attempt)
		w.mu.Lock()
		delete(w.running, assignment.Slot)
		w.mu.Unlock()
		w.uplink.Report(report)
	})
}

func (w *Worker) runMap(ctx context.Context, slot *task.Slot, attempt *task.Attempt) task.Report {
	slot.SetMemory(w.budget.perMap())
	report, sorted := attempt.Map(ctx)
	if report.State == event.Succeeded && w.setup.Job.Reduces > 0 {
		w.outputs.Put(attempt.Attempt, attempt.Split.Rank, sorted)
	}
	return report
}

func (w *Worker) runReduce(ctx context.Context, slot *task.Slot, attempt *task.Attempt) task.Report {
	slot.SetMemory(w.budget.perReduce(w.setup.Job.Reduces))
	defer w.outputs.Release(attempt.Attempt)
	return attempt.Reduce(ctx, func() (task.Sorted, error) { return w.outputs.Gather(ctx, attempt.Assignment) })
}

func (w *Worker) freeSortMemoryLocked() {
	if !w.mapped {
		return
	}
	w.mapped = false
	for number, slot := range w.slots {
		if _, busy := w.running[number]; !busy {
			slot.SetMemory(0)
		}
	}
}

// Kill ends the attempt in a slot, which still sends its report.
func (w *Worker) Kill(slot int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r, ok := w.running[slot]; ok {
		r.cancel()
	}
}

// Running tells how far the running attempts have got.
func (w *Worker) Running() []task.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	statuses := make([]task.Status, 0, len(w.running))
	for _, r := range w.running {
		statuses = append(statuses, r.attempt.Status())
	}
	return statuses
}

// Close ends the running attempts, and frees the worker's memory and scratch space.
func (w *Worker) Close() error {
	w.mu.Lock()
	for _, r := range w.running {
		r.cancel()
	}
	w.mu.Unlock()
	w.busy.Wait()
	w.outputs.Close()
	var freeing sync.WaitGroup
	for _, slot := range w.slots {
		freeing.Go(func() { slot.SetMemory(0) })
	}
	freeing.Wait()
	if w.setup.Runs != nil {
		w.setup.Runs.Close()
	}
	return w.scratch.Remove()
}
