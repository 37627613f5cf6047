package shuffle

import (
	"bytes"
	"cmp"
	"context"
	"io"
)

// Reader hands a merge to a combiner or a reducer, as records or as lines, and counts what it hands over.
type Reader struct {
	merger    *Merger
	separator string
	// compareKeys is set where equal sort keys do not imply equal keys.
	compareKeys bool
	lastKey     []byte
	heaviest    heaviest
	// aheadKey is the key that Ahead's lines have got to.
	aheadKey []byte

	// Of the current line, rest is still to be read, and then copies more of the whole.
	line, rest []byte
	copies     int
	rewritten  []byte

	// Groups counts stretches of equal keys.
	Records, Groups int64
}

// NewReader returns a reader whose lines have separator between key and value. disordered says that a writer of
// the runs reported records out of order.
func NewReader(merger *Merger, separator string, disordered bool) *Reader {
	return &Reader{merger: merger, separator: separator, compareKeys: disordered}
}

// next returns the next frame's line, the length of its key and the number of copies, which is 0 at the end.
func (r *Reader) next() (line []byte, keyLength, copies int) {
	m := r.merger
	if !m.next() {
		return nil, 0, 0
	}
	in := m.current
	line, keyLength, copies = in.data[in.at+in.layout.line:in.at+in.layout.end], in.layout.keyEnd-in.layout.line, m.copies()
	r.Records += int64(copies)
	fresh := m.winner>>inputBits != 0
	if r.compareKeys || in.layout.line != in.layout.sortKey {
		fresh = fresh || !bytes.Equal(line[:keyLength], r.lastKey)
		r.lastKey = append(r.lastKey[:0], line[:keyLength]...)
	}
	if fresh {
		r.Groups++
		r.heaviest.endGroup()
	}
	r.heaviest.grow(line[:keyLength], int64(copies))
	return line, keyLength, copies
}

// Progress is the share of the runs that has been read. It may be called from any goroutine.
func (r *Reader) Progress() float64 {
	return float64(r.merger.loaded.Load()) / float64(max(r.merger.size, 1))
}

// HeavyKeys lists the keys with the most records, the heaviest first. Call it after the last record.
func (r *Reader) HeavyKeys() []HeavyKey {
	r.heaviest.endGroup()
	return r.heaviest.ranked
}

// Key is the key of the record being read, or nil if that is not known.
func (r *Reader) Key() []byte {
	in := r.merger.current
	if in == nil || r.merger.winner >= exhausted || r.merger.err != nil {
		return r.aheadKey
	}
	return in.data[in.at+in.layout.line : in.at+in.layout.keyEnd]
}

// Each calls add with every record. The slices are valid only during the call.
func (r *Reader) Each(ctx context.Context, add func(key, value []byte) error) error {
	for frames := 0; ; frames++ {
		if frames%cancelInterval == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		line, keyLength, copies := r.next()
		if copies == 0 {
			return r.merger.err
		}
		for range copies {
			if err := add(line[:keyLength], line[keyLength+1:len(line)-1]); err != nil {
				return err
			}
		}
	}
}

// Read fills p with the next lines.
func (r *Reader) Read(p []byte) (n int, err error) {
	for n = r.resume(p); n < len(p); {
		line, keyLength, copies := r.next()
		if copies == 0 {
			return n, cmp.Or(r.merger.err, io.EOF)
		}
		if r.separator != "\t" {
			r.rewritten = append(append(append(r.rewritten[:0], line[:keyLength]...), r.separator...), line[keyLength+1:]...)
			line = r.rewritten
		}
		if copies == 1 && len(line) <= len(p)-n {
			n += copy(p[n:], line)
			continue
		}
		r.line, r.copies = line, copies
		n += r.resume(p[n:])
	}
	return n, nil
}

// resume writes as much as fits of what is left of the current line and its copies.
func (r *Reader) resume(p []byte) (n int) {
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	if r.copies == 0 || n == len(p) {
		return n
	}
	repeated := p[n:min(len(p), n+r.copies*len(r.line))]
	for filled := copy(repeated, r.line); filled < len(repeated); {
		filled += copy(repeated[filled:], repeated[:filled])
	}
	r.copies -= len(repeated) / len(r.line)
	if part := len(repeated) % len(r.line); part > 0 {
		r.rest = r.line[part:]
		r.copies--
	}
	return n + len(repeated)
}
