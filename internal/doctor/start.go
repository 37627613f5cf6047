package doctor

import (
	"fmt"
	"slices"
)

const (
	masterHeartbeat = "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms"
	outOfBand       = "mapreduce.tasktracker.outofband.heartbeat"
)

// shorten makes a delay normal, unless it is no more than twice that.
func shorten(delay, normal float64) float64 {
	if delay > 2*normal {
		return normal
	}
	return delay
}

// prompt returns the schedule without the undue delays between its tasks.
func (s schedule) prompt(n norms) schedule {
	for _, p := range []*phase{&s.maps, &s.reduces} {
		*p = p.change(func(t *turn) {
			if t.gap = shorten(t.gap, n.gap); t.follows == followsEnd {
				t.lag = shorten(t.lag, n.gap)
			}
		})
		p.slots = slices.Clone(p.slots)
	}
	// Hosts are asked for their first tasks one by one, so only a long pause between two is undue.
	saved, before := 0.0, 0.0
	for i := range s.maps.slots[:s.maps.firstWave] {
		lag := s.maps.slots[i].lag
		saved += lag - before - shorten(lag-before, max(n.gap, n.jitter, n.joining/2))
		s.maps.slots[i].lag, before = lag-saved, lag
	}
	for i, o := range s.reduces.slots {
		if o.share > 0 {
			s.reduces.slots[i].lag = shorten(o.lag, max(n.gap, n.joining/2))
		}
	}
	return s
}

// usualGap is how long a slot typically stood empty between two tasks, and 0 if none took a second.
func (s schedule) usualGap() float64 {
	return medianOf(slices.Concat(s.maps.turns[s.maps.firstWave:], s.reduces.turns[s.reduces.firstWave:]), func(t turn) float64 { return t.gap })
}

// promptLead is the time to the first task without undue delay. On YARN, the master waits in the queue first.
func (e *exam) promptLead() float64 {
	switch {
	case e.plan.lead <= e.joining:
		return e.plan.lead
	case e.engine != onYARN:
		return shorten(e.plan.lead, e.launch)
	}
	queued := min(e.job.Submit.Until(e.job.Masters[0].Start).Seconds(), e.plan.lead)
	return shorten(queued, 1.5*e.gap) + shorten(e.plan.lead-queued, e.launch)
}

func (e *exam) slowStart() {
	before, normal := e.plan, e.norms
	heartbeat := e.number(masterHeartbeat, 1000) / 1000
	slowBeat := e.engine == onYARN && heartbeat > 1.5
	fixed := before.prompt(normal)
	fixed.lead = e.promptLead()
	if slowBeat { // A request and its answer each wait for a beat, so the setting explains delays that chance might not.
		normal.gap *= 0.75
		lead := fixed.lead
		fixed = before.prompt(normal)
		fixed.lead = min(lead, e.job.Submit.Until(e.job.Launch).Seconds()+1.5*e.gap)
	}
	seconds, ok := e.adopt(fixed, imbalance)
	if !ok {
		return
	}
	f := Finding{Cause: SlowStart, Seconds: seconds, Summary: "tasks that were ready waited to be started"}
	if fixed.lead < before.lead {
		line := fmt.Sprintf("The first task started %s after the job was submitted", took(before.lead))
		if len(e.job.Masters) > 0 {
			line += fmt.Sprintf("; the application master, %s after", took(e.job.Submit.Until(e.job.Masters[0].Start).Seconds()))
		}
		f.Evidence = append(f.Evidence, line+".")
	}
	if first := before.maps.firstWave; first > 0 && fixed.maps.slots[first-1].lag < before.maps.slots[first-1].lag {
		f.Evidence = append(f.Evidence, fmt.Sprintf("It took %s to start the first %s.", took(before.maps.slots[first-1].lag), many(first, "map")))
	}
	gap := before.usualGap()
	if gap > 2*normal.gap {
		f.Evidence = append(f.Evidence, fmt.Sprintf("A free slot typically waited %s for its next task.", took(gap)))
	} else if longest := longestGap(before); longest > 2*normal.gap {
		f.Evidence = append(f.Evidence, fmt.Sprintf("A free slot waited up to %s for its next task.", took(longest)))
	}
	if slots := before.reduces.slots; len(slots) > 0 && slots[0].share == 1 && slots[0].lag > 2*normal.gap {
		f.Evidence = append(f.Evidence, fmt.Sprintf("The first reduce started %s after the last map ended.", took(slots[0].lag)))
	}
	switch {
	case slowBeat:
		f.Advice = fmt.Sprintf("The application master asks for containers only every %s. Go back to the default.", took(heartbeat))
		f.Fix = []string{e.option(masterHeartbeat, 1000)}
	case e.engine == onTrackers && before.lead-fixed.lead < seconds/2 && gap > 2*normal.gap && gap < 4 && e.setting(outOfBand) != "true":
		f.Advice = fmt.Sprintf("A TaskTracker asks for work only at its heartbeat. Set %s to true in the trackers' mapred-site.xml, "+
			"so that one asks as soon as a task ends. That does not speed up a job's first tasks.", outOfBand)
	case e.asked != nil && e.queued() > e.joining:
		f.Summary, f.Advice = fmt.Sprintf("the job waited %s for its first worker", took(e.queued())), e.queueAdvice()
		f.Evidence = append(f.Evidence, e.accountOfWaits())
	case e.engine == onKozo:
		f.Advice = "The input was slow to list, or the machine that submitted the job was overloaded."
	default:
		f.Advice = "The cluster, or the job's queue, was probably full. Use a queue with room, or a quieter time."
	}
	e.report(f)
}

// queued is how long a cluster run of kozo's had no worker.
func (e *exam) queued() float64 {
	if len(e.job.Run.Workers) == 0 {
		return 0
	}
	return e.asked.Asked.Until(e.job.Run.Workers[0].Joined).Seconds()
}

func longestGap(s schedule) float64 {
	longest := 0.0
	for _, t := range slices.Concat(s.maps.turns, s.reduces.turns) {
		longest = max(longest, t.gap)
	}
	return longest
}
