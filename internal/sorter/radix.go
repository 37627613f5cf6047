package sorter

import (
	"math/bits"
	"slices"

	"kozo/internal/shuffle"
)

// entry stands for one frame while the buffer is sorted.
type entry struct {
	// prefix is seven bytes of the sort key, from the depth being sorted, and then how many bytes are left there,
	// counting up to continues. Prefixes order their keys unless they are equal and the keys continue.
	prefix uint64
	at     uint32
	// mark is the partition. Once the entry is sorted, it is how many bytes the key shares with the one before it.
	mark uint32
}

const (
	entrySize   = 16
	prefixBytes = 7
	continues   = prefixBytes + 1

	// Buckets up to this size are left to insertion sort.
	smallBucket  = 32
	maxDigitBits = 12
)

func prefixOf(key []byte) uint64 {
	return shuffle.Prefix(key, min(len(key), prefixBytes)) | uint64(min(len(key), continues))
}

// radix is a stable most-significant-digit radix sort of entries by their frames' sort keys.
type radix struct {
	frames []byte
	// spare is at least as long as anything sorted.
	spare []entry
	// counts is a stack of the bucket counts of the passes in progress.
	counts []uint32
	// fetched takes the bytes that are read only to bring them into the cache, so that the compiler keeps the reads.
	fetched byte
}

// sort sorts and marks entries whose keys agree up to depth, and whose prefixes start there.
func (r *radix) sort(entries []entry, depth int) {
	r.sortPrefixes(entries)
	previous, fetched := uint64(0), 0
	for from := 0; from < len(entries); {
		prefix, to := entries[from].prefix, from+1
		for ; to < len(entries) && entries[to].prefix == prefix; to++ {
			entries[to].mark = shuffle.SameKey
		}
		if tied := entries[from:to]; len(tied) > 1 && uint8(prefix) == continues {
			if from >= fetched && len(entries) > batchSize {
				fetched = min(from+batchSize, len(entries))
				r.fetchTied(entries[from:fetched], keyReach(depth+prefixBytes))
			}
			deeper := r.skipShared(tied, depth+prefixBytes)
			r.loadPrefixes(tied, deeper)
			r.sort(tied, deeper)
		}
		entries[from].mark = uint32(depth + min(bits.LeadingZeros64(prefix^previous)/8, int(uint8(prefix)), int(uint8(previous))))
		previous, from = prefix, to
	}
}

// keyReach is how far into a frame the prefix at a depth reaches.
func keyReach(depth int) int { return min(shuffle.FrameOverhead+depth, 128) }

// fetchTied fetches the frames of the entries that have a neighbour's prefix.
func (r *radix) fetchTied(entries []entry, reach int) {
	var tied [batchSize]entry
	n := 0
	for i, e := range entries {
		if tied[n] = e; e.prefix == entries[max(i, 1)-1].prefix || i+1 < len(entries) && e.prefix == entries[i+1].prefix {
			n++
		}
	}
	r.fetch(tied[:n], reach)
}

// skipShared returns depth, or a greater one if the keys agree for a good way further.
func (r *radix) skipShared(entries []entry, depth int) int {
	shared := shuffle.SortKey(r.frames[entries[0].at:])[depth:]
	for _, e := range entries[1:] {
		if shared = shared[:shuffle.SharedPrefix(shared, shuffle.SortKey(r.frames[e.at:])[depth:])]; len(shared) < 3 {
			return depth
		}
	}
	return depth + len(shared)
}

func (r *radix) loadPrefixes(entries []entry, depth int) {
	for batch := range slices.Chunk(entries, batchSize) {
		if len(entries) > batchSize {
			r.fetch(batch, keyReach(depth))
		}
		for i := range batch {
			batch[i].prefix = prefixOf(shuffle.SortKey(r.frames[batch[i].at:])[depth:])
		}
	}
}

func (r *radix) fetch(entries []entry, reach int) {
	var sum byte
	for _, e := range entries {
		sum += shuffle.Fetch(r.frames, e.at, reach)
	}
	r.fetched = sum
}

// sortPrefixes deals entries into buckets by the highest bits in which their prefixes differ, and sorts each bucket.
func (r *radix) sortPrefixes(entries []entry) {
	if len(entries) <= smallBucket {
		insertionSort(entries)
		return
	}
	varying, descents, last := uint64(0), uint64(0), entries[0].prefix
	for i := range entries {
		prefix := entries[i].prefix
		_, descent := bits.Sub64(prefix, last, 0)
		varying, descents, last = varying|(prefix^last), descents|descent, prefix
	}
	if descents == 0 {
		return
	}
	width := min(bits.Len(uint(len(entries))), maxDigitBits, bits.Len64(varying))
	shift, mask := uint(bits.Len64(varying)-width)&63, uint64(1)<<width-1

	base := len(r.counts)
	r.counts = append(r.counts, make([]uint32, 1<<width)...)
	ends := r.counts[base:]
	for i := range entries {
		ends[entries[i].prefix>>shift&mask]++
	}
	largest := toOffsets(ends)
	spare := r.spare[:len(entries)]
	for _, e := range entries {
		end := &ends[e.prefix>>shift&mask]
		spare[*end] = e
		*end++
	}
	copy(entries, spare)

	// One insertion sort finishes each stretch of small buckets, since no entry moves out of its own.
	unsorted, from := uint32(0), uint32(0)
	if largest > smallBucket {
		for _, end := range ends {
			if end-from > smallBucket {
				insertionSort(entries[unsorted:from])
				r.sortPrefixes(entries[from:end])
				unsorted = end
			}
			from = end
		}
	}
	insertionSort(entries[unsorted:])
	r.counts = r.counts[:base]
}

// byPartition groups entries by partition, keeping their order within each, and sets where each group ends.
func (r *radix) byPartition(entries []entry, ends []uint32) {
	clear(ends)
	for i := range entries {
		ends[entries[i].mark]++
	}
	toOffsets(ends)
	for _, e := range entries {
		r.spare[ends[e.mark]] = e
		ends[e.mark]++
	}
	copy(entries, r.spare)
}

// toOffsets turns the sizes of buckets into their starts, and returns the largest size.
func toOffsets(counts []uint32) (largest uint32) {
	total := uint32(0)
	for i, count := range counts {
		counts[i] = total
		total += count
		largest = max(largest, count)
	}
	return largest
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
