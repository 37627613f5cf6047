// Package shuffle holds sorted map output, in memory or on disk, and merges it for combiners and reducers.
//
// A run is a sequence of blocks, each holding whole frames of one partition, or else a sorted list of references to
// frames that stay where the sorter put them. A frame is one record:
//
//	header | lengths, if long | sort key, if encoded | key TAB value LF
//
// The record is kept as the line that a reducer reads. Keys in plain byte order are their own sort keys. The header
// is 64 bits, little-endian:
//
//	 63    55   54   53    40 39          28 27        16 15          0
//	| column | long | repeats | encoded size | key length | line length |
//
// A long frame gives the three lengths as 32-bit numbers after the header. Repeats counts further copies of the
// record. Column is where the sort key first differs from the one before it (see code.go).
package shuffle

import "encoding/binary"

const (
	headerSize     = 8
	longHeaderSize = headerSize + 12

	keyShift     = 16
	encodedShift = 28
	repeatShift  = 40
	longFlag     = 1 << 54
	columnShift  = 55

	lineMask   = 1<<keyShift - 1
	keyMask    = 1<<(encodedShift-keyShift) - 1
	repeatMask = 1<<14 - 1
)

// FrameOverhead is the most that a frame adds to its line and encoded key.
const FrameOverhead = longHeaderSize

// PutFrame writes a frame at the start of dst and returns its size. encoded is empty for keys in plain order.
func PutFrame(dst, encoded, line []byte, keyLength int) int {
	at := headerSize
	if len(line) <= lineMask && keyLength|len(encoded) <= keyMask {
		binary.LittleEndian.PutUint64(dst, uint64(len(line)|keyLength<<keyShift|len(encoded)<<encodedShift))
	} else {
		binary.LittleEndian.PutUint64(dst, longFlag)
		binary.LittleEndian.PutUint32(dst[8:], uint32(len(line)))
		binary.LittleEndian.PutUint32(dst[12:], uint32(keyLength))
		binary.LittleEndian.PutUint32(dst[16:], uint32(len(encoded)))
		at = longHeaderSize
	}
	if len(encoded) > 0 {
		at += copy(dst[at:], encoded)
	}
	return at + copy(dst[at:], line)
}

// AppendLine appends a record as the line that a frame holds.
func AppendLine(dst, key, value []byte) []byte {
	return append(append(append(append(dst, key...), '\t'), value...), '\n')
}

// layout locates the parts of a frame, as offsets from its start.
type layout struct{ sortKey, line, keyEnd, end int }

func layoutOf(frame []byte) layout {
	if header := binary.LittleEndian.Uint64(frame); header&longFlag == 0 {
		return shortLayout(header)
	}
	return longLayout(frame)
}

func shortLayout(header uint64) layout {
	line := headerSize + int(header>>encodedShift&keyMask)
	return layout{headerSize, line, line + int(header>>keyShift&keyMask), line + int(header&lineMask)}
}

func longLayout(frame []byte) layout {
	line := longHeaderSize + int(binary.LittleEndian.Uint32(frame[16:]))
	return layout{longHeaderSize, line, line + int(binary.LittleEndian.Uint32(frame[12:])),
		line + int(binary.LittleEndian.Uint32(frame[8:]))}
}

func (l layout) sortKeyEnd() int {
	if l.line == l.sortKey {
		return l.keyEnd
	}
	return l.line
}

// SortKey returns the bytes by which the frame at the start of mem is ordered.
func SortKey(mem []byte) []byte {
	l := layoutOf(mem)
	return mem[l.sortKey:l.sortKeyEnd()]
}

// Repeat counts one more copy in the frame at the start of mem, if that frame holds the same record and has room
// in its count.
func Repeat(mem, line []byte, keyLength int) bool {
	header := binary.LittleEndian.Uint64(mem)
	const same = longFlag | keyMask<<keyShift | lineMask
	if header&same != uint64(len(line)|keyLength<<keyShift) || len(line) > lineMask || header>>repeatShift&repeatMask == repeatMask {
		return false
	}
	held := mem[shortLayout(header).line:][:len(line)]
	heldLow, heldHigh := Head(held)
	if low, high := Head(line); low^heldLow|(high^heldHigh) != 0 || len(line) > HeadSize && string(held) != string(line) {
		return false
	}
	binary.LittleEndian.PutUint64(mem, header+1<<repeatShift)
	return true
}
