package shuffle

import (
	"slices"
	"sort"
	"unsafe"
)

// block is a stretch of a store, or in a run in place, a partition's refs.
type block struct {
	at         int64
	size, refs uint32
	// On disk, a block takes stored bytes, which are compressed if they are fewer than size.
	stored, checksum uint32
	partition        int32
	inMemory         bool
	lane             uint8
}

// ShareOverhead is the memory in which a run notes where its share of one partition is.
const ShareOverhead = int(unsafe.Sizeof(block{}))

// Run is records in order of partition and then of sort key. It is valid until its store is cleared or closed.
type Run struct {
	store  *Store
	blocks []block
	// frames and refs are set in a run in place.
	frames []byte
	refs   []Ref
	// firstKeys, in an indexed run, has each block's first sort key.
	firstKeys [][]byte
	// skip and trim are the bytes of the first and the last block that lie outside the run.
	skip, trim int
}

// Size is the bytes that the runs take up.
func Size(runs []Run) (size int64) {
	for _, run := range runs {
		for _, b := range run.blocks {
			size += int64(b.size)
		}
		size -= int64(run.skip + run.trim)
	}
	return size
}

// AppendPartition appends to dst each run's share of a partition, where it has one.
func AppendPartition(dst, runs []Run, partition int) []Run {
	for _, run := range runs {
		from := sort.Search(len(run.blocks), func(i int) bool { return int(run.blocks[i].partition) >= partition })
		to := from
		for to < len(run.blocks) && int(run.blocks[to].partition) == partition {
			to++
		}
		if to > from {
			run.blocks = run.blocks[from:to]
			dst = append(dst, run)
		}
	}
	return dst
}

// Partitions lists, in order, the partitions in which the runs have records.
func Partitions(runs []Run) []int {
	var partitions []int
	for _, run := range runs {
		for _, b := range run.blocks {
			partitions = append(partitions, int(b.partition))
		}
	}
	slices.Sort(partitions)
	return slices.Compact(partitions)
}

// shift takes the first block off the run and returns its frames, which it reads into buf if they are on disk.
func (r *Run) shift(buf []byte) ([]byte, error) {
	frames, err := r.store.load(r.blocks[0], buf)
	if err != nil {
		return nil, err
	}
	if r.blocks = r.blocks[1:]; len(r.blocks) == 0 {
		frames = frames[:len(frames)-r.trim]
	}
	frames, r.skip = frames[r.skip:], 0
	return frames, nil
}

// bufferSize is the memory needed to read the run.
func (r Run) bufferSize() (size int) {
	for _, b := range r.blocks {
		if !b.inMemory {
			size = max(size, int(b.size))
		}
	}
	return size
}
