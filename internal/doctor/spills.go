package doctor

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/history"
)

const (
	sortSize = "mapreduce.task.io.sort.mb"
	// bookkeeping is the bytes of sort buffer that a record takes besides its own.
	bookkeeping = 16
	// mergeRate is the bytes a second at which spills are taken to be merged where the history does not time it.
	mergeRate = 50 << 20
)

// respilled reports whether a map wrote its records more than once. A combiner lowers the count of those written,
// but runs again if there are three spills to merge.
func (e *exam) respilled(t *task) bool {
	spilled, once := e.maps.count(t, counter.SpilledRecords), t.output
	combined := e.maps.count(t, counter.CombineInputRecords)
	if combined > 0 {
		once = e.maps.count(t, counter.CombineOutputRecords)
	}
	return t.output > 0 && spilled > 0 && (spilled > once || combined > t.output)
}

// remerged reports whether a reduce on kozo had so many runs from the maps that it merged some beforehand.
func (e *exam) remerged(t *task) bool {
	return e.engine == onKozo && e.reduces.count(t, counter.SpilledRecords) > 0
}

// mergeTime is what a task spent on the passes that one spill would have spared it.
func (e *exam) mergeTime(t *task) float64 {
	if t.Task.Kind == history.Reduce {
		return t.Start.Until(t.SortDone).Seconds()
	}
	tail := t.MapDone.Until(t.Finish).Seconds()
	bytes := max(e.maps.count(t, counter.MapOutputBytes), 0)
	switch {
	case e.engine == onKozo: // The tail is mostly the combiner, which runs once in any case.
		return min(bytes/(10*mergeRate), tail)
	case tail > 0 && t.MapDone > t.Start:
		return tail
	}
	return min(bytes*max(e.maps.count(t, counter.SpilledRecords)/t.output-1, 0)/mergeRate, t.work/3)
}

func (e *exam) excessSpills() {
	maps, reduces := filter(e.maps.tasks, e.respilled), filter(e.reduces.tasks, e.remerged)
	if len(maps)+len(reduces) == 0 || sum(e.maps.tasks, outputOf) <= 0 || e.job.Reduces == 0 {
		return
	}
	fixed := e.plan
	for s, wasteful := range map[*stage]func(*task) bool{&e.maps: e.respilled, &e.reduces: e.remerged} {
		fixed = fixed.with(s, fixed.of(s).change(func(t *turn) {
			if t.wins && wasteful(t.task) {
				t.length = max(t.length-e.mergeTime(t.task), 0)
			}
		}))
	}
	seconds, ok := e.adopt(fixed, provenWaste)
	if !ok {
		return
	}
	f := Finding{Cause: ExcessSpills, Seconds: seconds, Summary: e.spillSummary(maps, reduces), Attempts: longestFirst(append(maps, reduces...))}
	f.Evidence, f.Advice, f.Fix = e.sortBufferFix()
	e.report(f)
}

func (e *exam) spillSummary(maps, reduces []*task) string {
	if len(maps) == 0 {
		again := sum(reduces, func(t *task) float64 { return e.reduces.count(t, counter.SpilledRecords) })
		return fmt.Sprintf("the maps spilled so many times that %s were written again to be merged", many(again, "record"))
	}
	spilled := sum(maps, func(t *task) float64 { return e.maps.count(t, counter.SpilledRecords) })
	return fmt.Sprintf("%d of %s wrote their records more than once: %s for an output of %s",
		len(maps), many(len(e.maps.tasks), "map"), many(spilled, "spilled record"), many(sum(maps, outputOf), "record"))
}

// bufferFor is the sort buffer that a map needs to spill once, in MiB.
func (e *exam) bufferFor(t *task) float64 {
	bytes := max(e.maps.count(t, counter.MapOutputBytes), 0)
	if e.engine == onKozo { // Its index takes two entries for a record.
		return (bytes + 3*bookkeeping*t.output) / (1 << 20)
	}
	return (bytes + bookkeeping*t.output) / max(e.number("mapreduce.map.sort.spill.percent", 0.8), 0.01) / (1 << 20)
}

// heap is the MiB that a map's JVM may take.
func (e *exam) heap() float64 {
	options := cmp.Or(e.setting("mapreduce.map.java.opts"), e.setting("mapred.child.java.opts"))
	if at := strings.LastIndex(options, "-Xmx"); at >= 0 {
		value, _, _ := strings.Cut(strings.ToLower(options[at+len("-Xmx"):]), " ")
		if n, err := strconv.ParseUint(strings.TrimRight(value, "kmg"), 10, 40); err == nil {
			return float64(n) * math.Pow(1024, float64(strings.IndexByte("kmg", value[len(value)-1])-1))
		}
	}
	if e.engine == onTrackers {
		return 200
	}
	return 0.8 * e.number("mapreduce.map.memory.mb", 1024)
}

// sortBufferFix sizes the buffer for the largest map, or if that would crowd the heap, the maps for the buffer.
func (e *exam) sortBufferFix() (evidence []string, advice string, fix []string) {
	largest := greatest(e.maps.tasks, e.bufferFor)
	bytes, need := e.maps.count(largest, counter.MapOutputBytes), math.Ceil(1.05*e.bufferFor(largest))
	evidence = []string{fmt.Sprintf("The largest output, of %s, was %s in %s. It needs a sort buffer of %.0f MiB.",
		largest.ID, size(bytes), many(largest.output, "record"), need)}
	now := e.number(sortSize, 0)
	if now > 0 {
		evidence = append(evidence, fmt.Sprintf("%s was %.0f.", e.spell(sortSize), now))
	}
	if e.engine == onKozo {
		if now > 0 && now < need {
			return evidence, "Raise " + sortSize + ", or leave it unset so that kozo sizes the buffer.", []string{e.option(sortSize, int64(need))}
		}
		return evidence, "Give the job more with --memory, or fewer --slots to share it.", nil
	}
	// Some heap must be left for the map's own work.
	most := max(min(math.Floor(0.6*e.heap()), 2047), now, 1)
	advice = "Size the sort buffer so that a map spills once."
	if buffer := min(need, most); buffer > now {
		fix = append(fix, e.option(sortSize, int64(buffer)))
	}
	if e.oldNames && bytes > 0 {
		share := bookkeeping / (bookkeeping + bytes/largest.output)
		fix = append(fix, e.option("io.sort.record.percent", fmt.Sprintf("%.3f", min(max(share, 0.01), 0.99))))
	}
	if need > most {
		advice = fmt.Sprintf("A buffer of %.0f MiB would crowd a heap of %.0f MiB. Raise both, or give each map less input", need, e.heap())
		if largest.bytes > 0 {
			advice += fmt.Sprintf(": blocks or splits of %s", size(largest.bytes*most/need))
			maps := sum(e.maps.tasks, bytesOf) / (largest.bytes * most / need)
			fix = append(fix, e.splitOptions(max(int(min(math.Ceil(maps), 1e9)), len(e.maps.tasks)+1))...)
		}
		advice += "."
	}
	return evidence, advice, fix
}
