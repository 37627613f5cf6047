package history

import (
	"bytes"
	"slices"

	"kozo/internal/counter"
)

// Counters are nine tenths of a history, and from one attempt to the next only their values change. So each format
// parses a set properly once and notes where the values were. Later sets are read by comparing the bytes between them.

const maxShapes = 16

// shape is the bytes of a set of counters, with holes for the values.
type shape struct {
	names []*counterName
	// fixed holds the bytes before each value, and last those after the final one.
	fixed [][]byte
}

// shapes remembers the latest shapes, most recently used first.
type shapes struct {
	// integer reads a value as binary.Varint does.
	integer func([]byte) (int64, int)
	recent  []shape
	names   map[counterName]*counterName
	values  []int64
}

// match reads the set at the start of b if it has a known shape, and returns its length, or else 0.
func (s *shapes) match(b []byte, into *Counters) int {
	for i, known := range s.recent {
		if n := s.fill(known, b); n > 0 {
			copy(s.recent[1:], s.recent[:i])
			s.recent[0] = known
			*into = Counters{known.names, slices.Clone(s.values)}
			return n
		}
	}
	return 0
}

func (s *shapes) fill(known shape, b []byte) int {
	s.values = s.values[:0]
	at := 0
	for i, fixed := range known.fixed {
		if !bytes.HasPrefix(b[at:], fixed) {
			return 0
		}
		if at += len(fixed); i == len(known.names) {
			break
		}
		value, n := s.integer(b[at:])
		if n <= 0 {
			return 0
		}
		s.values = append(s.values, value)
		at += n
	}
	return at
}

// parsedCounter is a counter whose value is at [start, end) in the bytes that were parsed.
type parsedCounter struct {
	group, groupLabel, name, label []byte
	value                          int64
	start, end                     int
}

// nameGroup gives counters the group that they turned out to be in.
func nameGroup(parsed []parsedCounter, group, label []byte) {
	for i := range parsed {
		parsed[i].group, parsed[i].groupLabel = group, label
	}
}

// learn notes the shape of the set that was parsed from b[start:], and returns the set.
func (s *shapes) learn(b []byte, start int, parsed []parsedCounter) Counters {
	set := s.collect(parsed)
	kept, at := bytes.Clone(b[start:]), 0
	fixed := make([][]byte, 0, len(parsed)+1)
	for _, count := range parsed {
		fixed = append(fixed, kept[at:count.start-start])
		at = count.end - start
	}
	s.recent = slices.Insert(s.recent[:min(len(s.recent), maxShapes-1)], 0, shape{set.names, append(fixed, kept[at:])})
	return set
}

func (s *shapes) collect(parsed []parsedCounter) Counters {
	if s.names == nil {
		s.names = map[counterName]*counterName{}
	}
	set := Counters{make([]*counterName, len(parsed)), make([]int64, len(parsed))}
	for i, count := range parsed {
		shared := s.names[counterName{counter.Key{Group: string(count.group), Name: string(count.name)}, string(count.groupLabel), string(count.label)}]
		if shared == nil {
			name := counterName{counter.Key{Group: string(count.group), Name: string(count.name)}, string(count.groupLabel), string(count.label)}
			shared = new(name)
			shared.Group = modernGroup(name.Group)
			s.names[name] = shared
		}
		set.names[i], set.values[i] = shared, count.value
	}
	return set
}
