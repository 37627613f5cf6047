package builtin

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"kozo/internal/javatext"
	"kozo/internal/record"
)

// aggregator folds the values of one key, of which there is at least one.
type aggregator interface {
	// add reports whether value is well formed.
	add(value []byte) bool
	appendResult(dst []byte) []byte
}

// collector is an aggregator whose result cannot stand in for its values.
type collector interface {
	// emit gives out records that can.
	emit(key []byte, out record.Sink) error
}

type longFold struct {
	fold    func(a, b int64) int64
	value   int64
	started bool
}

func (l *longFold) start(fold func(a, b int64) int64) aggregator {
	*l = longFold{fold: fold}
	return l
}

func (l *longFold) add(value []byte) bool {
	n, ok := javatext.ParseLong(value)
	if l.started {
		n = l.fold(l.value, n)
	}
	l.value, l.started = n, true
	return ok
}

func (l *longFold) appendResult(dst []byte) []byte { return strconv.AppendInt(dst, l.value, 10) }

type doubleSum float64

func (d *doubleSum) add(value []byte) bool {
	f, ok := javatext.ParseDouble(value)
	*d += doubleSum(f)
	return ok
}

func (d *doubleSum) appendResult(dst []byte) []byte { return javatext.AppendDouble(dst, float64(*d)) }

type textExtreme struct {
	// sign is +1 for the greatest value and -1 for the least.
	sign    int
	best    []byte
	started bool
}

func (t *textExtreme) start(sign int) aggregator {
	t.sign, t.started = sign, false
	return t
}

func (t *textExtreme) add(value []byte) bool {
	if value = javatext.Repair(nil, value); !t.started || javatext.Compare(value, t.best) == t.sign {
		t.best, t.started = append(t.best[:0], value...), true
	}
	return true
}

func (t *textExtreme) appendResult(dst []byte) []byte { return append(dst, t.best...) }

// tally counts distinct values. As in Hadoop, those of one key are held in memory.
type tally struct {
	index   map[string]int
	entries []entry
}

type entry struct {
	value string
	count int64
}

func (t *tally) reset() {
	// Clearing a map takes time in proportion to the most that it ever held.
	if t.index == nil || len(t.index) > 64 {
		t.index, t.entries = map[string]int{}, nil
	}
	clear(t.index)
	t.entries = t.entries[:0]
}

func (t *tally) count(value []byte, n int64) {
	value = javatext.Repair(nil, value)
	if i, ok := t.index[string(value)]; ok {
		t.entries[i].count += n
		return
	}
	text := string(value)
	t.index[text] = len(t.entries)
	t.entries = append(t.entries, entry{text, n})
}

// emitSorted gives out each value, and its count after a tab if counted.
func (t *tally) emitSorted(key []byte, out record.Sink, counted bool) error {
	slices.SortFunc(t.entries, func(a, b entry) int { return javatext.Compare(a.value, b.value) })
	var value []byte
	for _, e := range t.entries {
		if value = append(value[:0], e.value...); counted {
			value = strconv.AppendInt(append(value, '\t'), e.count, 10)
		}
		if err := out.Add(key, value); err != nil {
			return err
		}
	}
	return nil
}

type uniqueCount struct {
	tally
	limit int64
}

func (u *uniqueCount) add(value []byte) bool {
	if u.limit <= 0 || int64(len(u.entries)) <= u.limit {
		u.count(value, 1)
	}
	return true
}

func (u *uniqueCount) appendResult(dst []byte) []byte {
	return strconv.AppendInt(dst, int64(len(u.entries)), 10)
}

func (u *uniqueCount) emit(key []byte, out record.Sink) error { return u.emitSorted(key, out, false) }

type histogram struct{ tally }

func (h *histogram) add(value []byte) bool {
	n, ok := int64(1), true
	if tab := bytes.LastIndexByte(value, '\t'); tab >= 0 {
		n, ok = javatext.ParseLong(value[tab+1:])
		value = value[:tab]
	}
	h.count(value, n)
	return ok
}

// appendResult gives the number of values, and their counts' minimum, median, maximum, mean and standard deviation.
func (h *histogram) appendResult(dst []byte) []byte {
	counts := make([]int64, len(h.entries))
	var total int64
	for i, e := range h.entries {
		counts[i] = e.count
		total += e.count
	}
	slices.Sort(counts)
	mean, squares := float64(total)/float64(len(counts)), 0.0
	for _, count := range counts {
		deviation := float64(count) - mean
		squares += float64(deviation * deviation) // The conversion forbids a fused multiply-add, which rounds differently.
	}
	for _, n := range []int64{int64(len(counts)), counts[0], counts[len(counts)/2], counts[len(counts)-1]} {
		dst = append(strconv.AppendInt(dst, n, 10), '\t')
	}
	dst = append(javatext.AppendDouble(dst, mean), '\t')
	return javatext.AppendDouble(dst, math.Sqrt(squares/float64(len(counts))))
}

func (h *histogram) emit(key []byte, out record.Sink) error { return h.emitSorted(key, out, true) }
