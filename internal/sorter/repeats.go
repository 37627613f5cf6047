package sorter

import (
	"encoding/binary"
	"math/bits"

	"kozo/internal/shuffle"
)

// repeats finds the latest frame with a given sort key, so that a record which repeats it is counted and not kept.
// Word counts then sort little more than their distinct words.
//
// It is a cache: a slot holds the last frame whose key hashed to it, and forgets any other. Forgetting costs a
// frame; the order of a key's values is never at risk, because a later frame of that key always takes the slot.
type repeats struct {
	// slots holds frame offsets. It starts small, and grows within its capacity as it fills.
	slots []uint32
	// Looking up stops for the rest of a fill when a window of misses has too few hits to pay for it.
	active               bool
	hits, misses, filled int
}

const (
	minSlots = 1 << 12
	maxSlots = 1 << 19

	missWindow = 1 << 14
	minHits    = missWindow / 16
)

func (r *repeats) reset() {
	r.resize(minSlots)
	r.active, r.hits, r.misses = true, 0, 0
}

func (r *repeats) resize(slots int) {
	r.slots, r.filled = r.slots[:min(slots, cap(r.slots))], 0
	clear(r.slots)
}

func (r *repeats) slot(hash uint64) *uint32 { return &r.slots[hash&uint64(len(r.slots)-1)] }

// note counts the lookups of a batch.
func (r *repeats) note(hits, misses int) {
	r.hits, r.misses, r.filled = r.hits+hits, r.misses+misses, r.filled+misses
	if r.misses >= missWindow {
		r.active, r.hits, r.misses = r.hits >= minHits, 0, 0
	}
	if r.active && r.filled > len(r.slots)/4 && len(r.slots) < cap(r.slots) {
		r.resize(len(r.slots) * 16)
	}
}

func hashOf(key []byte) uint64 {
	hash := uint64(len(key))
	if len(key) <= shuffle.HeadSize {
		low, high := shuffle.Head(key)
		return mix(low^hash, high)
	}
	// The last step overlaps the one before it.
	last := key[len(key)-shuffle.HeadSize:]
	for ; len(key) > shuffle.HeadSize; key = key[shuffle.HeadSize:] {
		hash = mix(binary.LittleEndian.Uint64(key)^hash, binary.LittleEndian.Uint64(key[8:]))
	}
	return mix(binary.LittleEndian.Uint64(last)^hash, binary.LittleEndian.Uint64(last[8:]))
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return high ^ low
}
