package doctor

import (
	"fmt"
	"slices"

	"kozo/internal/history"
	"kozo/internal/show"
)

const (
	// slowFactor is how many times its expected work a task must take to be slow.
	slowFactor = 1.5
	// bigFactor is how many times the typical input explains any time at all: sorting, and many scripts, grow faster
	// than their input.
	bigFactor = 1.8
)

// overtaken is how long an attempt had worked when it was killed in favour of t's, or 0 if it is no such attempt.
func (e *exam) overtaken(t *task, a *history.Attempt, mapsEnd history.Millis) float64 {
	if a.State != history.Killed || wasLost(a) || !timed(a) || a.Start >= t.Start || a.Finish <= t.Start {
		return 0
	}
	if t.Task.Kind == history.Reduce {
		return DivideReduce(a, mapsEnd).Work().Seconds() - t.copying - e.startup.likely
	}
	return a.Start.Until(a.Finish).Seconds()
}

// slowest returns the attempt at a task that worked the longest, of its own and those that it overtook.
func (e *exam) slowest(t *task, mapsEnd history.Millis) (attempt *history.Attempt, work float64) {
	attempt, work = t.Attempt, t.work
	for _, other := range t.Task.Attempts {
		if seconds := e.overtaken(t, other, mapsEnd); seconds > work {
			attempt, work = other, seconds
		}
	}
	return attempt, work
}

// sharedCores reports whether a task on kozo merely ran beside more tasks than there are cores, as a phase's last do.
func (e *exam) sharedCores(s *stage, t *task, size float64) bool {
	return e.engine == onKozo && s.typical.cpu > s.typical.work/2 && t.cpu < 1.25*size*s.typical.cpu && t.work < 2*size*s.typical.work
}

// slowTasks looks for a few tasks that took long for their input. If many did, they are a second kind of task.
func (e *exam) slowTasks(s *stage) {
	var slow []*task
	lengths, mapsEnd := map[*task]float64{}, MapsEnd(e.job)
	for _, t := range s.tasks {
		size := t.sizeAgainst(&s.typical)
		expected := e.expected(s, &s.typical, max(size, 1))
		_, work := e.slowest(t, mapsEnd)
		if !t.explained && size < bigFactor && work >= slowFactor*expected && work-expected >= e.jitter && !e.sharedCores(s, t, max(size, 1)) {
			slow, lengths[t] = append(slow, t), min(e.expected(s, &s.typical, size), t.work)+t.copying
		}
	}
	if len(slow) == 0 || 4*(len(slow)-1) >= len(s.tasks) {
		return
	}
	seconds, ok := e.adopt(e.plan.with(s, e.plan.of(s).firstTime(lengths)), fault)
	if !ok {
		return
	}
	f := Finding{Cause: SlowMap, Seconds: seconds}
	if s.kind == history.Reduce {
		f.Cause = SlowReduce
	}
	worked := func(t *task) float64 { _, work := e.slowest(t, mapsEnd); return work }
	slices.SortStableFunc(slow, func(a, b *task) int { return compareDown(worked(a), worked(b)) })
	var attempts []*history.Attempt
	for i, t := range slow {
		attempt, _ := e.slowest(t, mapsEnd)
		t.explained, attempts, f.Attempts = true, append(attempts, attempt), append(f.Attempts, attempt.ID)
		if i < 3 {
			f.Evidence = append(f.Evidence, e.accountOfSlow(t, attempt))
		}
	}
	places, _ := placesOf(attempts, e.placeOf)
	f.blame(places)
	worst := slow[0]
	factor := times(worked(worst) / max(s.typical.work, 0.001))
	if f.Summary = fmt.Sprintf("one %s took %s as long as others with as much input", s.kind, factor); len(slow) > 1 {
		f.Summary = fmt.Sprintf("%s took up to %s as long as others with as much input", many(len(slow), string(s.kind)), factor)
	}
	f.Evidence = append(f.Evidence, s.accountOfTypical())
	speculation := "mapreduce." + string(s.kind) + ".speculative"
	switch {
	case attempts[0] != worst.Attempt:
		f.Advice = "The same task ran quickly at its second attempt, so the data is not to blame. Look at the first one's log: " + e.logsCommand(attempts[0])
	case worst.cpu >= s.typical.cpu+(worst.work-s.typical.work)/2 && s.typical.cpu >= 0:
		f.Advice = fmt.Sprintf("It used %s of CPU against a typical %s, so look for records that are costly to process.", took(worst.cpu), took(s.typical.cpu))
	case worst.cpu > 0:
		f.Advice = fmt.Sprintf("It used only %s of CPU, so it was waiting: for a disk, a service or a busy host. Look at its log: %s", took(worst.cpu), e.logsCommand(worst.Attempt))
	default:
		f.Advice = "Look at its log, and at its host's load at the time: " + e.logsCommand(worst.Attempt)
	}
	if e.engine == onKozo {
		f.Try = show.Command("kozo", "replay", attempts[0].ID)
	}
	if e.hasHosts() && e.setting(speculation) == "false" {
		f.Evidence = append(f.Evidence, e.spell(speculation)+" was off. It is safe to turn on only if the task has no side effects.")
	}
	e.report(f)
}

func (e *exam) accountOfSlow(t *task, attempt *history.Attempt) string {
	if attempt == t.Attempt {
		return e.account(t)
	}
	return fmt.Sprintf("%s on %s was killed after %s; %s", attempt.ID, e.placeOf(attempt), took(attempt.Start.Until(attempt.Finish).Seconds()), e.account(t))
}
