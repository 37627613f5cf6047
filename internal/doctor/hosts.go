package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kozo/internal/history"
)

// sample is how slow one attempt was for its input.
type sample struct {
	*task
	attempt *history.Attempt
	// factor is its work over what is expected, and normal is the length that it should have had.
	factor, normal float64
}

// samplesByPlace measures a stage's attempts against the typical task. An attempt that was overtaken by another and
// killed counts if it was slow by then.
func (e *exam) samplesByPlace(s *stage, where func(*history.Attempt) place) map[place][]sample {
	byPlace, typical, mapsEnd := map[place][]sample{}, &s.typical, MapsEnd(e.job)
	for _, t := range s.tasks {
		size := t.sizeAgainst(typical)
		expected := max(e.expected(s, typical, max(size, 1)), e.jitter/2)
		normal := min(e.expected(s, typical, size), t.work) + t.copying
		byPlace[where(t.Attempt)] = append(byPlace[where(t.Attempt)], sample{t, t.Attempt, t.work / expected, normal})
		for _, other := range t.Task.Attempts {
			if factor := e.overtaken(t, other, mapsEnd) / expected; factor >= slowFactor {
				byPlace[where(other)] = append(byPlace[where(other)], sample{t, other, factor, normal})
			}
		}
	}
	return byPlace
}

func isSlow(s sample) bool { return s.factor >= slowFactor }

// slowHosts finds the hosts on which several attempts were slow, and nearly all those of a stage.
func (e *exam) slowHosts(where func(*history.Attempt) place) (hosts []place, samples [2]map[place][]sample) {
	for i, s := range []*stage{&e.maps, &e.reduces} {
		samples[i] = e.samplesByPlace(s, where)
	}
	all := e.places(where)
	for _, host := range all {
		ofMaps, ofReduces := samples[0][host], samples[1][host]
		for _, evidence := range [][]sample{ofMaps, ofReduces, slices.Concat(ofMaps, ofReduces)} {
			slow := filter(evidence, isSlow)
			raced := len(ofMaps)+len(ofReduces) == 1 && len(slow) == 1 && slow[0].attempt != slow[0].Attempt
			if raced || len(slow) >= 2 && 4*len(slow) >= 3*len(evidence) {
				hosts = append(hosts, host)
				break
			}
		}
	}
	if 2*len(hosts) > len(all) { // Slow on most hosts points at the data or the code.
		return nil, samples
	}
	return hosts, samples
}

func (e *exam) slowHost() {
	hosts, samples := e.slowHosts(e.placeOf)
	if e.asked != nil && len(e.job.Hosts()) < len(e.job.Run.Workers) { // Workers that share a host may each have too few attempts.
		if whole, pooled := e.slowHosts(hostOf); len(whole) > 0 {
			hosts, samples = whole, pooled
		}
	}
	if len(hosts) == 0 {
		return
	}
	fixed := e.plan
	var slow []sample
	for i, s := range []*stage{&e.maps, &e.reduces} {
		lengths := map[*task]float64{}
		for _, host := range hosts {
			for _, one := range samples[i][host] {
				lengths[one.task] = one.normal
			}
			slow = append(slow, filter(samples[i][host], isSlow)...)
		}
		fixed = fixed.with(s, fixed.of(s).firstTime(lengths))
	}
	if e.asked != nil { // The coordinator leaves a slow worker's slots empty near the end of a phase.
		fixed = fixed.staffed(e.workerSlots(), e.norms)
	}
	seconds, ok := e.adopt(fixed, fault)
	if !ok {
		return
	}
	slices.SortStableFunc(slow, func(a, b sample) int { return cmp.Compare(b.factor, a.factor) })
	f := Finding{
		Cause: SlowHost, Seconds: seconds,
		Summary: fmt.Sprintf("%s on %s took %s as long as others with as much input",
			many(len(slow), "attempt"), some(namesOf(hosts)), times(medianOf(slow, func(s sample) float64 { return s.factor }))),
		Advice: "Check the load, the disks and the memory there, or take the host out of service.",
	}
	f.blame(hosts)
	for i, one := range slow {
		one.explained, f.Attempts = true, append(f.Attempts, one.attempt.ID)
		if e.stageOf(one.task).slowHost = true; i < 3 {
			f.Evidence = append(f.Evidence, e.accountOfSlow(one.task, one.attempt))
		}
	}
	f.Evidence = append(f.Evidence, e.stageOf(slow[0].task).accountOfTypical())
	e.report(f)
}

func (e *exam) stageOf(t *task) *stage {
	if t.Task.Kind == history.Map {
		return &e.maps
	}
	return &e.reduces
}

// hostUse is what a host did while maps were waiting for slots.
type hostUse struct {
	// busy is the time for which it ran anything, and slots is the most attempts that it ever ran at once.
	busy  float64
	slots int
}

// useOfHosts also returns how long maps were waiting.
func (e *exam) useOfHosts() (use map[string]hostUse, waiting float64) {
	var from, to history.Millis
	for _, t := range e.maps.tasks {
		if start := t.Task.Attempts[0].Start; start > 0 {
			from, to = min(cmp.Or(from, start), start), max(to, start)
		}
	}
	byHost := map[string][]*history.Attempt{}
	for attempt := range e.job.Attempts(history.Map, history.Reduce) {
		// A TaskTracker's reduces have slots of their own.
		if timed(attempt) && attempt.Host != "" && (attempt.Task.Kind == history.Map || e.engine != onTrackers) {
			byHost[attempt.Host] = append(byHost[attempt.Host], attempt)
		}
	}
	use = map[string]hostUse{}
	for host, attempts := range byHost {
		slices.SortFunc(attempts, func(a, b *history.Attempt) int { return cmp.Compare(a.Start, b.Start) })
		var running queue
		covered, u := from, hostUse{}
		for _, attempt := range attempts {
			for len(running) > 0 && running[0].at <= float64(attempt.Start) {
				running.pop()
			}
			running.push(slot{at: float64(leftSlot(attempt))})
			u.slots = max(u.slots, len(running))
			u.busy += max(covered, attempt.Start).Until(min(leftSlot(attempt), to)).Seconds()
			covered = max(covered, leftSlot(attempt))
		}
		use[host] = u
	}
	return use, from.Until(to).Seconds()
}

// absentHosts are those that ran nothing and yet are known: from the user, from the application master,
// or from where the input was stored.
func (e *exam) absentHosts(use map[string]hostUse, usualSlots int) []string {
	known, stored := slices.Clone(e.cluster), map[string]bool{}
	// A master leaves no room for a task on a small host.
	masterSlots := e.number("yarn.app.mapreduce.am.resource.mb", 2048) / e.number("mapreduce.map.memory.mb", 1024)
	for _, master := range e.job.Masters {
		if float64(usualSlots) >= masterSlots+1 {
			known = append(known, master.Host)
		}
	}
	for _, t := range e.maps.tasks {
		for host := range strings.SplitSeq(t.Task.Locations, ",") {
			stored[host[strings.LastIndexByte(host, '/')+1:]] = true
		}
	}
	// Data lies on the workers only if every worker holds some, under the same name.
	if !slices.ContainsFunc(slices.Collect(maps.Keys(use)), func(host string) bool { return !stored[host] }) {
		known = slices.AppendSeq(known, maps.Keys(stored))
	}
	present := map[string]bool{"": true}
	for host := range use {
		present[host], present[shortName(host)] = true, true
	}
	var absent []string
	slices.Sort(known)
	for _, host := range known {
		if host = strings.ToLower(host); !present[shortName(host)] {
			absent, present[shortName(host)] = append(absent, host), true
		}
	}
	return absent
}

// shortName is a host's name without its domain. An address stays whole.
func shortName(host string) string {
	if short, _, _ := strings.Cut(host, "."); strings.Trim(host, "0123456789.") != "" {
		return short
	}
	return host
}

// idleHost looks for hosts that ran little or nothing while maps were waiting and the other hosts were busy.
func (e *exam) idleHost() {
	if e.asked != nil {
		e.lateWorkers()
		return
	}
	if !e.open(&e.maps) || len(e.maps.tasks) <= e.plan.maps.firstWave {
		return
	}
	use, waiting := e.useOfHosts()
	uses := slices.Collect(maps.Values(use))
	usualBusy := -medianOf(uses, func(u hostUse) float64 { return -u.busy })
	usualSlots := int(-medianOf(uses, func(u hostUse) float64 { return -float64(u.slots) }))
	idle := e.absentHosts(use, usualSlots)
	slots := len(idle) * usualSlots
	for _, host := range slices.Sorted(maps.Keys(use)) {
		if slots += use[host].slots; use[host].busy < usualBusy/2 {
			idle, slots = append(idle, host), slots+max(usualSlots-use[host].slots, 0)
		}
	}
	if len(idle) == 0 || usualBusy < waiting/2 || len(idle) > len(use) && len(e.cluster) == 0 {
		return
	}
	for _, master := range e.job.Masters[:min(len(e.job.Masters), 1)] {
		if slices.Contains(idle, master.Host) {
			slots--
		}
	}
	fixed := e.plan
	fixed.maps = fixed.maps.widened(max(slots, len(fixed.maps.slots))).change(func(t *turn) { t.gap = min(t.gap, e.gap) })
	seconds, ok := e.adopt(fixed, imbalance)
	if !ok {
		return
	}
	f := Finding{
		Cause: IdleHost, Seconds: seconds, Hosts: idle,
		Summary: fmt.Sprintf("%s ran little or nothing while maps waited for a slot", some(idle)),
		Advice: map[engine]string{
			onTrackers: "Check that its TaskTracker is up, and that `hadoop job -list-active-trackers` shows it.",
			onYARN:     "Check that `yarn node -list -all` shows it as RUNNING, and whether other jobs had filled it.",
			onKozo:     "To use more than this machine, add --on and --workers.",
		}[e.engine],
	}
	for _, host := range idle[:min(len(idle), 3)] {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s was busy for %s of the %s for which maps waited.", host, percent(use[host].busy, waiting), took(waiting)))
	}
	f.Evidence = append(f.Evidence, fmt.Sprintf("A typical host was busy for %s of it.", percent(usualBusy, waiting)))
	e.report(f)
}
