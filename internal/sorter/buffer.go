// Package sorter turns a map's records into sorted runs, within a fixed amount of memory.
//
// Frames fill the buffer from the front and their index from the back. Between the two stays room for a second
// copy of the index, which the sort needs:
//
//	| frame frame frame ->      spare index      <- entry entry entry |
package sorter

import (
	"bytes"
	"slices"

	"kozo/internal/arena"
	"kozo/internal/keyspec"
	"kozo/internal/record"
	"kozo/internal/shuffle"
)

// MaxMemory is the most that a buffer can use.
const MaxMemory = 1 << 30

// Rules says where each key goes and in which order.
type Rules struct {
	Order       keyspec.Order
	Partitioner keyspec.Partitioner
	Partitions  int
}

// Buffer is a record.Sink that sorts. Records with equal sort keys keep their order. It serves one map after another.
type Buffer struct {
	rules   Rules
	plain   bool
	writer  *shuffle.Writer
	frames  []byte
	index   []entry // the same memory as frames
	used    int
	count   int
	repeats repeats
	radix   radix
	ends    []uint32

	line, encoded []byte
	touched       byte
	result        Result
}

// Result is one map's sorted output.
type Result struct {
	// Runs are in the order in which their records came.
	Runs []shuffle.Run
	// Bytes is the records' size as Hadoop serialises them.
	Records, Bytes int64
	// Unseparated counts the lines that had no separator.
	Unseparated int64
}

// NewBuffer returns a buffer that sorts in mem, an arena of at most MaxMemory, and writes its runs to store.
func NewBuffer(rules Rules, mem []byte, store *shuffle.Store) *Buffer {
	mem = mem[:len(mem)/entrySize*entrySize]
	b := &Buffer{rules: rules, plain: rules.Order.Plain(), writer: shuffle.NewWriter(store), frames: mem,
		index: arena.Slice[entry](mem), ends: make([]uint32, rules.Partitions)}
	b.repeats.maxSlots = min(maxSlots, len(mem)/64)
	b.Reset()
	return b
}

// Reset drops what the buffer holds.
func (b *Buffer) Reset() {
	b.empty()
	b.result = Result{}
}

func (b *Buffer) empty() {
	b.used, b.count = 0, 0
	b.repeats.reset()
}

// Add implements record.Sink.
func (b *Buffer) Add(key, value []byte) error {
	b.line = shuffle.AppendLine(b.line[:0], key, value)
	return b.add(b.line, len(key))
}

// AddLines implements record.Sink.
func (b *Buffer) AddLines(lines []byte, fields record.Fields) error {
	tabbed := fields.Separator == "\t"
	for len(lines) > 0 {
		line := lines[:bytes.IndexByte(lines, '\n')+1]
		lines = lines[len(line):]
		key, value, found := fields.Cut(line[:len(line)-1])
		if !found {
			b.result.Unseparated++
		}
		if !found || !tabbed {
			b.line = shuffle.AppendLine(b.line[:0], key, value)
			line = b.line
		}
		if err := b.add(line, len(key)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) add(line []byte, keyLength int) error {
	b.result.Records++
	b.result.Bytes += int64(len(line))
	if len(line) > 128 {
		b.result.Bytes += int64(extraLengthBytes(keyLength) + extraLengthBytes(len(line)-keyLength-2))
	}
	key := line[:keyLength]
	sortKey := key
	if !b.plain {
		b.encoded = b.rules.Order.AppendKey(b.encoded[:0], key)
		sortKey = b.encoded
	}
	if size := shuffle.FrameOverhead + len(b.encoded) + len(line); b.used+size+2*entrySize*(b.count+1) > len(b.frames) {
		if err := b.spill(); err != nil {
			return err
		}
		if size+2*entrySize > len(b.frames) {
			return b.spillAlone(line, keyLength, size)
		}
	}
	if b.repeats.active {
		slot := b.repeats.slot(sortKey)
		if *slot != 0 && shuffle.Repeat(b.frames[*slot-1:], line, keyLength) {
			b.repeats.hits++
			return nil
		}
		*slot = uint32(b.used) + 1
		b.repeats.missed()
	}
	b.count++
	b.index[len(b.index)-b.count] = entry{prefixOf(sortKey), uint32(b.used), uint32(b.partition(key))}
	b.used += shuffle.PutFrame(b.frames[b.used:], b.encoded, line, keyLength)
	return nil
}

func (b *Buffer) partition(key []byte) int {
	if b.rules.Partitions == 1 {
		return 0
	}
	return b.rules.Partitioner.Partition(key, b.rules.Partitions)
}

// extraLengthBytes is how many bytes past the first Hadoop needs to write a length.
func extraLengthBytes(length int) (n int) {
	if length > 127 {
		for ; length > 0; length >>= 8 {
			n++
		}
	}
	return n
}

// Finish sorts what is left and returns the map's output. The buffer's memory is free until the next record.
func (b *Buffer) Finish() (Result, error) {
	err := b.spill()
	result := b.result
	b.result = Result{}
	return result, err
}

// spill writes the buffer as one run and empties it.
func (b *Buffer) spill() error {
	if b.count == 0 {
		return nil
	}
	defer b.empty()
	entries := b.index[len(b.index)-b.count:]
	slices.Reverse(entries)
	b.radix.frames, b.radix.spare = b.frames, b.index[len(b.index)-2*b.count:len(b.index)-b.count]
	ends := []uint32{uint32(b.count)}
	if b.rules.Partitions > 1 {
		ends = b.radix.byPartition(entries, b.ends)
	}
	from := uint32(0)
	for partition, end := range ends {
		if end == from {
			continue
		}
		b.radix.sortKeys(entries[from:end], 0)
		b.writer.Begin(partition)
		if err := b.write(entries[from:end]); err != nil {
			return b.endRun(err)
		}
		from = end
	}
	return b.endRun(nil)
}

// write copies frames out in sorted order, which is all over the buffer. Touching a batch first lets the processor
// wait for its cache misses together.
func (b *Buffer) write(entries []entry) error {
	for batch := range slices.Chunk(entries, 32) {
		var touched byte
		for _, e := range batch {
			touched += b.frames[e.at] + b.frames[min(int(e.at)+64, b.used)]
		}
		b.touched = touched
		for _, e := range batch {
			if err := b.writer.Append(b.frames[e.at:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// spillAlone writes a record that is larger than the buffer as a run of its own.
func (b *Buffer) spillAlone(line []byte, keyLength, size int) error {
	frame := make([]byte, size)
	shuffle.PutFrame(frame, b.encoded, line, keyLength)
	b.writer.Begin(b.partition(line[:keyLength]))
	return b.endRun(b.writer.Append(frame))
}

// endRun finishes the run being written, even after an error, so that the writer is ready for the next.
func (b *Buffer) endRun(writeErr error) error {
	run, _, err := b.writer.Finish()
	b.result.Runs = append(b.result.Runs, run)
	if writeErr != nil {
		return writeErr
	}
	return err
}
