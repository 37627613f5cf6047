// Package sorter turns a map's records into sorted runs, within a fixed amount of memory.
//
// Records are collected as frames, and only a 16-byte entry for each is sorted. While the store has memory to spare,
// the frames stay where they are and the next fill starts after them. Otherwise they are copied out in order.
package sorter

import (
	"bytes"
	"math/bits"

	"kozo/internal/arena"
	"kozo/internal/keyspec"
	"kozo/internal/shuffle"
)

// MaxMemory is the most that a buffer can use.
const MaxMemory = 1 << 30

// shortHeader is what most frames hold before their line.
const shortHeader = 8

// Rules says where each key goes and in which order.
type Rules struct {
	Order       keyspec.Order
	Partitioner keyspec.Partitioner
	Partitions  int
	// Indexed makes runs that shuffle.AppendRange can search.
	Indexed bool
	// Transient says that the store will be cleared while the buffer is in use, so runs cannot stay in place.
	Transient bool
	// Lane is as for a shuffle.Writer.
	Lane int
}

// Buffer is a record.Sink that sorts. Records with equal sort keys keep their order. It serves one map after another.
type Buffer struct {
	rules          Rules
	plain, inPlace bool
	store          *shuffle.Store
	writer         *shuffle.Writer
	result         Result

	// A fill takes up to capacity bytes from the start of frames, and half of index: the sort needs the rest.
	frames                []byte
	index                 []entry
	capacity, used, count int
	// All sort keys start with shared, and prefixes start after it, except those of the first stale entries.
	shared []byte
	stale  int

	// chosen has the partitions that Explicit has picked for the records being added, of which dealt have been.
	chosen []int
	dealt  int

	repeats repeats
	radix   radix
	// ends and sizes are each partition's last entry and bytes.
	ends, sizes        []uint32
	batch              [batchSize]item
	rewritten, encoded []byte
	unnumbered         []byte
}

// Result is one map's sorted output.
type Result struct {
	// Runs are in the order in which their records came.
	Runs []shuffle.Run
	// Bytes is the records' size as Hadoop serialises them.
	Records, Bytes int64
	// Unseparated counts the lines that had no separator.
	Unseparated int64
	// DistinctKeys is the sum over the runs.
	DistinctKeys int64
}

// NewBuffer returns a buffer that uses no more memory than mem, an arena of at most MaxMemory, beside its runs in store.
func NewBuffer(rules Rules, mem []byte, store *shuffle.Store) (*Buffer, error) {
	table := 4 * min(maxSlots, 1<<bits.Len(uint(len(mem)/256)))
	index := len(mem) * 3 / 10 / entrySize * entrySize
	b := &Buffer{
		rules: rules, plain: rules.Order.Plain(), inPlace: !rules.Indexed && !rules.Transient, store: store, writer: shuffle.NewWriter(store),
		frames: mem[index:], capacity: len(mem) - index, index: arena.Slice[entry](mem[table:index]),
		ends: make([]uint32, rules.Partitions), sizes: make([]uint32, rules.Partitions),
	}
	b.repeats.slots, b.writer.Indexed, b.writer.Lane = arena.Slice[uint32](mem[:table]), rules.Indexed, rules.Lane
	if b.inPlace {
		var err error
		if b.frames, err = store.Reserve(b.capacity); err != nil {
			return nil, err
		}
	}
	b.Reset()
	return b, nil
}

// Close gives back the memory that the buffer used beyond mem and its runs.
func (b *Buffer) Close() {
	if b.inPlace {
		arena.Release(b.frames)
	}
}

// Reset drops what the buffer holds.
func (b *Buffer) Reset() {
	b.empty()
	b.result = Result{}
}

func (b *Buffer) empty() {
	// An empty slot of repeats leads to the first bytes, which must look like no record.
	b.used, b.count = shuffle.PutFrame(b.frames, nil, nil, 0), 0
	b.repeats.reset()
	clear(b.sizes)
}

func (b *Buffer) addBatch(items []item) error {
	b.encoded = b.encoded[:0]
	size := 0
	for i := range items {
		it := &items[i]
		if size += len(it.line); len(it.line) > 128 {
			size += extraLengthBytes(it.keyLength) + extraLengthBytes(len(it.line)-it.keyLength-2)
		}
		if it.sortKey = it.line[:it.keyLength]; !b.plain {
			from := len(b.encoded)
			b.encoded = b.rules.Order.AppendKey(b.encoded, it.sortKey)
			it.sortKey = b.encoded[from:]
		}
	}
	b.result.Records += int64(len(items))
	b.result.Bytes += int64(size)
	if b.repeats.active && b.chosen == nil { // records that are alike may be chosen for different reducers
		return b.addOrRepeat(items)
	}
	for i := range items {
		if _, err := b.add(&items[i]); err != nil {
			return err
		}
	}
	return nil
}

func (b *Buffer) addOrRepeat(items []item) error {
	for i := range items {
		items[i].hash = hashOf(items[i].sortKey)
	}
	var latest [batchSize]uint32
	for i := range items {
		latest[i] = *b.repeats.slot(items[i].hash)
	}
	var fetched byte
	for i, at := range latest[:len(items)] {
		// A frame that holds the same record is compared to its end.
		fetched += b.frames[at] + b.frames[min(int(at)+shortHeader+max(len(items[i].line), shuffle.HeadSize), len(b.frames))-1]
	}
	b.radix.fetched = fetched
	misses := 0
	for i := range items {
		it := &items[i]
		if shuffle.Repeat(b.frames[*b.repeats.slot(it.hash):], it.line, it.keyLength) {
			continue
		}
		at, err := b.add(it)
		if err != nil {
			return err
		}
		*b.repeats.slot(it.hash) = at
		misses++
	}
	b.repeats.note(len(items)-misses, misses)
	return nil
}

// add gives a record a frame, and returns where that is, or 0 if it is not in the buffer.
func (b *Buffer) add(it *item) (at uint32, err error) {
	var encoded []byte
	if !b.plain {
		encoded = it.sortKey
	}
	size := shuffle.FrameOverhead + len(encoded) + len(it.line)
	if !b.fits(size) {
		if err := b.spill(); err != nil {
			return 0, err
		}
		if !b.fits(size) {
			return 0, b.spillAlone(it, encoded, size)
		}
	}
	if b.count == 0 {
		b.shared, b.stale = append(b.shared[:0], it.sortKey...), 0
	} else if len(b.shared) > 0 && !bytes.HasPrefix(it.sortKey, b.shared) {
		b.shared, b.stale = b.shared[:shuffle.SharedPrefix(b.shared, it.sortKey)], b.count
	}
	at = uint32(b.used)
	partition := b.partition(it)
	b.index[b.count] = entry{prefixOf(it.sortKey[len(b.shared):]), at, uint32(partition)}
	size = shuffle.PutFrame(b.frames[at:], encoded, it.line, it.keyLength)
	b.count, b.used = b.count+1, b.used+size
	b.sizes[partition] += uint32(size)
	return at, nil
}

func (b *Buffer) fits(size int) bool { return b.used+size <= b.capacity && b.count < len(b.index)/2 }

func (b *Buffer) partition(it *item) int {
	if b.rules.Partitions == 1 {
		return 0
	}
	if b.chosen != nil {
		b.dealt++
		return b.chosen[b.dealt-1]
	}
	return b.rules.Partitioner.Partition(it.line[:it.keyLength], b.rules.Partitions)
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
	b.result, b.unnumbered = Result{}, nil
	return result, err
}
