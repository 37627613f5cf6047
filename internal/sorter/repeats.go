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
	// slots holds frame offsets plus one.
	slots    []uint32
	maxSlots int
	// Looking up stops for the rest of a fill when a window of misses has too few hits to pay for it.
	active       bool
	hits, misses int
}

const (
	minSlots = 1 << 12
	maxSlots = 1 << 20

	missWindow = 1 << 14
	minHits    = missWindow / 16
)

func (r *repeats) reset() {
	r.resize(minSlots)
	r.active, r.hits, r.misses = true, 0, 0
}

func (r *repeats) resize(slots int) {
	r.slots = append(r.slots[:0], make([]uint32, slots)...)
}

func (r *repeats) slot(sortKey []byte) *uint32 {
	hash := uint64(len(sortKey))
	for ; len(sortKey) >= 8; sortKey = sortKey[8:] {
		hash = mix(hash ^ binary.LittleEndian.Uint64(sortKey))
	}
	return &r.slots[mix(hash^shuffle.Prefix(sortKey, len(sortKey)))&uint64(len(r.slots)-1)]
}

func mix(word uint64) uint64 {
	high, low := bits.Mul64(word, 0x9e3779b97f4a7c15)
	return high ^ low
}

// missed notes that a slot was given a new frame, and invalidates slots handed out before.
func (r *repeats) missed() {
	r.misses++
	if r.misses%missWindow == 0 {
		r.active, r.hits = r.hits >= minHits, 0
	}
	if r.misses == len(r.slots)/2 && len(r.slots)*16 <= r.maxSlots {
		r.resize(len(r.slots) * 16)
	}
}
