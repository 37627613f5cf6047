package coordinator

import (
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
)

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

// Tell adds an event to the stream, unless that has ended.
func (c *Coordinator) Tell(e event.Event) {
	c.printing.Lock()
	defer c.printing.Unlock()
	if c.printer != nil {
		c.printer.Print(e)
	}
	if _, last := e.(event.Ended); last {
		c.printer = nil
	}
}

// announce opens the stream.
func (c *Coordinator) announce() {
	plan, j := &c.plan, c.plan.Job
	c.Tell(event.Submitted{Time: time.Now(), Job: plan.ID, Name: j.Name, User: plan.User, Output: plan.Output, Properties: j.Conf.Masked()})
	planned := event.Planned{Time: time.Now(), Maps: len(plan.Splits), Reduces: j.Reduces}
	files := map[string]bool{}
	for _, s := range plan.Splits {
		planned.InputBytes += s.Length()
		for _, piece := range s.Pieces {
			files[piece.URI] = true
		}
	}
	planned.Files, c.inputBytes = len(files), planned.InputBytes
	c.Tell(planned)
	for _, warning := range j.Warnings {
		c.Notify(event.Notice{Warning: true, Text: warning})
	}
}

// close ends the stream.
func (c *Coordinator) close(end event.Ended) event.Ended {
	end = c.withTotals(end)
	c.Tell(end)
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
