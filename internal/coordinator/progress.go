package coordinator

import (
	"cmp"
	"time"

	"kozo/internal/event"
)

// observe brings the running attempts' statuses up to date.
func (c *Coordinator) observe() {
	for _, w := range c.workers {
		for _, status := range w.Running() {
			if a := c.running[status.Attempt]; a != nil {
				a.follow(status.Done)
				a.status, a.size = status, cmp.Or(status.Size, a.size)
			}
		}
	}
}

func (c *Coordinator) progress() event.Progress {
	progress := event.Progress{Time: time.Now(), MapsDone: c.maps.done, ReducesDone: c.reduces.done, InputBytes: c.inputRead, Counters: c.totals()}
	maps, reduces := float64(c.maps.done), float64(c.reduces.done)
	for _, a := range c.running {
		progress.Status = cmp.Or(a.status.Message, progress.Status)
		rivals := a.task().running
		if a != rivals[0] {
			continue
		}
		// An attempt that has read everything has not finished yet.
		done := min(max(a.status.Done, rivals[len(rivals)-1].status.Done), 0.99)
		if a.phase == c.maps {
			maps += done
			progress.InputBytes += int64(done * float64(a.size))
		} else {
			reduces += done
		}
	}
	progress.Map = 1
	if len(c.maps.tasks) > 0 && !c.finished() {
		progress.Map = maps / float64(len(c.maps.tasks))
	}
	progress.Reduce = reduces / float64(max(len(c.reduces.tasks), 1))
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
			load.Time, load.Worker = c.measured, w.Name
			c.Tell(load)
		}
	}
}
