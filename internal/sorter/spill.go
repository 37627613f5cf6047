package sorter

import (
	"cmp"
	"slices"

	"kozo/internal/shuffle"
)

// spill writes the buffer as one run and empties it.
func (b *Buffer) spill() error {
	if b.count == 0 {
		return nil
	}
	defer b.empty()
	entries := b.index[len(b.index)-b.count:]
	slices.Reverse(entries)
	b.radix.frames, b.radix.spare = b.frames, b.index[len(b.index)-2*b.count:len(b.index)-b.count]
	b.radix.loadPrefixes(entries[:b.stale], len(b.shared))
	ends := []uint32{uint32(b.count)}
	if b.rules.Partitions > 1 {
		ends = b.radix.byPartition(entries, b.ends)
	}
	from := uint32(0)
	for partition, end := range ends {
		if end == from {
			continue
		}
		b.writer.Begin(partition)
		if err := b.write(entries[from:end]); err != nil {
			return b.endRun(err)
		}
		from = end
	}
	return b.endRun(nil)
}

// write sorts one partition's entries and writes their frames. Those lie all over the buffer, so each batch is
// fetched into the cache once, both to order the keys that tie on their prefixes and to be copied.
func (b *Buffer) write(entries []entry) error {
	b.radix.sortPrefixes(entries)
	reach := min(b.used/b.count, 4*cacheLine)
	for len(entries) > 0 {
		size := min(len(entries), batchSize)
		for size < len(entries) && entries[size].prefix == entries[size-1].prefix {
			size++
		}
		batch := entries[:size]
		entries = entries[size:]
		cached := size <= cachedFrames
		if cached {
			b.radix.fetch(batch, reach)
		}
		b.radix.sortTies(batch, len(b.shared))
		for part := range slices.Chunk(batch, batchSize) {
			if !cached {
				b.radix.fetch(part, reach)
			}
			for _, e := range part {
				if err := b.writer.Append(b.frames[e.at:]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// cachedFrames is about how many frames stay in the cache together.
const cachedFrames = 4096

// spillAlone writes a record that is larger than the buffer as a run of its own.
func (b *Buffer) spillAlone(it *item, encoded []byte, size int) error {
	frame := make([]byte, size)
	shuffle.PutFrame(frame, encoded, it.line, it.keyLength)
	b.writer.Begin(b.partition(it))
	return b.endRun(b.writer.Append(frame))
}

// endRun finishes the run being written, even after an error, so that the writer is ready for the next.
func (b *Buffer) endRun(writeErr error) error {
	run, shape, err := b.writer.Finish()
	b.result.DistinctKeys += shape.DistinctKeys
	b.result.Runs = append(b.result.Runs, run)
	return cmp.Or(writeErr, err)
}
