package shuffle

import (
	"encoding/binary"
	"slices"
)

// pageSize bounds a block, unless one frame is larger. A merge holds one block of each run on disk, so this is
// small enough for hundreds of runs in a small budget, and large enough to read at the disk's speed.
const pageSize = 128 << 10

// maxKeptBuffer is the most that a writer holds on to between runs.
const maxKeptBuffer = 2 << 20

// Writer builds runs, one after another.
//
// A record whose key is smaller than an earlier one, as a combiner may print, is marked as having the same key.
// A merge then passes it on straight after its predecessor, which is what Hadoop's merge does.
type Writer struct {
	// Indexed makes runs that AppendRange can search.
	Indexed bool
	// Lane differs between writers that may use the store at once.
	Lane int

	store *Store
	// page is the part of buffer that is being filled.
	page, buffer []byte
	blocks       []block
	stored       int // blocks[stored:] are in the page
	blockFrom    int
	partition    int
	firstKeys    [][]byte

	// top is the largest sort key of the partition so far. It points into the page, or else to keptTop.
	top, keptTop []byte
	started      bool
	disordered   bool
}

// NewWriter returns a writer of runs in store.
func NewWriter(store *Store) *Writer {
	return &Writer{store: store}
}

// Begin moves on to a later partition. A run starts in partition 0.
func (w *Writer) Begin(partition int) {
	w.endBlock()
	w.partition, w.started = partition, false
}

// Append adds the frame at the start of mem.
func (w *Writer) Append(mem []byte) error {
	l := layoutOf(mem)
	if l.end > cap(w.page)-len(w.page) {
		if err := w.makeRoom(l.end); err != nil {
			return err
		}
	}
	at := len(w.page)
	w.page = w.page[:at+l.end]
	frame := w.page[at:]
	copy(frame, mem[:l.end])

	column, sign := 0, 1
	if w.started {
		column, sign = differ(mem[l.sortKey:l.sortKeyEnd()], w.top, 0)
	}
	if sign < 0 {
		column, w.disordered = sameKey, true
	} else {
		w.top, w.started = frame[l.sortKey:l.sortKeyEnd()], true
	}
	binary.LittleEndian.PutUint64(frame, binary.LittleEndian.Uint64(mem)&(1<<columnShift-1)|uint64(column)<<columnShift)
	return nil
}

func (w *Writer) makeRoom(size int) error {
	err := w.flush()
	size = max(size, pageSize)
	w.buffer = slices.Grow(w.buffer, size)
	w.page = w.buffer[:0:size]
	return err
}

func (w *Writer) endBlock() {
	if size := len(w.page) - w.blockFrom; size > 0 {
		w.blocks = append(w.blocks, block{size: uint32(size), partition: int32(w.partition)})
		if w.Indexed {
			w.firstKeys = append(w.firstKeys, slices.Clone(SortKey(w.page[w.blockFrom:])))
		}
		w.blockFrom = len(w.page)
	}
}

func (w *Writer) flush() error {
	if len(w.page) == 0 {
		return nil
	}
	w.endBlock()
	err := w.store.put(w.page, w.blocks[w.stored:], w.Lane)
	w.keptTop = append(w.keptTop[:0], w.top...)
	w.top, w.page, w.stored, w.blockFrom = w.keptTop, w.page[:0], len(w.blocks), 0
	return err
}

// Finish ends the run and readies the writer for the next. It reports whether any record came out of order.
func (w *Writer) Finish() (run Run, disordered bool, err error) {
	err = w.flush()
	run, disordered = Run{store: w.store, blocks: slices.Clone(w.blocks), firstKeys: w.firstKeys}, w.disordered
	if cap(w.buffer) > maxKeptBuffer {
		w.buffer = nil
	}
	*w = Writer{Indexed: w.Indexed, Lane: w.Lane, store: w.store, buffer: w.buffer, blocks: w.blocks[:0]}
	return run, disordered, err
}
