package shuffle

import (
	"encoding/binary"
	"math/bits"
)

// These functions handle short byte strings as machine words, with no branch on their length. They read past a
// slice's end, within its capacity, and mask what they find there.

// Prefix returns the first n bytes of b, at most 7, at the top of a word whose other bits are zero.
func Prefix(b []byte, n int) uint64 {
	if cap(b) < 8 {
		b = append(make([]byte, 0, 8), b...)
	}
	return binary.BigEndian.Uint64(b[:8]) &^ (^uint64(0) >> (n * 8 & 63))
}

// HeadSize is how many bytes Head returns.
const HeadSize = 16

// headMasks, from HeadSize-n on, is the mask for n bytes.
var headMasks = [2 * HeadSize]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}

// Head returns the start of b, padded with zeros.
func Head(b []byte) (low, high uint64) {
	mask := headMasks[HeadSize-min(len(b), HeadSize):]
	if cap(b) < HeadSize {
		b = append(make([]byte, 0, HeadSize), b...)
	}
	return binary.LittleEndian.Uint64(b[:8]) & binary.LittleEndian.Uint64(mask), binary.LittleEndian.Uint64(b[8:16]) & binary.LittleEndian.Uint64(mask[8:])
}

// SharedPrefix returns how many bytes a and b have in common at their start.
func SharedPrefix(a, b []byte) int {
	limit := min(len(a), len(b))
	n := 0
	for room := min(cap(a), cap(b)); n < limit && n+8 <= room; n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:n+8]) ^ binary.LittleEndian.Uint64(b[n:n+8]); diff != 0 {
			return min(n+bits.TrailingZeros64(diff)/8, limit)
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return min(n, limit)
}
