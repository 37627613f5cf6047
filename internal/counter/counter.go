// Package counter holds a job's counters under Hadoop's names.
package counter

import (
	"cmp"
	"maps"
	"slices"
)

// Key is a counter's internal group and name. A script's own counters use the words that it printed.
type Key struct{ Group, Name string }

// Set maps counters to their values. It is not safe for concurrent use.
type Set map[Key]int64

// Add adds every counter of other to s.
func (s Set) Add(other Set) {
	for key, value := range other {
		s[key] += value
	}
}

// Group is the counters of one group, ready to print.
type Group struct {
	Name, Label string
	Counters    []Counter
}

// Counter is one value with its internal name and the label that Hadoop prints.
type Counter struct {
	Name, Label string
	Value       int64
}

// Groups lists the counters in Hadoop's order: the built-in ones as declared, then the scripts' own by name.
func (s Set) Groups() []Group {
	keys := slices.SortedFunc(maps.Keys(s), func(a, b Key) int {
		return cmp.Or(cmp.Compare(groupRank(a.Group), groupRank(b.Group)), cmp.Compare(a.Group, b.Group),
			cmp.Compare(describe(a).rank, describe(b).rank), cmp.Compare(a.Name, b.Name))
	})
	var groups []Group
	for _, key := range keys {
		if len(groups) == 0 || groups[len(groups)-1].Name != key.Group {
			groups = append(groups, Group{Name: key.Group, Label: groupLabel(key.Group)})
		}
		last := &groups[len(groups)-1]
		last.Counters = append(last.Counters, Counter{key.Name, describe(key).label, s[key]})
	}
	return groups
}
