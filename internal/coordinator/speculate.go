package coordinator

import (
	"cmp"
	"slices"
	"time"

	"kozo/internal/id"
)

// A slow worker is met in two ways. Near the end of a phase it gets no more tasks, since the others would finish them
// sooner. And once no task is pending, an attempt that lags gets a rival on a free, sound worker: the first to succeed
// counts, and the other is killed.
const (
	// slowFrom is the slowness at which a worker is held back, and maxSlowness bounds what a wrong guess can cost.
	slowFrom, maxSlowness = 2, 8
	// An attempt lags if a typical worker could do all of it lagFactor times over, with lagGrace to spare.
	lagFactor = 1.5
	lagGrace  = 500 * time.Millisecond
	// startCost is what starting a task is taken to cost, in bytes of input.
	startCost = 1 << 20
	// pacesKept is how many tasks a worker is judged by. The middle one counts, so one hard task does not.
	pacesKept = 3
)

// pace is nanoseconds for a byte of input.
type pace float64

// speed is what is known of how fast a worker is.
type speed struct {
	paces map[id.Phase][]pace
	// slowness is its time for a task over a typical worker's, and 0 if that is not known.
	slowness float64
}

func (s *speed) clock(a *attempt, took time.Duration) {
	if s.paces == nil {
		s.paces = map[id.Phase][]pace{}
	}
	paces := append(s.paces[a.phase.kind], pace(took)/pace(a.size+startCost))
	s.paces[a.phase.kind] = paces[max(len(paces)-pacesKept, 0):]
}

// middle is the lower median.
func middle(paces []pace) pace { return slices.Sorted(slices.Values(paces))[(len(paces)-1)/2] }

// assess finds each phase's typical pace, and each worker's slowness in the latest phase that it has worked in.
func (c *Coordinator) assess() {
	for _, p := range []*phase{c.maps, c.reduces} {
		var timed []*workerState
		var paces []pace
		for _, w := range c.workers {
			if own := w.paces[p.kind]; len(own) > 0 && !w.avoided {
				timed, paces = append(timed, w), append(paces, middle(own))
			}
		}
		if len(timed) > 0 {
			p.pace = middle(paces)
		}
		for i, w := range timed {
			w.slowness = min(float64(paces[i]/max(p.pace, 1e-9)), maxSlowness)
		}
	}
	c.soundSlots = 0
	for _, w := range c.workers {
		if w.sound() {
			c.soundSlots += w.slots
		}
	}
}

// heldBack reports whether the sound workers would get through all pending tasks before a slow one finished one.
func (c *Coordinator) heldBack(p *phase, w *workerState) bool {
	return p.speculate && w.slowness >= slowFrom && float64(p.pending) < float64(c.soundSlots)*(w.slowness-1)
}

// typical is how long a typical worker takes over the attempt's task.
func (a *attempt) typical() time.Duration {
	return time.Duration(a.phase.pace * pace(cmp.Or(a.size, a.phase.meanSize())+startCost))
}

// remaining guesses how much longer the attempt will take.
func (a *attempt) remaining() time.Duration {
	elapsed, typical := time.Since(a.started), a.typical()
	// The share of input read says little at first, and nothing once the last of it waits in a pipe.
	if done := a.status.Done; done > 0 && done < 0.9 && (done > 0.2 || elapsed > typical) {
		return time.Duration(float64(elapsed) * (1 - done) / done)
	}
	if elapsed > typical {
		return elapsed // one that is overdue is taken to be half way
	}
	return time.Duration(float64(typical)*a.worker.slowness) - elapsed
}

// speculate gives the attempts that lag most a rival each.
func (c *Coordinator) speculate(p *phase) {
	if !p.speculate || p.pace == 0 || len(c.workers) < 2 || !c.maps.complete() && p == c.reduces {
		return
	}
	type laggard struct {
		*attempt
		remaining time.Duration
	}
	var laggards []laggard
	for _, a := range c.running {
		if t := a.task(); a.phase != p || len(t.running) > 1 || len(t.failedOn) > 0 {
			continue
		}
		if remaining := a.remaining(); remaining > time.Duration(lagFactor*float64(a.typical()))+lagGrace {
			laggards = append(laggards, laggard{a, remaining})
		}
	}
	slices.SortFunc(laggards, func(a, b laggard) int { return cmp.Compare(b.remaining, a.remaining) })
	for _, a := range laggards {
		var best *workerState
		for _, w := range c.workers {
			if w != a.worker && w.remote != nil && w.sound() && w.active < w.slots && (best == nil || w.active < best.active) {
				best = w
			}
		}
		if best != nil && a.worker.remote != nil {
			c.start(p, a.id.Task.Number, best)
		}
	}
}

// outrun kills an attempt whose rival has succeeded, and judges its worker by how long it would have taken.
func (c *Coordinator) outrun(loser, winner *attempt) {
	if loser.started.Before(winner.started) {
		loser.size = winner.size
		loser.worker.clock(loser, time.Since(loser.started)+max(loser.remaining(), 0))
	}
	c.kill(loser, winner.id.String()+" finished first")
}
