package doctor

import (
	"fmt"
	"slices"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/history"
)

func (e *exam) checks() []Check {
	checks := []struct {
		name   string
		causes []Cause
		// look describes what was seen, and gives the verdict for a job with none of the causes.
		look func() (Verdict, string)
	}{
		{"spread", []Cause{IdleHost, LastWave}, e.checkSpread},
		{"failures", nil, e.checkFailures},
		{"maps", []Cause{SlowMap, BigInput, SmallFiles}, func() (Verdict, string) { return e.checkTimes(&e.maps) }},
		{"reduces", []Cause{SlowReduce, HotKey, UnevenPartitions, TooFewReducers, SlowShuffle}, e.checkReduces},
		{"spills", nil, e.checkSpills},
	}
	results := make([]Check, len(checks))
	for i, check := range checks {
		verdict, summary := check.look()
		if f := e.finding(check.causes...); f != nil {
			verdict, summary = Problem, fmt.Sprintf("see %s; %s", f.Cause, summary)
		}
		results[i] = Check{check.name, verdict, summary}
	}
	return results
}

func (e *exam) checkSpread() (Verdict, string) {
	hosts := e.job.Hosts()
	if len(hosts) == 0 {
		return CannotTell, "no attempt names its host"
	}
	summary := many(len(hosts), "host") + " ran tasks"
	if e.asked != nil {
		summary = fmt.Sprintf("%d of %s asked for joined; %s", len(e.job.Run.Seats()), many(e.asked.Workers, "worker"), summary)
	}
	if e.job.State != history.Succeeded {
		return CannotTell, summary + ", and the job did not run to its end"
	}
	for _, s := range []*stage{&e.maps, &e.reduces} {
		if s.slots > len(s.tasks) { // Some ran twice, side by side.
			summary += fmt.Sprintf("; %s, up to %d attempts at once", many(len(s.tasks), string(s.kind)), s.slots)
		} else if s.slots > 0 {
			summary += fmt.Sprintf("; %s, up to %d at once", many(len(s.tasks), string(s.kind)), s.slots)
		}
	}
	if e.job.Run == nil && len(e.cluster) == 0 && e.finding(IdleHost) == nil {
		return CannotTell, summary + "; a host that ran nothing would not show (list them all with --hosts)"
	}
	return Fine, summary
}

func (e *exam) checkFailures() (Verdict, string) {
	var failed, lost, killed, attempts int
	var wasted, spare float64
	for attempt := range e.job.Attempts(history.Map, history.Reduce) {
		seconds := attempt.Start.Until(leftSlot(attempt)).Seconds()
		switch attempts++; {
		case attempt.State == history.Failed:
			failed, wasted = failed+1, wasted+seconds
		case wasLost(attempt):
			lost, wasted = lost+1, wasted+seconds
		case attempt.State == history.Killed && attempt.Start > 0:
			killed, spare = killed+1, spare+seconds
		}
	}
	if attempts == 0 {
		return CannotTell, "the history has no attempts"
	}
	verdict, parts := Fine, []string{"no attempt failed"}
	if failed+lost > 0 {
		verdict, parts[0] = Problem, fmt.Sprintf("%d of %s failed", failed, many(attempts, "attempt"))
		if lost > 0 {
			parts[0] += fmt.Sprintf(" and %d went with a lost host", lost)
		}
		parts[0] += fmt.Sprintf(", using %s of slot time", took(wasted))
		if e.finding(FailedAttempts, JobFailed) == nil {
			parts = append(parts, "most often: "+e.failures()[0].reason)
		}
	}
	if restarts := len(e.job.Masters) - 1; restarts > 0 {
		verdict, parts = Problem, slices.Insert(parts, 0, "the application master was restarted "+often(restarts))
	}
	if killed > 0 {
		parts = append(parts, fmt.Sprintf("%s killed, which is no failure, used %s", many(killed, "attempt"), took(spare)))
	}
	if verdict == Fine && !e.job.State.Ended() {
		verdict, parts[0] = CannotTell, "no attempt has failed so far"
	}
	return verdict, strings.Join(parts, "; ")
}

func (e *exam) checkTimes(s *stage) (Verdict, string) {
	planned := map[history.Kind]int{history.Map: e.job.Maps, history.Reduce: e.job.Reduces}[s.kind]
	switch {
	case len(s.tasks) == 0 && planned == 0 && e.job.Launch > 0:
		return Fine, fmt.Sprintf("the job has no %ss", s.kind)
	case len(s.tasks) == 0:
		return CannotTell, fmt.Sprintf("no %s succeeded", s.kind)
	case len(s.tasks) == 1:
		return CannotTell, fmt.Sprintf("one %s took %s, with none to compare", s.kind, took(lengthOf(s.tasks[0])))
	}
	longest := greatest(s.tasks, lengthOf)
	summary := fmt.Sprintf("a typical %s took %s, and the longest %s (%s", s.kind, took(lengthOf(&s.typical)), took(lengthOf(longest)), longest.ID)
	if part := PartFile(e.job, longest.Task); part != "" {
		summary += ", " + part
	}
	summary += ")"
	switch {
	case e.job.State != history.Succeeded:
		return CannotTell, fmt.Sprintf("of the %d that succeeded, %s", len(s.tasks), summary)
	case s.slowHost:
		return Problem, fmt.Sprintf("see %s; %s", SlowHost, summary)
	}
	return Fine, summary
}

func (e *exam) checkReduces() (Verdict, string) {
	verdict, summary := e.checkTimes(&e.reduces)
	mapsEnd := MapsEnd(e.job)
	var waits, first, later []float64
	for _, t := range e.reduces.tasks {
		if times := DivideReduce(t.Attempt, mapsEnd); times.Wait > 0 {
			waits, first = append(waits, times.Wait.Seconds()), append(first, times.Shuffle.Seconds())
		} else {
			later = append(later, times.Shuffle.Seconds())
		}
	}
	if len(waits) > 0 {
		summary += fmt.Sprintf("; not counted: %s waited about %s for the maps, which is normal; after the maps, the shuffle took %s",
			many(len(waits), "reduce"), took(median(waits)), took(median(first)))
		if len(later) > 0 {
			summary += fmt.Sprintf(", against %s for later reduces", took(median(later)))
		}
	}
	if stagger := e.stagger(mapsEnd); stagger >= 1 && e.engine == onTrackers {
		summary += fmt.Sprintf("; a host's first reduces started %s apart, one to a heartbeat", took(stagger))
		if e.setting(outOfBand) != "true" {
			summary += "; " + outOfBand + "=true narrows such gaps, but not at a job's start"
		}
	}
	return verdict, summary
}

// stagger is the usual time between the starts of one host's reduces before the maps ended, or 0 if none had two.
func (e *exam) stagger(mapsEnd history.Millis) float64 {
	starts := map[string][]history.Millis{}
	for _, t := range e.reduces.tasks {
		if t.Start < mapsEnd {
			starts[t.Host] = append(starts[t.Host], t.Start)
		}
	}
	var gaps []float64
	for _, times := range starts {
		slices.Sort(times)
		for i := 1; i < len(times); i++ {
			gaps = append(gaps, times[i-1].Until(times[i]).Seconds())
		}
	}
	return median(gaps)
}

func (e *exam) checkSpills() (Verdict, string) {
	spilled := sum(e.maps.tasks, func(t *task) float64 { return e.maps.count(t, counter.SpilledRecords) })
	switch {
	case e.job.Reduces == 0 && e.job.Launch > 0:
		return Fine, "a job with no reduces does not sort or spill"
	case len(e.maps.tasks) == 0:
		return CannotTell, "no map succeeded"
	case spilled < 0 || sum(e.maps.tasks, outputOf) < 0:
		return CannotTell, "the history does not count spilled records"
	}
	maps, reduces := filter(e.maps.tasks, e.respilled), filter(e.reduces.tasks, e.remerged)
	_, advice, fix := e.sortBufferFix()
	remedy := "fix: " + strings.TrimSuffix(advice, ".")
	if len(fix) > 0 {
		remedy += "; add: " + strings.Join(fix, " ")
	}
	once := fmt.Sprintf("each map wrote its records once: %s for an output of %s", many(spilled, "spilled record"), many(sum(e.maps.tasks, outputOf), "record"))
	switch {
	case e.finding(ExcessSpills) != nil:
		return Problem, fmt.Sprintf("see %s; %s", ExcessSpills, e.spillSummary(maps, reduces))
	case len(maps)+len(reduces) > 0 && e.job.State == history.Succeeded:
		return Problem, fmt.Sprintf("%s; that cost little time; %s", e.spillSummary(maps, reduces), remedy)
	case len(maps)+len(reduces) > 0:
		return Problem, fmt.Sprintf("%s; %s", e.spillSummary(maps, reduces), remedy)
	case e.engine == onKozo && len(fix) > 0:
		return Fine, fmt.Sprintf("%s; the largest outgrew its sort buffer, and was written in several pieces; %s", once, remedy)
	}
	return Fine, once
}
