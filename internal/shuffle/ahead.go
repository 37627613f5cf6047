package shuffle

import (
	"bytes"
	"io"
	"slices"
	"sort"
	"sync"
)

const (
	// Reading ahead starts to pay at aheadFrom bytes. It merges ranges of keys of about rangeSize, or of rangeShare
	// from each run if that is more, and holds up to rangeChunks chunks of each range.
	aheadFrom   = 32 << 20
	rangeSize   = 3 << 20
	rangeShare  = 32 << 10
	chunkSize   = 256 << 10
	rangeChunks = 16
	// samplesPerRange keys are sampled for each cut.
	samplesPerRange = 16
)

// chunk is lines of a range, with the key that they had got to. A range's last chunk has the reader that made it.
type chunk struct {
	lines, key []byte
	reader     *Reader
}

// ahead is a merge whose ranges of keys are read by several goroutines, and handed on in order.
type ahead struct {
	whole   *Reader
	ranges  chan chan chunk
	current chan chunk
	chunk   chunk
	read    int
	stop    chan struct{}
	buffers sync.Pool
}

// Ahead returns the reader's lines, merged by so many goroutines where that pays: the frames of runs in place lie all
// over memory, and one core cannot fetch them as fast as a pipe takes them. The caller reads the lines in place of r,
// and then calls stop. r's counts are complete once the lines have ended.
func (r *Reader) Ahead(workers int) (lines io.Reader, stop func()) {
	inputs := r.merger.inputs
	if workers < 2 || r.merger.size < aheadFrom || slices.ContainsFunc(inputs, func(in input) bool { return in.refs == nil }) {
		return r, func() {}
	}
	cuts := cut(inputs, int(r.merger.size)/max(rangeSize, len(inputs)*rangeShare))
	a := &ahead{whole: r, ranges: make(chan chan chunk, workers-1), stop: make(chan struct{})}
	a.buffers.New = func() any { return new([chunkSize]byte) }
	var running sync.WaitGroup
	running.Go(func() {
		defer close(a.ranges)
		for i, from := range cuts {
			keys, chunks := Range{From: from, ToEnd: i+1 == len(cuts)}, make(chan chunk, rangeChunks)
			if !keys.ToEnd {
				keys.To = cuts[i+1]
			}
			select {
			case a.ranges <- chunks:
				running.Go(func() { a.merge(keys, chunks) })
			case <-a.stop:
				return
			}
		}
	})
	return a, func() { close(a.stop); running.Wait() }
}

// cut returns the first sort keys of about so many ranges of equal size.
func cut(inputs []input, ranges int) [][]byte {
	total := 0
	for i := range inputs {
		total += len(inputs[i].refs)
	}
	var samples [][]byte
	step, next := max(total/(max(ranges, 1)*samplesPerRange), 1), 0
	for i := range inputs {
		in := &inputs[i]
		for ; next < len(in.refs); next += step {
			samples = append(samples, SortKey(in.data[in.refs[next].at:]))
		}
		next -= len(in.refs)
	}
	slices.SortFunc(samples, bytes.Compare)
	cuts := [][]byte{nil}
	for i := samplesPerRange; i < len(samples); i += samplesPerRange {
		cuts = append(cuts, samples[i])
	}
	return slices.CompactFunc(cuts, bytes.Equal)
}

// within narrows an input in place, which has not been read yet, to a range.
func (in input) within(keys Range) input {
	before := func(key []byte) int {
		return sort.Search(len(in.refs), func(i int) bool { return bytes.Compare(SortKey(in.data[in.refs[i].at:]), key) >= 0 })
	}
	if !keys.ToEnd {
		in.refs = in.refs[:before(keys.To)]
	}
	in.refs = in.refs[before(keys.From):]
	return in
}

func (a *ahead) merge(keys Range, chunks chan<- chunk) {
	merger := &Merger{}
	for _, in := range a.whole.merger.inputs {
		if in = in.within(keys); len(in.refs) > 0 {
			merger.inputs, merger.losers = append(merger.inputs, in), append(merger.losers, 0)
		}
	}
	reader := NewReader(merger, a.whole.separator, false)
	for ended := false; !ended; {
		buffer := a.buffers.Get().(*[chunkSize]byte)
		n, end := reader.Read(buffer[:]) // memory cannot fail to be read
		c := chunk{lines: buffer[:n], key: reader.Key()}
		if ended = end != nil; ended {
			c.reader = reader
		}
		select {
		case chunks <- c:
		case <-a.stop:
			return
		}
	}
}

func (a *ahead) Read(p []byte) (int, error) {
	for a.read == len(a.chunk.lines) {
		if a.current == nil {
			if a.current = <-a.ranges; a.current == nil {
				return 0, io.EOF
			}
		}
		if a.chunk.lines != nil {
			a.buffers.Put((*[chunkSize]byte)(a.chunk.lines[:chunkSize]))
		}
		a.chunk, a.read = <-a.current, 0
		if a.chunk.reader == nil {
			a.whole.aheadKey = a.chunk.key
		} else {
			a.whole.absorb(a.chunk.reader)
			a.current = nil
		}
	}
	n := copy(p, a.chunk.lines[a.read:])
	a.read += n
	return n, nil
}

// absorb adds the counts of a range that has been read to its end.
func (r *Reader) absorb(part *Reader) {
	r.Records += part.Records
	r.Groups += part.Groups
	r.merger.loaded.Add(part.merger.loaded.Load())
	for _, heavy := range part.HeavyKeys() {
		r.heaviest.grow(heavy.Key, heavy.Records)
		r.heaviest.endGroup()
	}
}
