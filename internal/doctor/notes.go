package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kozo/internal/conf"
	"kozo/internal/history"
)

func (e *exam) notes() []string {
	notes := append(e.misspelt(), e.stillRunning())
	if e.job.Run != nil && e.job.State == history.Succeeded {
		notes = append(notes, e.bottleneck(&e.maps, "mapper"), e.bottleneck(&e.reduces, "reducer"), e.keyNote(), e.combinerNote(), e.reducerNote(), e.localityNote())
		notes = append(notes, e.loadNotes()...)
	}
	if e.finding(FailedAttempts, JobFailed) == nil {
		notes = append(notes, e.accountOfCasualties()...)
	}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// suggestions remembers conf.Suggest, since the jobs in a folder have the same thousand settings.
var suggestions sync.Map

func (e *exam) misspelt() []string {
	var notes []string
	for name := range e.settings {
		meant, ok := suggestions.Load(name)
		if !ok {
			meant, _ = conf.Suggest(name)
			suggestions.Store(name, meant)
		}
		if meant != "" && !strings.Contains(name, ".fileoutputformat.compression.") { // Hadoop 0.21 spelt them so.
			notes = append(notes, fmt.Sprintf("%s is no setting of Hadoop's, and did nothing. Was %s meant?", name, meant))
		}
	}
	slices.Sort(notes)
	return notes
}

// stillRunning names the attempt of an unfinished job that has outlasted its stage's typical task the most.
func (e *exam) stillRunning() string {
	if e.job.State.Ended() {
		return ""
	}
	now, mapsEnd := lastRecord(e.job), MapsEnd(e.job)
	note, worst := "The history has no end, so no time is put on any cause.", 2.0
	for _, s := range []*stage{&e.maps, &e.reduces} {
		for attempt := range e.job.Attempts(s.kind) {
			since := attempt.Start
			if s.kind == history.Reduce {
				since = max(since, mapsEnd)
			}
			seconds, typical := since.Until(now).Seconds(), lengthOf(&s.typical)
			if !attempt.State.Ended() && attempt.Start > 0 && typical > 0 && seconds > max(worst*typical, e.jitter) {
				worst = seconds / typical
				note = fmt.Sprintf("The history has no end. By its last record %s had run for %s, where a typical %s took %s.", attempt.ID, took(seconds), s.kind, took(typical))
			}
		}
	}
	return note
}

const (
	// pipeSize is the most input that a script can leave unread without holding kozo up.
	pipeSize = 1 << 20
	// A script that idles through more than engineRate bytes a second is waiting for kozo.
	engineRate = 20 << 20
)

// bottleneck says whether a stage's script or kozo set its pace.
func (e *exam) bottleneck(s *stage, script string) string {
	work, cpu := sum(s.tasks, workOf), sum(s.tasks, cpuOf)
	if work < shortest.Seconds() || cpu <= 0 {
		return ""
	}
	stalled := sum(s.tasks, func(t *task) float64 {
		if t.Facts == nil {
			return 0
		}
		return t.Facts.InputStall.Seconds()
	})
	used := fmt.Sprintf("it used %s of CPU in the %ss' %s", took(cpu), s.kind, took(work))
	switch {
	case cpu >= 0.7*work:
		return fmt.Sprintf("The %s set the pace, by computing: %s.", script, used)
	case s.typical.bytes > engineRate*s.typical.work: // The script's stdin is also full while it waits to write.
	case stalled >= work/2 || max(s.typical.bytes, 2*s.typical.records) < pipeSize && s.typical.work > 0.1:
		return fmt.Sprintf("The %s set the pace, but often waited, for a core or for something else: %s.", script, used)
	}
	return fmt.Sprintf("kozo and the storage set the pace, not the %s: %s.", script, used)
}

func (e *exam) keyNote() string {
	keys, records := heavyKeys(e.reduces.tasks...), sum(e.reduces.tasks, recordsOf)
	if len(keys) == 0 || keys[0].Records < 2 || e.finding(HotKey, NoCombiner) != nil {
		return ""
	}
	return cmp.Or(describeKeys(keys, records), "No key has as much as 1% of the records.")
}

func (e *exam) combinerNote() string {
	records, left := sum(e.reduces.tasks, recordsOf), e.combined()
	if left <= 0 || left > records/2 || !e.combinable() || e.finding(NoCombiner) != nil {
		return ""
	}
	return fmt.Sprintf("A combiner could shrink the shuffle by %s, from %s to %s.", percent(records-left, records), many(records, "record"), many(left, "record"))
}

func (e *exam) reducerNote() string {
	slots := int(min(float64(e.workerSlots()), sum(e.reduces.tasks, groupsOf)))
	if len(e.reduces.tasks) >= slots || e.reduces.recut || e.acrossKeys() || lengthOf(&e.reduces.typical) < shortest.Seconds() {
		return ""
	}
	return fmt.Sprintf("%s would fill the slots; the job had %d.", many(slots, "reducer"), len(e.reduces.tasks))
}

// loadNotes names the worker with the most of each trouble.
func (e *exam) loadNotes() []string {
	loads := slices.SortedFunc(maps.Values(e.job.Run.Loads), func(a, b history.HostLoad) int { return cmp.Compare(a.Worker, b.Worker) })
	others := func(troubled []history.HostLoad) string {
		if len(troubled) == 1 {
			return ""
		}
		return fmt.Sprintf(", the worst of %s", many(len(troubled), "worker"))
	}
	var notes []string
	if waiting := filter(loads, func(l history.HostLoad) bool { return l.IOWait >= 0.2 }); len(waiting) > 0 {
		worst := slices.MaxFunc(waiting, func(a, b history.HostLoad) int { return cmp.Compare(a.IOWait, b.IOWait) })
		notes = append(notes, fmt.Sprintf("The cores of %s waited for disks %s of the time%s.", e.machineOf(worst), percent(worst.IOWait, 1), others(waiting)))
	}
	if swapping := filter(loads, func(l history.HostLoad) bool { return l.SwappedBytes >= 1<<20 }); len(swapping) > 0 {
		worst := slices.MaxFunc(swapping, func(a, b history.HostLoad) int { return cmp.Compare(a.SwappedBytes, b.SwappedBytes) })
		notes = append(notes, fmt.Sprintf("Memory ran short on %s: it swapped %s%s. Lower --memory or --slots.", e.machineOf(worst), size(float64(worst.SwappedBytes)), others(swapping)))
	}
	return notes
}

func (e *exam) machineOf(load history.HostLoad) string {
	if e.asked != nil {
		return load.Worker + "'s machine"
	}
	return "the machine"
}
