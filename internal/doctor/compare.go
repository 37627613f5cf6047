package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/counter"
	"kozo/internal/history"
	"kozo/internal/id"
	"kozo/internal/show"
)

// Comparison is what changed from one run to another.
type Comparison struct {
	Before id.Job `json:"before"`
	After  id.Job `json:"after"`
	// Settings is nil unless both histories came with theirs.
	Settings []SettingChange `json:"settings"`
	// SettingsOmitted counts those that are left out because the runs were on different engines: see Compare.
	SettingsOmitted int `json:"settings_omitted"`
	// Measures has those that both histories give.
	Measures []Measure `json:"measures"`
	// HostsGone ran tasks only before, and HostsNew only after.
	HostsGone []string `json:"hosts_gone"`
	HostsNew  []string `json:"hosts_new"`
}

// SettingChange is a property with two values, of which nil is unset. Secrets are masked.
type SettingChange struct {
	Name   string  `json:"name"`
	Before *string `json:"before"`
	After  *string `json:"after"`
}

// Texts gives the two values for a person. Of long ones, such as lists of paths, it gives the part where they first differ.
func (s SettingChange) Texts() (before, after string) {
	const limit, lead = 100, 30
	before, after = *cmp.Or(s.Before, new("(unset)")), *cmp.Or(s.After, new("(unset)"))
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	if same > limit-lead && max(len(before), len(after)) > limit {
		before, after = "..."+show.Tail(before, len(before)-same+lead), "..."+show.Tail(after, len(after)-same+lead)
	}
	return show.Clip(before, limit), show.Clip(after, limit)
}

// Measure is a quantity in both runs. Its Unit is "seconds", "bytes" or "count".
type Measure struct {
	Name   string  `json:"name"`
	Unit   string  `json:"unit"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// Texts gives the two values, and the change from one to the other, for a person.
func (m Measure) Texts() (before, after, change string) {
	switch change = "same"; {
	case m.After > m.Before:
		change = "+" + m.text(m.After-m.Before)
	case m.After < m.Before:
		change = "-" + m.text(m.Before-m.After)
	}
	return m.text(m.Before), m.text(m.After), change
}

func (m Measure) text(value float64) string {
	switch m.Unit {
	case "seconds":
		return took(value)
	case "bytes":
		return size(value)
	}
	return show.Number(int64(value))
}

// Compare lists the differences between two runs. Hadoop saves its hundreds of defaults with each job, so across engines
// it leaves out the settings that only a history of Hadoop's has, and kozo's notes to itself.
func Compare(before, after *history.Job) *Comparison {
	c := &Comparison{
		Before: before.ID, After: after.ID, Measures: []Measure{},
		HostsGone: without(before.Hosts(), after.Hosts()), HostsNew: without(after.Hosts(), before.Hosts()),
	}
	if before.Settings != nil && after.Settings != nil {
		c.Settings = changedSettings(lastingSettings(before), lastingSettings(after))
		if was, now := platformOf(before).engine, platformOf(after).engine; was != now {
			all := len(c.Settings)
			c.Settings = slices.DeleteFunc(c.Settings, func(s SettingChange) bool {
				return s.After == nil && was != onKozo || s.Before == nil && now != onKozo || strings.HasPrefix(s.Name, "kozo.job.")
			})
			c.SettingsOmitted = all - len(c.Settings)
		}
	}
	later := measuresOf(after)
	for i, m := range measuresOf(before) {
		if m.After = later[i].Before; m.Before >= 0 && m.After >= 0 && m.Before+m.After > 0 {
			c.Measures = append(c.Measures, m)
		}
	}
	return c
}

func without(names, sorted []string) []string {
	return append([]string{}, filter(names, func(name string) bool { _, found := slices.BinarySearch(sorted, name); return !found })...)
}

// lastingSettings gives a job's settings under their current names, without those that differ in every run.
func lastingSettings(job *history.Job) map[string]string {
	settings, serial := map[string]string{}, strings.TrimPrefix(string(job.ID), "job_")
	for name, value := range job.Settings {
		current := conf.Current(name)
		_, superseded := job.Settings[current]
		fleeting := strings.Contains(value, serial) || strings.HasSuffix(current, ".timestamps") || strings.HasPrefix(value, "streamjob")
		if !fleeting && (current == name || !superseded) {
			settings[current] = value
		}
	}
	return settings
}

func changedSettings(before, after map[string]string) []SettingChange {
	shown := func(settings map[string]string, name string) *string {
		if value, ok := settings[name]; ok {
			return new(history.ShownSetting(name, value))
		}
		return nil
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	changes := []SettingChange{}
	for _, name := range slices.Compact(names) {
		old, had := before[name]
		if now, has := after[name]; had != has || old != now {
			changes = append(changes, SettingChange{name, shown(before, name), shown(after, name)})
		}
	}
	return changes
}

// measuresOf gives the same list for every job, with its values in Before.
func measuresOf(job *history.Job) []Measure {
	e := newExam(job)
	var first history.Millis
	failed := 0.0
	for attempt := range job.Attempts(history.Map, history.Reduce) {
		if attempt.Start > 0 {
			first = min(cmp.Or(first, attempt.Start), attempt.Start)
		}
		if wasLost(attempt) {
			failed++
		}
	}
	mapPhase, afterMaps := float64(unknown), float64(unknown)
	if mapsEnd := MapsEnd(job); mapsEnd > 0 && job.Done(history.Map) >= job.Maps {
		mapPhase, afterMaps = first.Until(mapsEnd).Seconds(), mapsEnd.Until(lastRecord(job)).Seconds()
	}
	// A stage in which no task succeeded has nothing to be measured by.
	times := func(s *stage) (typical, longest float64) {
		if len(s.tasks) == 0 {
			return unknown, unknown
		}
		return lengthOf(&s.typical), lengthOf(greatest(s.tasks, lengthOf))
	}
	total := func(s *stage, value func(*task) float64) float64 {
		if len(s.tasks) == 0 {
			return unknown
		}
		return sum(s.tasks, value)
	}
	typicalMap, longestMap := times(&e.maps)
	typicalReduce, longestReduce := times(&e.reduces)
	spilled := func(t *task) float64 { return e.maps.count(t, counter.SpilledRecords) }
	return []Measure{
		{"whole job", "seconds", e.elapsed, 0},
		{"until the first task", "seconds", job.Submit.Until(first).Seconds(), 0},
		{"map phase", "seconds", mapPhase, 0},
		{"after the maps", "seconds", afterMaps, 0},
		{"typical map", "seconds", typicalMap, 0},
		{"longest map", "seconds", longestMap, 0},
		{"typical reduce", "seconds", typicalReduce, 0},
		{"longest reduce", "seconds", longestReduce, 0},
		{"maps", "count", float64(job.Maps), 0},
		{"reduces", "count", float64(job.Reduces), 0},
		{"failed attempts", "count", failed, 0},
		{"input", "bytes", total(&e.maps, bytesOf), 0},
		{"input records", "count", total(&e.maps, recordsOf), 0},
		{"map output records", "count", total(&e.maps, outputOf), 0},
		{"map spilled records", "count", total(&e.maps, spilled), 0},
		{"shuffled", "bytes", total(&e.reduces, bytesOf), 0},
		{"reduce output records", "count", total(&e.reduces, outputOf), 0},
	}
}
