package history

import (
	"slices"

	"kozo/internal/counter"
)

// Hadoop's reader fails on a set with more counters or groups than this, its built-in ones aside.
const (
	hadoopMaxCounters = 120
	hadoopMaxGroups   = 50
)

// hiddenFromHadoop returns the counters that are past Hadoop's limits, in the order in which they are printed.
func hiddenFromHadoop(set counter.Set) map[counter.Key]bool {
	hidden := map[counter.Key]bool{}
	if len(set) <= hadoopMaxGroups {
		return hidden
	}
	var groups, counters int
	for _, group := range set.Groups() {
		if BuiltIn(group.Name) {
			continue
		}
		groups++
		for _, count := range group.Counters {
			if counters++; groups > hadoopMaxGroups || counters > hadoopMaxCounters {
				hidden[counter.Key{Group: group.Name, Name: count.Name}] = true
			}
		}
	}
	return hidden
}

// counterLayout is the Avro encoding of a set of counters with the values left out. Nearly all of a phase's
// attempts have the same counters, and so are written without sorting or labelling them again.
type counterLayout struct {
	keys []counter.Key
	// fixed holds the bytes before each value, and last those after the final one.
	fixed []avro
}

// newCounterLayout puts the hidden counters in the field moreGroups, and the others in groups.
func newCounterLayout(set counter.Set, hidden map[counter.Key]bool) counterLayout {
	var layout counterLayout
	var pending avro
	groups := set.Groups()
	for _, more := range []bool{false, true} {
		for _, group := range groups {
			counts := slices.DeleteFunc(slices.Clone(group.Counters), func(count counter.Counter) bool {
				return hidden[counter.Key{Group: group.Name, Name: count.Name}] != more
			})
			if len(counts) == 0 {
				continue
			}
			// An Avro array is blocks, each led by its length, and then a 0. Here each group is a block.
			pending = pending.int(1).text(group.Name, group.Label).int(len(counts))
			for _, count := range counts {
				layout.keys = append(layout.keys, counter.Key{Group: group.Name, Name: count.Name})
				layout.fixed = append(layout.fixed, pending.text(count.Name, count.Label))
				pending = nil
			}
			pending = pending.int(0)
		}
		pending = pending.int(0)
	}
	layout.fixed = append(layout.fixed, pending)
	return layout
}

func (l counterLayout) fits(set counter.Set) bool {
	return len(l.fixed) == len(set)+1 && !slices.ContainsFunc(l.keys, func(key counter.Key) bool {
		_, ok := set[key]
		return !ok
	})
}

func (l counterLayout) append(b avro, set counter.Set) avro {
	for i, key := range l.keys {
		b = append(b, l.fixed[i]...).long(set[key])
	}
	return append(b, l.fixed[len(l.keys)]...)
}
