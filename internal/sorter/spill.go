package sorter

import (
	"cmp"
	"iter"
	"slices"

	"kozo/internal/arena"
	"kozo/internal/shuffle"
)

// spill turns the buffer into one run and empties it.
func (b *Buffer) spill() error {
	if b.count == 0 {
		return nil
	}
	defer b.empty()
	entries := b.index[:b.count]
	b.radix.frames, b.radix.spare = b.frames, b.index[b.count:2*b.count]
	b.radix.loadPrefixes(entries[:b.stale], len(b.shared))
	if b.ends[0] = uint32(b.count); b.rules.Partitions > 1 {
		b.radix.byPartition(entries, b.ends)
	}
	for _, part := range b.partitions() {
		b.radix.sort(entries[part.from:part.to], len(b.shared))
	}
	for i := range entries {
		if entries[i].mark != shuffle.SameKey {
			b.result.DistinctKeys++
		}
	}
	refsAt := (b.used + shuffle.RefSize - 1) / shuffle.RefSize * shuffle.RefSize
	if size := refsAt + b.count*shuffle.RefSize; b.inPlace && b.store.Adopt(size) {
		b.keep(arena.Slice[shuffle.Ref](b.frames[refsAt:size]))
		b.frames = b.frames[size:]
		return nil
	}
	return b.endRun(b.write())
}

type stretch struct{ from, to int }

// partitions yields each partition that has entries, and where those are in the sorted index.
func (b *Buffer) partitions() iter.Seq2[int, stretch] {
	return func(yield func(int, stretch) bool) {
		from := 0
		for partition, end := range b.ends {
			if int(end) > from && !yield(partition, stretch{from, int(end)}) {
				return
			}
			from = int(end)
		}
	}
}

// keep makes a run of the frames where they are.
func (b *Buffer) keep(refs []shuffle.Ref) {
	for i, e := range b.index[:len(refs)] {
		refs[i] = shuffle.NewRef(e.at, e.mark)
	}
	run := shuffle.InPlace(b.frames, refs)
	for partition, part := range b.partitions() {
		run.AddPartition(partition, part.from, part.to, int(b.sizes[partition]))
	}
	b.result.Runs = append(b.result.Runs, run)
}

// write copies the frames to the writer in sorted order.
func (b *Buffer) write() error {
	reach := shuffle.Reach(b.used, b.count)
	for partition, part := range b.partitions() {
		b.writer.Begin(partition)
		for batch := range slices.Chunk(b.index[part.from:part.to], batchSize) {
			b.radix.fetch(batch, reach)
			for _, e := range batch {
				if err := b.writer.Append(b.frames[e.at:]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// spillAlone writes a record that is larger than the buffer as a run of its own.
func (b *Buffer) spillAlone(it *item, encoded []byte, size int) error {
	frame := make([]byte, size)
	shuffle.PutFrame(frame, encoded, it.line, it.keyLength)
	b.result.DistinctKeys++
	b.writer.Begin(b.partition(it))
	return b.endRun(b.writer.Append(frame))
}

// endRun finishes the run being written, even after an error, so that the writer is ready for the next.
func (b *Buffer) endRun(writeErr error) error {
	run, _, err := b.writer.Finish()
	b.result.Runs = append(b.result.Runs, run)
	return cmp.Or(writeErr, err)
}
