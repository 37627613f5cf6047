// Package coordinator is a job's one scheduler. It hands attempts to workers' slots, retries those that fail,
// commits the output, and tells of it all in one stream of events.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kozo/internal/balance"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/shuffle"
	"kozo/internal/split"
	"kozo/internal/task"
)

// The times between Progress events, and between HostLoad events.
const (
	progressInterval = 100 * time.Millisecond
	loadInterval     = 5 * time.Second
)

// Worker is a machine's slots. Its methods return at once.
type Worker interface {
	// Capacity is the number of slots, and of spare ones that may take a phase's last tasks early.
	Capacity() (slots, spare int, memory int64)
	// Start begins an attempt. The worker calls Coordinator.Report for it once, even if it is killed.
	Start(task.Assignment)
	Kill(slot int)
	Running() []task.Status
	// Load is how busy the machine has been since the first call, if that is known.
	Load() (event.HostLoad, bool)
}

// Plan is a job that is ready to run.
type Plan struct {
	ID     id.Job
	User   string
	Job    *job.Job
	Splits []split.Split
	// Output is the output folder's URI.
	Output string
	// Commit publishes the output. It is told how the job will have ended if it succeeds.
	Commit func(context.Context, event.Ended) error
}

// Coordinator runs one job. Report and Notify may be called from any goroutine.
type Coordinator struct {
	plan          Plan
	maps, reduces *phase
	workers       []*workerState
	running       map[id.Attempt]*attempt
	reports       chan task.Report
	counters      counter.Set // the job's own
	inputRead     int64       // by the maps that have succeeded
	unseparated   int64
	inputBytes    int64
	// Under the balanced partitioner, the maps' samples become the reduces' ranges.
	samples []balance.Sample
	ranges  []shuffle.Range
	// measured is when the workers were last asked for their load.
	measured time.Time
	// retried is the first failure that did not end the job.
	retried *event.Failure
	// end is set once the job cannot succeed. It then waits only for its attempts to stop.
	end *event.Ended

	printing sync.Mutex
	printer  event.Printer
	told     map[string]bool
}

// New submits a job: it opens the stream of events, which Run or Fail closes.
func New(plan Plan, printer event.Printer) *Coordinator {
	j := plan.Job
	c := &Coordinator{
		plan: plan, printer: printer, told: map[string]bool{}, counters: counter.Set{},
		running: map[id.Attempt]*attempt{}, reports: make(chan task.Report),
		maps:    newPhase(id.Map, len(plan.Splits), j.MapAttempts),
		reduces: newPhase(id.Reduce, j.Reduces, j.ReduceAttempts),
	}
	c.emit(event.Submitted{Time: time.Now(), Job: plan.ID, Name: j.Name, User: plan.User, Output: plan.Output, Properties: j.Conf.Masked()})
	planned := event.Planned{Time: time.Now(), Maps: len(plan.Splits), Reduces: j.Reduces}
	files := map[string]bool{}
	for _, s := range plan.Splits {
		planned.InputBytes += s.Length()
		for _, piece := range s.Pieces {
			files[piece.URI] = true
		}
	}
	planned.Files, c.inputBytes = len(files), planned.InputBytes
	c.emit(planned)
	for _, warning := range j.Warnings {
		c.Notify(event.Notice{Warning: true, Text: warning})
	}
	return c
}

// Join adds a worker, before Run.
func (c *Coordinator) Join(name, host string, worker Worker) {
	slots, spare, memory := worker.Capacity()
	c.workers = append(c.workers, &workerState{Worker: worker, name: name, slots: slots, busy: make([]bool, slots+spare)})
	c.emit(event.WorkerJoined{Time: time.Now(), Name: name, Host: host, Slots: slots, Memory: memory})
}

// Report takes the end of an attempt.
func (c *Coordinator) Report(report task.Report) { c.reports <- report }

// Notify tells the user something, unless its topic has been told.
func (c *Coordinator) Notify(notice event.Notice) {
	c.printing.Lock()
	defer c.printing.Unlock()
	if c.printer == nil || notice.Topic != "" && c.told[notice.Topic] {
		return
	}
	c.told[notice.Topic], notice.Time = true, time.Now()
	c.printer.Print(notice)
}

func (c *Coordinator) emit(e event.Event) {
	c.printing.Lock()
	defer c.printing.Unlock()
	c.printer.Print(e)
	if _, last := e.(event.Ended); last {
		c.printer = nil
	}
}

// Run runs the job to its end. Cancelling ctx kills it.
func (c *Coordinator) Run(ctx context.Context) event.Ended {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	cancelled := ctx.Done()
	for c.schedule(); len(c.running) > 0; c.schedule() {
		select {
		case report := <-c.reports:
			c.settle(report)
		case <-ticker.C:
			c.measureHosts(loadInterval)
			c.emit(c.progress())
		case <-cancelled:
			cancelled = nil
			c.abandon(endFor(ctx, nil))
		}
	}
	if !c.measured.IsZero() {
		c.measureHosts(progressInterval)
	}
	if c.end != nil {
		return c.close(*c.end)
	}
	c.emit(c.progress())
	if ctx.Err() != nil {
		return c.Fail(ctx, nil)
	}
	if !c.maps.complete() || !c.reduces.complete() {
		return c.Fail(ctx, errors.New("no worker has a slot for the job's tasks"))
	}
	if c.retried != nil {
		c.Notify(event.Notice{Warning: true, Text: fmt.Sprintf("every task succeeded in the end, after %s. The first failure was in %s",
			show.Count(c.counters[c.maps.failed]+c.counters[c.reduces.failed], "failed attempt"), c.retried.Text())})
	}
	end := event.Ended{State: event.Succeeded}
	// A commit that has begun is seen through, so that the state told is the state of the output.
	if err := c.plan.Commit(context.WithoutCancel(ctx), c.withTotals(end)); err != nil {
		return c.Fail(context.WithoutCancel(ctx), fmt.Errorf("publish the output: %w", err))
	}
	return c.close(end)
}

// Fail ends a job that has no attempt running: as killed if ctx is done, and otherwise as failed by err.
func (c *Coordinator) Fail(ctx context.Context, err error) event.Ended {
	return c.close(endFor(ctx, err))
}

func endFor(ctx context.Context, err error) event.Ended {
	if ctx.Err() != nil {
		return event.Ended{State: event.Killed, Failure: &event.Failure{Summary: context.Cause(ctx).Error()}}
	}
	return event.Ended{State: event.Failed, Failure: &event.Failure{Summary: err.Error(), Fix: problem.FixOf(err)}}
}

// abandon gives the job up and kills its attempts. The first reason stands.
func (c *Coordinator) abandon(end event.Ended) {
	if c.end == nil {
		c.end = &end
	}
	for _, a := range c.running {
		a.worker.Kill(a.slot)
	}
}

func (c *Coordinator) close(end event.Ended) event.Ended {
	end = c.withTotals(end)
	c.emit(end)
	return end
}

func (c *Coordinator) withTotals(end event.Ended) event.Ended {
	end.Time, end.Counters, end.MapCounters, end.ReduceCounters = time.Now(), c.totals(), c.maps.counters, c.reduces.counters
	return end
}

func (c *Coordinator) totals() counter.Set {
	totals := counter.Set{}
	for _, set := range []counter.Set{c.counters, c.maps.counters, c.reduces.counters} {
		totals.Add(set)
	}
	return totals
}
