package doctor

import (
	"slices"

	"kozo/internal/history"
)

func (s schedule) of(st *stage) phase {
	if st.kind == history.Map {
		return s.maps
	}
	return s.reduces
}

func (s schedule) with(st *stage, p phase) schedule {
	if st.kind == history.Map {
		s.maps = p
	} else {
		s.reduces = p
	}
	return s
}

// change returns the phase with edit applied to each turn.
func (p phase) change(edit func(*turn)) phase {
	p.turns = slices.Clone(p.turns)
	for i := range p.turns {
		edit(&p.turns[i])
	}
	return p
}

// firstTime lets each of the tasks succeed at its first attempt, in the given time.
func (p phase) firstTime(lengths map[*task]float64) phase {
	turns := make([]turn, 0, len(p.turns))
	for _, t := range p.turns {
		if length, ok := lengths[t.task]; !ok {
			turns = append(turns, t)
		} else if t.follows == followsNothing {
			t.attempt, t.length, t.wins = t.task.Attempt, length, true
			turns = append(turns, t)
		}
	}
	p.turns = turns
	return p
}

// total is the time that the tasks take, without their set-up and their lost attempts.
func (p phase) total() (seconds float64, tasks int) {
	for i := range p.turns {
		if t := &p.turns[i]; t.wins {
			seconds, tasks = seconds+t.length, tasks+1
		}
	}
	return seconds, tasks
}

// widened returns the phase with so many slots, of which those past the first wave open with its last.
func (p phase) widened(slots int) phase {
	p.slots = slices.Clone(p.slots[:min(p.firstWave, slots)])
	for len(p.slots) < slots {
		p.slots = append(p.slots, p.slots[len(p.slots)-1])
	}
	p.firstWave = slots
	return p
}

// slotsFor is how many of a stage's tasks could run at once. On Hadoop it is a lower bound.
func (e *exam) slotsFor(s *stage) int {
	p := e.plan.of(s)
	if e.job.Run == nil {
		return len(p.slots)
	}
	return max(e.workerSlots(), p.firstWave)
}

// cut is a new way to share out a stage's work.
type cut struct {
	tasks, slots int
	// fixed is what each task costs, whatever its input.
	fixed float64
	// largest is the least share of the work that one task must keep.
	largest float64
}

// recut returns the plan with a stage's work shared evenly.
func (e *exam) recut(s *stage, c cut) schedule {
	old := e.plan.of(s)
	seconds, tasks := old.total()
	work := max(seconds-c.fixed*float64(tasks), 0)
	each := c.fixed + work/float64(c.tasks)
	if e.job.Run != nil { // Tasks in spare slots share the cores of the others.
		each = max(each, sum(s.tasks, cpuOf)/float64(c.tasks)*float64(min(c.slots, c.tasks))/float64(e.workerSlots()))
	}
	piece := turn{
		length: each, wins: true,
		gap: medianOf(old.turns, func(t turn) float64 { return t.gap }), setUp: medianOf(old.turns, func(t turn) float64 { return t.setUp }),
	}
	p := old.widened(c.slots)
	if s.kind == history.Reduce && e.engine == onYARN { // More reduces get the containers that the last maps leave.
		for i := len(old.slots); i < c.slots; i++ {
			p.slots[i] = opening{1, e.gap / 2}
			piece.setUp = max(piece.setUp, e.usualStartup)
		}
	}
	p.turns = slices.Repeat([]turn{piece}, c.tasks)
	p.turns[0].length = max(each, c.fixed+work*c.largest)
	if c.tasks > c.slots {
		holders := filter(old.turns, func(t turn) bool { return t.holds })
		p.turns = slices.Insert(p.turns, (c.slots+c.tasks)/2, holders...)
	}
	return e.plan.with(s, p)
}

// open reports whether a stage has work that no finding has shared out anew.
func (e *exam) open(s *stage) bool {
	_, tasks := e.plan.of(s).total()
	return !s.recut && tasks > 0 && !e.job.Uber
}

// adoptCut is adopt for a new cut. A cut has no lost attempts and no slots that came late, but is not what removes
// them, so it is measured against the old tasks without those.
func (e *exam) adoptCut(s *stage, c cut, at stakes) (seconds float64, ok bool) {
	fixed := e.recut(s, c)
	tidy := fixed.of(s)
	piece := tidy.turns[0]
	tidy.turns = nil
	for _, t := range e.plan.of(s).turns {
		if piece.length, piece.wins, piece.holds = t.length, t.wins, t.holds; t.wins || t.holds {
			tidy.turns = append(tidy.turns, piece)
		}
	}
	seconds, s.recut = e.adoptFrom(min(e.end, e.plan.with(s, tidy).replay()+e.jitter), fixed, at)
	return seconds, s.recut
}
