package doctor

import (
	"fmt"
	"slices"
)

// Rates at which a reduce copies its input, in bytes a second.
const (
	// normalCopy is a fair share of a gigabit link.
	normalCopy = 50 << 20
	// crawlingCopy is so slow that sending less is not the answer.
	crawlingCopy = 2 << 20
)

// slowShuffle looks for reduces that spent most of their time copying, at less than the given rate, after the maps
// had ended.
func (e *exam) slowShuffle(rate float64) {
	s := &e.reduces
	if !e.open(s) {
		return
	}
	slow := filter(s.tasks, func(t *task) bool {
		return !t.explained && t.copying > max(e.poll, t.work*2/3) && t.bytes < rate*t.copying
	})
	if len(slow) == 0 {
		return
	}
	const compress = "mapreduce.map.output.compress"
	copying, bytes := sum(slow, copyingOf), sum(slow, bytesOf)
	bulky := e.engine != onKozo && bytes >= crawlingCopy*copying && e.setting(compress) != "true"
	fixed := e.plan
	fixed.reduces = fixed.reduces.change(func(t *turn) {
		normal := e.poll + max(t.task.bytes, 0)/normalCopy
		if bulky { // Compression halves most map output.
			normal = min(normal, t.task.copying/2)
		}
		t.length = max(t.length-max(t.task.copying-normal, 0), 0)
	})
	seconds, ok := e.adopt(fixed, imbalance)
	if !ok {
		return
	}
	attempts := longestFirst(slow)
	slices.SortStableFunc(slow, func(a, b *task) int { return compareDown(a.copying, b.copying) })
	f := Finding{
		Cause: SlowShuffle, Seconds: seconds, Attempts: attempts,
		Summary: fmt.Sprintf("copying took %s of the time of %s, not counting the wait for the maps",
			percent(copying, sum(slow, lengthOf)), many(len(slow), "reduce")),
	}
	for _, t := range slow[:min(len(slow), 3)] {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s on %s copied for %s, then took %s to sort and reduce %s.", t.ID, e.placeOf(t.Attempt), took(t.copying), took(t.work), t.input()))
	}
	const copiers = "mapreduce.reduce.shuffle.parallelcopies"
	switch {
	case e.engine == onKozo:
		f.Advice = "Check the network between the workers, or send less: drop fields that the reducer does not use."
	case bulky:
		f.Advice, f.Fix = "Send less: compress the maps' output, and drop fields that the reducer does not use.", []string{e.option(compress, true)}
	default:
		f.Advice = "That is far longer than so much data should take. Check the network, and the shuffle servers' logs for refused or repeated fetches."
	}
	if now := e.number(copiers, 5); e.engine != onKozo && now < 20 && float64(len(e.maps.tasks)) > now {
		f.Fix = append(f.Fix, e.option(copiers, min(len(e.maps.tasks), 20)))
	}
	for _, t := range slow {
		t.explained = true
	}
	e.report(f)
}
