package coordinator

import (
	"cmp"
	"time"

	"kozo/internal/event"
	"kozo/internal/id"
)

func (c *Coordinator) progress() event.Progress {
	progress := event.Progress{Time: time.Now(), MapsDone: c.maps.done, ReducesDone: c.reduces.done, InputBytes: c.inputRead, Counters: c.totals()}
	maps, reduces := float64(c.maps.done), float64(c.reduces.done)
	for _, w := range c.workers {
		for _, status := range w.Running() {
			progress.Status = cmp.Or(status.Message, progress.Status)
			// An attempt that has read everything has not finished yet.
			done := min(status.Done, 0.99)
			if task := status.Attempt.Task; task.Phase == id.Map {
				maps += done
				progress.InputBytes += int64(done * float64(c.plan.Splits[task.Number].Length()))
			} else {
				reduces += done
			}
		}
	}
	progress.Map = 1
	if len(c.maps.tries) > 0 {
		progress.Map = maps / float64(len(c.maps.tries))
	}
	progress.Reduce = reduces / float64(max(len(c.reduces.tries), 1))
	return progress
}

// measureHosts tells of the workers' load, unless that was done within interval.
func (c *Coordinator) measureHosts(interval time.Duration) {
	if time.Since(c.measured) < interval {
		return
	}
	c.measured = time.Now()
	for _, w := range c.workers {
		if load, ok := w.Load(); ok {
			load.Time, load.Worker = c.measured, w.name
			c.emit(load)
		}
	}
}
