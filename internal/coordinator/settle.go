package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/job"
	"kozo/internal/script"
	"kozo/internal/task"
)

// keepsAtOnce is how many drafts are moved into the output at a time.
const keepsAtOnce = 16

// settle acts on a worker's report.
func (c *Coordinator) settle(report task.Report) {
	a := c.running[report.Attempt]
	if a == nil {
		c.dispose(report, false)
		if a = c.writtenOff[report.Attempt]; a != nil {
			delete(c.writtenOff, a.id)
			a.worker.free(a.slot)
			c.fill(a.worker)
		}
		return
	}
	a.worker.free(a.slot)
	p, t := a.phase, a.task()
	ended := event.AttemptEnded{State: report.State, Failure: report.Failure, Outcome: report.Outcome}
	switch report.State {
	case event.Succeeded:
		t.done = true
		c.conclude(a, ended)
		c.succeed(a, report)
	case event.Killed:
		if report.Unfetched != nil {
			ended.Reason = report.Unfetched.Error()
		}
		c.conclude(a, ended)
		if report.Unfetched != nil {
			c.blame(a, report.Unfetched)
		}
	case event.Failed:
		t.failedOn = append(t.failedOn, a.worker)
		ended.Final = len(t.failedOn) >= p.maxAttempts || report.Hopeless
		c.conclude(a, ended)
		c.fail(a, ended)
	}
	c.fill(a.worker)
}

// conclude tells of an attempt's end, and queues its task again if that is neither done nor running elsewhere.
func (c *Coordinator) conclude(a *attempt, ended event.AttemptEnded) {
	p, t := a.phase, a.task()
	delete(c.running, a.id)
	if t.running = slices.DeleteFunc(t.running, func(other *attempt) bool { return other == a }); len(t.running) == 0 {
		t.running = nil
	}
	if t.pending() {
		p.retry(a.id.Task.Number)
		c.unsettled = true
	}
	ended.Time, ended.Attempt = time.Now(), a.id
	c.counters[p.millis] += ended.Time.Sub(a.started).Milliseconds()
	if ended.State == event.Killed {
		c.counters[p.killed]++
	}
	c.Tell(ended)
}

// kill stops an attempt. A remote worker may never answer, so there the attempt counts as ended at once.
func (c *Coordinator) kill(a *attempt, reason string) {
	a.worker.Kill(a.slot)
	if a.worker.remote != nil {
		c.writtenOff[a.id] = a
		c.conclude(a, event.AttemptEnded{State: event.Killed, Reason: reason})
	}
}

func (c *Coordinator) fail(a *attempt, ended event.AttemptEnded) {
	c.counters[a.phase.failed]++
	if ended.Final {
		c.abandon(event.Ended{State: event.Failed, Failure: ended.Failure})
		return
	}
	if c.retried == nil && c.end == nil {
		c.retried = ended.Failure
		c.Notify(event.Notice{Warning: true, Text: fmt.Sprintf("%s %d failed and will be tried again, up to %d times in all",
			a.phase.kind.Word(), a.id.Task.Number, a.phase.maxAttempts)})
	}
	c.strike(a.worker, ended.Failure)
}

func (c *Coordinator) succeed(a *attempt, report task.Report) {
	p, t, w := a.phase, a.task(), a.worker
	if p == c.reduces {
		a.size, c.cutOff = report.Counters[counter.ReduceShuffleBytes], 0
	}
	w.failures = 0
	w.clock(a, time.Since(a.started))
	for _, rival := range slices.Clone(t.running) {
		c.outrun(rival, a)
	}
	// A map that runs again has left its side files and its samples already.
	first := !t.succeeded
	t.succeeded = true
	c.dispose(report, first)
	if p.done++; p.complete() {
		c.unsettled = true
	}
	for key, value := range t.counters {
		p.counters[key] -= value
	}
	p.counters.Add(report.Counters)
	if len(p.counters) > script.MaxCounters+counter.Builtins() {
		c.abandon(event.Ended{State: event.Failed, Failure: &event.Failure{Summary: script.ErrTooManyCounters.Error(), Fix: task.FewerCounters}})
	}
	if p == c.reduces {
		return
	}
	c.inputRead += a.size
	if w.remote != nil && len(c.reduces.tasks) > 0 {
		w.outputs, t.counters = append(w.outputs, a.id), report.Counters
	}
	if first {
		c.unseparated += report.Unseparated
		c.samples = append(c.samples, report.Samples...)
	}
	if p.complete() {
		c.checkSeparator(c.plan.Job)
	}
}

// dispose adds the draft that a remote worker has handed over to the output, or removes it. Only the coordinator does
// that, so a worker that was given up for lost can never change the output.
func (c *Coordinator) dispose(report task.Report, keep bool) {
	if report.Receipt == nil {
		return
	}
	draft := c.plan.Received(report.Attempt.String(), report.Receipt)
	c.keeping++
	go func() {
		c.keepTurns <- struct{}{}
		defer func() { <-c.keepTurns }()
		var err error
		if keep {
			err = draft.Keep(context.Background())
		} else {
			_ = draft.Discard(context.Background()) // a draft that was not kept is never published
		}
		c.inbox.Put(func() {
			if c.keeping--; err != nil {
				c.abandon(failedBy(fmt.Errorf("keep the output of %s: %w", report.Attempt, err)))
			}
		})
	}()
}

// checkSeparator warns if no line from any mapper had the separator, where that is unlikely to be meant.
func (c *Coordinator) checkSeparator(j *job.Job) {
	if c.unseparated == 0 || c.unseparated != c.maps.counters[counter.MapOutputRecords] {
		return
	}
	switch fields := j.Mapper.Output; {
	case fields.Separator == `\t`:
		c.Notify(event.Notice{Topic: "separator", Warning: true, Text: `the separator \t, a backslash and a t, matched no line from the mapper, so each whole line was a key`})
	case j.Reduces > 1 && fields.Keys == 1:
		c.Notify(event.Notice{Topic: "separator", Warning: true, Text: fmt.Sprintf("no line from the mapper had the separator %q, so each whole line was a key, "+
			"and lines that only start alike may have gone to different reducers", fields.Separator)})
	}
}
