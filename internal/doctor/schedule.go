package doctor

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"kozo/internal/history"
)

// schedule is a job as a list of attempts for each stage, and the slots that took them in turn. A history has no
// slots, so a slot is taken to open whenever more attempts run at once than ever before. Every delay that the history
// shows is kept, so the schedule that layOut makes replays to the job's own times.
//
// A schedule is a value: its methods return changed copies, and share what they leave alone.
type schedule struct {
	// lead is the time from submission to the first attempt.
	lead          float64
	maps, reduces phase
}

type phase struct {
	slots []opening
	// firstWave is how many slots opened before any was used again.
	firstWave int
	// turns are in the order in which they start.
	turns []turn
	// tasks is the number of tasks that the turns can refer to.
	tasks int
}

// opening is when a slot first takes an attempt: lag after a share of the maps have ended, or with none, after lead.
type opening struct{ share, lag float64 }

// turn is an attempt's use of a slot.
type turn struct {
	// task is nil for a piece of work that a fix has cut, and for a reduce among the maps.
	task    *task
	attempt *history.Attempt
	// gap is how long the slot stands empty first, unless it is new.
	gap float64
	// A reduce sets up, waits for the maps if it must, and then takes length. A map just takes length.
	setUp, length float64
	// A later attempt at a task comes lag after the start or the end of the one before.
	follows follows
	lag     float64
	// wins marks the attempt that succeeded. holds marks a reduce that takes a slot from the maps for good, as on YARN.
	wins, holds bool
}

type follows uint8

const (
	followsNothing follows = iota
	followsStart
	followsEnd
)

// span is an attempt's times, from the first attempt's start.
type span struct {
	start, end float64
	turn
}

func (e *exam) layOut() schedule {
	origin := history.Millis(math.MaxInt64)
	for attempt := range e.job.Attempts(history.Map, history.Reduce) {
		if timed(attempt) {
			origin = min(origin, attempt.Start)
		}
	}
	mapsEnd := MapsEnd(e.job)
	maps, reduces := spansOf(&e.maps, origin), spansOf(&e.reduces, origin)
	var mapEnds []float64
	lastStart := 0.0
	for _, s := range maps {
		if lastStart = max(lastStart, s.start); s.wins {
			mapEnds = append(mapEnds, s.end)
		}
	}
	slices.Sort(mapEnds)
	for i := range reduces {
		s := &reduces[i]
		if e.engine == onYARN && s.start < lastStart {
			maps = append(maps, span{s.start, s.end, turn{length: s.length, holds: s.attempt.Finish >= mapsEnd}})
		}
		times := DivideReduce(s.attempt, mapsEnd)
		s.setUp = min(e.setUp(times), s.length)
		s.length = min(times.Work().Seconds(), s.length-s.setUp)
	}
	// A reduce that ended before the maps did delayed nothing after them.
	reduces = slices.DeleteFunc(reduces, func(s span) bool { return s.attempt.Finish < mapsEnd })
	return schedule{e.job.Submit.Until(origin).Seconds(), deal(maps, len(e.maps.tasks), nil), deal(reduces, len(e.reduces.tasks), mapEnds)}
}

func spansOf(s *stage, origin history.Millis) []span {
	spans := make([]span, 0, len(s.tasks))
	for _, t := range s.tasks {
		for _, attempt := range t.Task.Attempts {
			if timed(attempt) {
				start, end := origin.Until(attempt.Start).Seconds(), origin.Until(leftSlot(attempt)).Seconds()
				spans = append(spans, span{start, end, turn{task: t, attempt: attempt, length: end - start, wins: attempt == t.Attempt}})
			}
		}
	}
	return spans
}

// leftSlot is when a timed attempt stopped running. One whose output was lost ends a second time, later.
func leftSlot(attempt *history.Attempt) history.Millis {
	return max(cmp.Or(attempt.FirstFinish, attempt.Finish), attempt.Start)
}

// deal gives each span the slot that has been free the longest, or else a new one.
func deal(spans []span, tasks int, mapEnds []float64) phase {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	p := phase{turns: make([]turn, 0, len(spans)), tasks: tasks}
	previous := make([]*span, tasks)
	var free queue
	var gaps []float64
	for i := range spans {
		s := &spans[i]
		if s.gap = unknown; len(free) > 0 && free[0].at <= s.start {
			s.gap = s.start - free.pop().at
		} else if s.task == nil {
			continue // The reduce had a slot of its own.
		} else {
			if p.slots = append(p.slots, openingAt(s.start, mapEnds)); len(p.turns) == p.firstWave {
				p.firstWave++
			}
		}
		if !s.holds {
			free.push(slot{at: s.end})
		}
		if s.task != nil {
			s.follow(previous[s.task.index])
			previous[s.task.index] = s
		}
		if s.gap >= 0 && s.follows == followsNothing {
			gaps = append(gaps, s.gap)
		}
		p.turns = append(p.turns, s.turn)
	}
	usual := median(gaps)
	for i := range p.turns {
		// The slot of a later attempt may have stood empty for want of work.
		if t := &p.turns[i]; t.gap < 0 || t.follows != followsNothing && t.gap > usual {
			t.gap = usual
		}
	}
	return p
}

func (s *span) follow(before *span) {
	switch {
	case before == nil:
	case before.end <= s.start:
		s.follows, s.lag = followsEnd, s.start-before.end
	default:
		s.follows, s.lag = followsStart, s.start-before.start
	}
}

func openingAt(start float64, mapEnds []float64) opening {
	ended := sort.Search(len(mapEnds), func(i int) bool { return mapEnds[i] > start })
	if ended == 0 {
		return opening{0, start}
	}
	return opening{float64(ended) / float64(len(mapEnds)), start - mapEnds[ended-1]}
}

// replay returns the time from submission to the end of the last task.
func (s schedule) replay() float64 {
	mapEnds := s.maps.replay(nil)
	slices.Sort(mapEnds)
	return s.lead + slices.Max(slices.Concat([]float64{0}, mapEnds, s.reduces.replay(mapEnds)))
}

// replay returns when each task ends. No turn's length begins before the last of mapEnds, which are sorted.
func (p phase) replay(mapEnds []float64) []float64 {
	var free queue
	for _, o := range p.slots {
		at := o.lag
		if ended := int(math.Ceil(o.share*float64(len(mapEnds)) - 1e-6)); ended > 0 {
			at += mapEnds[ended-1]
		}
		free.push(slot{at, true})
	}
	ready := 0.0
	if len(mapEnds) > 0 {
		ready = mapEnds[len(mapEnds)-1]
	}
	ends := make([]float64, 0, len(p.turns))
	previous := make([]struct{ start, end float64 }, p.tasks)
	for i := range p.turns {
		t := &p.turns[i]
		if t.holds && len(free) == 1 {
			continue // The master would take the slot back.
		}
		taken := free.pop()
		start := taken.at
		if !taken.unused {
			start += t.gap
		}
		switch t.follows {
		case followsStart:
			start = max(start, previous[t.task.index].start+t.lag)
		case followsEnd:
			start = max(start, previous[t.task.index].end+t.lag)
		case followsNothing:
		}
		end := max(start+t.setUp, ready) + t.length
		if t.task != nil {
			previous[t.task.index].start, previous[t.task.index].end = start, end
		}
		if !t.holds {
			free.push(slot{at: end})
		}
		if t.wins {
			ends = append(ends, end)
		}
	}
	return ends
}
