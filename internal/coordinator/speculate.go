package coordinator

import (
	"cmp"
	"slices"
	"time"

	"kozo/internal/id"
)

// A slow worker is met in two ways. It gets no task that the others would finish sooner.
// And once no task is pending, an attempt that lags gets a rival on a free, sound worker: the first to succeed counts,
// and the other is killed.
const (
	// slowFrom is the slowness at which a worker is held back, and maxSlowness bounds what a wrong guess can cost.
	slowFrom, maxSlowness = 2, 8
	// An attempt lags if a typical worker could do all of it lagFactor times over, and once with lagGrace to spare.
	lagFactor = 1.2
	lagGrace  = 500 * time.Millisecond
	// startCost is what starting a task is taken to cost, in bytes of input.
	startCost = 1 << 20
	// pacesKept is how many tasks a worker is judged by. The middle one counts, so one hard task does not.
	pacesKept = 3
	// minTrend is how long an attempt's reading is followed before its end is foretold.
	minTrend = 900 * time.Millisecond
	// inPipe is about how much of the input that counts as read still waits for the script.
	inPipe = 1280 << 10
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
		} else if p.done == 0 && len(c.workers) > 1 {
			p.pace = c.foretellPace(p)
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

// foretellPace stands in for the typical pace until a task has ended. It is 0 unless a few attempts show a trend.
func (c *Coordinator) foretellPace(p *phase) pace {
	var paces []pace
	for _, a := range c.running {
		if rest, known := a.rest(); known && a.phase == p {
			paces = append(paces, pace(time.Since(a.started)+rest)/pace(a.size+startCost))
		}
	}
	if len(paces) < 2 {
		return 0
	}
	return middle(paces)
}

// heldBack reports whether a slow worker should leave the pending tasks to the sound ones: if one of those has room, or
// if they would get through all before it finished one. Slowness in the other phase is not trusted so far, since brief
// maps say little about long reduces, and a rival mends that mistake at less cost than an idle worker.
func (c *Coordinator) heldBack(p *phase, w *workerState) bool {
	if !p.speculate || w.slowness < slowFrom {
		return false
	}
	return len(w.paces[p.kind]) > 0 && float64(p.pending) < float64(c.soundSlots)*(w.slowness-1) || c.idlest(w) != nil
}

// idlest returns the sound worker, other than w, with a free slot and the fewest attempts, or nil.
func (c *Coordinator) idlest(w *workerState) (best *workerState) {
	for _, other := range c.workers {
		if other != w && other.sound() && other.active < other.slots && (best == nil || other.active < best.active) {
			best = other
		}
	}
	return best
}

// typical is how long a typical worker takes over the attempt's task.
func (a *attempt) typical() time.Duration {
	return time.Duration(a.phase.pace * pace(cmp.Or(a.size, a.phase.meanSize())+startCost))
}

// remaining guesses how much longer the attempt will take.
func (a *attempt) remaining() time.Duration {
	if rest, known := a.rest(); known {
		return rest
	}
	// It takes as long as its worker usually does, or else it is half way.
	elapsed := time.Since(a.started)
	return max(time.Duration(float64(a.typical())*a.worker.slowness)-elapsed, elapsed)
}

// trend is how an attempt's share of input read has grown. It begins at the second rise, because the first only fills
// the script's pipe, and the script may take its time to start.
type trend struct {
	rises        int
	from, to     float64
	since, until time.Time
}

func (t *trend) follow(done float64) {
	if done <= t.to {
		return
	}
	t.to, t.until = done, time.Now()
	if t.rises++; t.rises <= 2 {
		t.from, t.since = t.to, t.until
	}
}

// rest foretells the time to the attempt's end. It is not known once all input is read: a script may do its work then.
func (a *attempt) rest() (_ time.Duration, known bool) {
	t := a.trend
	span, still := t.until.Sub(t.since), time.Since(t.until)
	if span < minTrend || t.to > 0.99 {
		return 0, false
	}
	left := min(1-t.to+inPipe/float64(max(a.size, 1)), 1)
	return max(time.Duration(float64(span)*min(left/(t.to-t.from), 1e6))-still, still), true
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
		if remaining, typical := a.remaining(), a.typical(); remaining > max(time.Duration(lagFactor*float64(typical)), typical+lagGrace) {
			laggards = append(laggards, laggard{a, remaining})
		}
	}
	slices.SortFunc(laggards, func(a, b laggard) int { return cmp.Compare(b.remaining, a.remaining) })
	for _, a := range laggards {
		if best := c.idlest(a.worker); best != nil && best.remote != nil && a.worker.remote != nil {
			c.start(p, a.id.Task.Number, best)
		}
	}
}

// outrun kills an attempt whose rival has succeeded, and judges its worker by how long it would have taken.
func (c *Coordinator) outrun(loser, winner *attempt) {
	if loser.started.Before(winner.started) {
		loser.size = winner.size
		loser.worker.clock(loser, time.Since(loser.started)+loser.remaining())
	}
	c.kill(loser, winner.id.String()+" finished first")
}
