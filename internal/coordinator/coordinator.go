// Package coordinator is a job's one scheduler. It hands attempts to workers' slots, retries those that fail,
// makes up for workers that are lost or slow, commits the output, and tells of it all in one stream of events.
//
// All state belongs to the goroutine in Run, and other goroutines reach it through the inbox.
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"kozo/internal/balance"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/mailbox"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/shuffle"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/task"
)

// The times between Progress events, and between HostLoad events.
const (
	progressInterval = 100 * time.Millisecond
	loadInterval     = 5 * time.Second
)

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

	// Workers is how many a cluster has been asked for. The job then waits for them until Exhausted is called.
	Workers int
	// Hosts, if set, names for each split the machines that store it.
	Hosts [][]string
	// Received finds the draft that a remote worker has handed over.
	Received func(attempt string, receipt []byte) store.Draft
}

// Coordinator runs one job. Its methods may be called from any goroutine, and all but Run and Fail return at once.
type Coordinator struct {
	plan          Plan
	inbox         *mailbox.Box[func()]
	maps, reduces *phase
	running       map[id.Attempt]*attempt
	// writtenOff are attempts that have been told as killed, and still hold a slot until their worker reports.
	writtenOff map[id.Attempt]*attempt
	// workers are those that have not been lost. expecting says that more may come, and exhausted why none will.
	workers   []*workerState
	expecting bool
	exhausted error
	// soundSlots counts the slots of the workers that are neither slow nor avoided.
	soundSlots int
	// unsettled says that more has changed than one worker's free slots.
	unsettled bool
	// homeless are the reduces whose input no worker fetches in advance yet.
	homeless []int
	// manifest is nil until every map's output is in place.
	manifest *task.Manifest
	// cutOff counts the times that map output has not got through since a reduce last succeeded.
	cutOff int
	// keeping counts the drafts on their way into the output, and keepTurns bounds those that move at once.
	keeping   int
	keepTurns chan struct{}

	counters    counter.Set // the job's own
	inputRead   int64       // by the maps that have succeeded
	unseparated int64
	inputBytes  int64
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
		plan: plan, printer: printer, told: map[string]bool{}, counters: counter.Set{}, expecting: plan.Workers > 0,
		inbox: mailbox.New[func()](), keepTurns: make(chan struct{}, keepsAtOnce),
		running: map[id.Attempt]*attempt{}, writtenOff: map[id.Attempt]*attempt{},
		maps:    newPhase(id.Map, len(plan.Splits), j.MapAttempts, j.SpeculateMaps),
		reduces: newPhase(id.Reduce, j.Reduces, j.ReduceAttempts, j.SpeculateReduces),
	}
	for number, hosts := range plan.Hosts {
		for _, host := range hosts {
			c.maps.prefer(strings.ToLower(host), number)
		}
	}
	if plan.Workers > 0 {
		for number := range j.Reduces {
			c.homeless = append(c.homeless, number)
		}
	}
	c.announce()
	return c
}

// Report takes the end of an attempt.
func (c *Coordinator) Report(report task.Report) { c.inbox.Put(func() { c.settle(report) }) }

// Abandon fails the job.
func (c *Coordinator) Abandon(err error) { c.inbox.Put(func() { c.abandon(failedBy(err)) }) }

// Run runs the job to its end. Cancelling ctx kills it.
func (c *Coordinator) Run(ctx context.Context) event.Ended {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	cancelled := ctx.Done()
	for c.readInbox(); c.goesOn(); {
		select {
		case <-c.inbox.Filled:
			c.readInbox()
		case <-ticker.C:
			c.observe()
			c.unsettled = true
			c.measureHosts(loadInterval)
			c.Tell(c.progress())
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
	c.Tell(c.progress())
	if ctx.Err() != nil {
		return c.Fail(ctx, nil)
	}
	if !c.finished() {
		return c.Fail(ctx, cmp.Or(c.exhausted, errors.New("no worker has a slot for the job's tasks")))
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

func (c *Coordinator) readInbox() {
	for _, work := range c.inbox.Take() {
		work()
	}
}

// goesOn starts what can be started, and reports whether there is anything to wait for.
func (c *Coordinator) goesOn() bool {
	if c.unsettled {
		c.schedule()
	}
	if len(c.running) > 0 || c.keeping > 0 {
		return true
	}
	return c.end == nil && !c.finished() && (c.expecting || len(c.writtenOff) > 0)
}

// finished reports whether the last phase is complete. Map output that is lost by then is not missed.
func (c *Coordinator) finished() bool {
	return c.reduces.complete() && (len(c.reduces.tasks) > 0 || c.maps.complete())
}

// Fail ends a job that has no attempt running: as killed if ctx is done, and otherwise as failed by err.
func (c *Coordinator) Fail(ctx context.Context, err error) event.Ended {
	return c.close(endFor(ctx, err))
}

func endFor(ctx context.Context, err error) event.Ended {
	if ctx.Err() != nil {
		return event.Ended{State: event.Killed, Failure: &event.Failure{Summary: context.Cause(ctx).Error()}}
	}
	return failedBy(err)
}

func failedBy(err error) event.Ended {
	return event.Ended{State: event.Failed, Failure: &event.Failure{Summary: err.Error(), Fix: problem.FixOf(err)}}
}

// abandon gives the job up and kills its attempts. The first reason stands.
func (c *Coordinator) abandon(end event.Ended) {
	if c.end == nil {
		c.end = &end
	}
	for _, a := range c.running {
		c.kill(a, "")
	}
}
