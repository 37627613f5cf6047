package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/history"
)

// Reducer is what one reduce task received.
type Reducer struct {
	Number  int    `json:"number"`
	Attempt string `json:"attempt"`
	Records int64  `json:"records"`
	Keys    *int64 `json:"keys,omitempty"`
}

// Key is one of the keys with the most records.
type Key struct {
	Key     string `json:"key"`
	Records int64  `json:"records"`
	Attempt string `json:"attempt"`
}

// CounterGroup is the job's counters of one group.
type CounterGroup struct {
	Label    string    `json:"label"`
	Counters []Counter `json:"counters"`
	name     string
}

// Counter has its value as a string in JSON, since JavaScript's numbers would round it.
type Counter struct {
	Label string `json:"label"`
	Value int64  `json:"value,string"`
}

const mostKeys = 10

func (v *View) addReducers(job *history.Job) {
	for attempt := range job.Attempts(history.Reduce) {
		records := count(attempt, counter.ReduceInputRecords)
		if attempt.State != history.Succeeded || records == nil {
			continue
		}
		v.Reducers = append(v.Reducers, Reducer{max(attempt.Task.Number(), 0), attempt.ID, *records, count(attempt, counter.ReduceInputGroups)})
		if attempt.Facts != nil {
			for _, key := range attempt.Facts.HeavyKeys {
				v.Keys = append(v.Keys, Key{key.Key, key.Records, attempt.ID})
			}
		}
	}
	slices.SortStableFunc(v.Reducers, func(a, b Reducer) int { return cmp.Compare(a.Number, b.Number) })
	v.Reducers = slices.CompactFunc(v.Reducers, func(a, b Reducer) bool { return a.Number == b.Number })
	slices.SortStableFunc(v.Keys, func(a, b Key) int { return cmp.Compare(b.Records, a.Records) })
	v.Keys = v.Keys[:min(len(v.Keys), mostKeys)]
	for i := range v.Keys {
		v.Keys[i].Key = line(v.Keys[i].Key)
	}
}

func (v *View) addCounters(job *history.Job) {
	for _, group := range job.Totals().Groups() {
		shown := CounterGroup{Label: line(strings.TrimSpace(group.Label)), name: group.Name}
		for _, c := range group.Counters {
			shown.Counters = append(shown.Counters, Counter{line(strings.TrimSpace(c.Label)), c.Value})
		}
		if len(shown.Counters) > 0 {
			v.Counters = append(v.Counters, shown)
		}
	}
}

func (v *View) addSettings(settings map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		v.Settings = append(v.Settings, [2]string{line(name), line(history.ShownSetting(name, settings[name]))})
	}
}
