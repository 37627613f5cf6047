package coordinator

import (
	"fmt"
	"slices"
	"time"

	"kozo/internal/balance"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/script"
	"kozo/internal/task"
)

type workerState struct {
	Worker
	name  string
	slots int
	// busy has an entry for each slot and each spare one, of which active are set.
	busy   []bool
	active int
}

// attempt is a running attempt.
type attempt struct {
	phase   *phase
	worker  *workerState
	slot    int
	last    bool
	started time.Time
}

// schedule fills the free slots. Reduces start once every map has succeeded.
func (c *Coordinator) schedule() {
	p := c.maps
	if p.complete() {
		p = c.reduces
	}
	for _, w := range c.workers {
		// Sharing the cores among a few more tasks ends sooner than leaving those to run alone afterwards.
		for c.end == nil && p.pending() > 0 && (w.active < w.slots || p.pending() <= len(w.busy)-w.active) {
			c.start(p, w)
		}
	}
}

func (c *Coordinator) start(p *phase, w *workerState) {
	number, try := p.take()
	assignment := task.Assignment{
		Attempt: id.Attempt{Task: id.Task{Job: c.plan.ID, Phase: p.kind, Number: number}, Try: try},
		Slot:    slices.Index(w.busy, false),
		Last:    p.failures[number]+1 >= p.maxAttempts,
	}
	started := event.AttemptStarted{Time: time.Now(), Attempt: assignment.Attempt, Worker: w.name, Slot: assignment.Slot}
	if p.kind == id.Map {
		assignment.Split = c.plan.Splits[number]
		started.Input = assignment.Split.String()
	}
	if c.plan.Job.Partitioning == job.Balanced {
		c.balance(&assignment)
	}
	w.busy[assignment.Slot] = true
	w.active++
	c.counters[p.launched]++
	c.running[assignment.Attempt] = &attempt{p, w, assignment.Slot, assignment.Last, started.Time}
	w.Start(assignment)
	c.emit(started)
}

// balance tells a map how to sample its output, or a reduce which keys are its own.
func (c *Coordinator) balance(assignment *task.Assignment) {
	reduces := c.plan.Job.Reduces
	if s := assignment.Split; assignment.Attempt.Task.Phase == id.Map {
		assignment.Sampling = balance.NewSampling(reduces, s.Rank, float64(s.Length())/float64(max(c.inputBytes, 1)))
		return
	}
	if c.ranges == nil {
		c.ranges, c.samples = balance.Ranges(c.samples, reduces), nil
	}
	assignment.Range = c.ranges[assignment.Attempt.Task.Number]
}

// settle acts on the end of an attempt.
func (c *Coordinator) settle(report task.Report) {
	a := c.running[report.Attempt]
	delete(c.running, report.Attempt)
	a.worker.busy[a.slot] = false
	a.worker.active--
	ended := event.AttemptEnded{Time: time.Now(), Attempt: report.Attempt, State: report.State, Failure: report.Failure, Outcome: report.Outcome}
	ended.Final = report.State == event.Failed && (a.last || report.Hopeless)
	c.counters[a.phase.millis] += ended.Time.Sub(a.started).Milliseconds()
	c.emit(ended)

	switch report.State {
	case event.Succeeded:
		c.succeed(a.phase, report)
	case event.Killed:
		c.counters[a.phase.killed]++
		a.phase.retries = append(a.phase.retries, report.Attempt.Task.Number)
	case event.Failed:
		c.counters[a.phase.failed]++
		a.phase.failures[report.Attempt.Task.Number]++
		a.phase.retries = append(a.phase.retries, report.Attempt.Task.Number)
		if ended.Final {
			c.abandon(event.Ended{State: event.Failed, Failure: report.Failure})
		} else if c.retried == nil && c.end == nil {
			c.retried = report.Failure
			c.Notify(event.Notice{Warning: true, Text: fmt.Sprintf("%s %d failed and will be tried again, up to %d times in all",
				a.phase.kind.Word(), report.Attempt.Task.Number, a.phase.maxAttempts)})
		}
	}
}

func (c *Coordinator) succeed(p *phase, report task.Report) {
	p.done++
	p.counters.Add(report.Counters)
	if len(p.counters) > script.MaxCounters+counter.Builtins() {
		c.abandon(event.Ended{State: event.Failed, Failure: &event.Failure{Summary: script.ErrTooManyCounters.Error(), Fix: task.FewerCounters}})
	}
	if p.kind == id.Map {
		c.inputRead += c.plan.Splits[report.Attempt.Task.Number].Length()
		c.unseparated += report.Unseparated
		c.samples = append(c.samples, report.Samples...)
		if p.complete() {
			c.checkSeparator()
		}
	}
}

// checkSeparator warns if no line from any mapper had the separator, where that is unlikely to be meant.
func (c *Coordinator) checkSeparator() {
	j := c.plan.Job
	if c.unseparated == 0 || c.unseparated != c.maps.counters[counter.MapOutputRecords] {
		return
	}
	switch fields := j.Mapper.Output; {
	case fields.Separator == `\t`:
		c.Notify(event.Notice{Warning: true, Text: `the separator \t, a backslash and a t, matched no line from the mapper, so each whole line was a key`})
	case j.Reduces > 1 && fields.Keys == 1:
		c.Notify(event.Notice{Warning: true, Text: fmt.Sprintf("no line from the mapper had the separator %q, so each whole line was a key, "+
			"and lines that only start alike may have gone to different reducers", fields.Separator)})
	}
}
