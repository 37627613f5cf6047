package bzip2

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// MaxData is the most that an Encoder takes for one block. Runs can make its text a quarter longer.
	MaxData = 700_000
	maxText = MaxData * 5 / 4
)

// Encoder compresses one block at a time. It is large, and uses about half of that for a full block of ordinary text.
type Encoder struct {
	text    [maxText]byte
	order   [maxText]int32
	work    [3 * maxText]int32
	symbols [maxText + 1]uint16
	summer  summer
	tables  tables
}

// AppendBlock appends the block of some data, for a Joiner: its bits, padding, and a byte that counts the padding.
func (e *Encoder) AppendBlock(out, data []byte) []byte {
	text := appendRuns(e.text[:0], data)
	sorted, origin := e.sortRotations(text)
	w := bitWriter{out: out}
	w.write(blockMarker>>32, 16)
	w.write(blockMarker&(1<<32-1), 32)
	w.write(uint64(e.summer.sum(runs{plain: data})), 32)
	w.write(uint64(origin), 1+24) // not randomised
	alphabet := writeAlphabet(&w, text)
	e.tables.write(&w, appendSymbols(e.symbols[:0], sorted, alphabet), len(alphabet)+2)
	padding := w.finish()
	return append(w.out, byte(padding))
}

// sortRotations is the Burrows-Wheeler transform. It returns the last byte of each rotation of text, in their order,
// and the rank of the text itself. It leaves text turned.
func (e *Encoder) sortRotations(text []byte) (order []int32, origin int) {
	// Turned to its least rotation, a text has its rotations in the order of its suffixes.
	turn := leastRotation(text)
	slices.Reverse(text[:turn])
	slices.Reverse(text[turn:])
	slices.Reverse(text)
	order = e.order[:len(text)]
	sortSuffixes(text, 256, order, e.work[:0])
	start := int32((len(text) - turn) % len(text))
	for i, at := range order {
		if at == start {
			origin = i
		}
		if at == 0 {
			at = int32(len(text))
		}
		order[i] = int32(text[at-1])
	}
	return order, origin
}

// leastRotation compares two candidates at a time. If one loses after some equal bytes, so does each start in those.
func leastRotation(text []byte) int {
	at := func(i int) byte {
		if i >= len(text) {
			i -= len(text)
		}
		return text[i]
	}
	best, rival := 0, 1
	for equal := 0; rival < len(text) && equal < len(text); {
		switch a, b := at(best+equal), at(rival+equal); {
		case a < b:
			rival, equal = rival+equal+1, 0
		case a > b:
			best = max(best+equal+1, rival)
			rival, equal = best+1, 0
		default:
			equal++
		}
	}
	return best
}

// writeAlphabet lists the bytes that text has, and returns them in order.
func writeAlphabet(w *bitWriter, text []byte) (alphabet []byte) {
	var used [256]bool
	for _, value := range text {
		used[value] = true
	}
	var rows uint64
	var columns [16]uint64
	for value := range used {
		if used[value] {
			alphabet = append(alphabet, byte(value))
			rows |= 0x8000 >> (value / 16)
			columns[value/16] |= 0x8000 >> (value % 16)
		}
	}
	w.write(rows, 16)
	for _, row := range columns {
		if row != 0 {
			w.write(row, 16)
		}
	}
	return alphabet
}

// appendSymbols gives each sorted byte's place among the most recent, or digits that count its repeats.
func appendSymbols(symbols []uint16, sorted []int32, alphabet []byte) []uint16 {
	const ones = 0x0101010101010101
	var recent [256]byte
	copy(recent[:], alphabet)
	repeats := 0
	for _, value := range sorted {
		if byte(value) == recent[0] {
			repeats++
			continue
		}
		symbols, repeats = appendRepeats(symbols, repeats), 0
		others := binary.LittleEndian.Uint64(recent[:]) ^ uint64(value)*ones
		rank := bits.TrailingZeros64((others-ones)&^others&(0x80*ones)) / 8
		if rank == 8 {
			rank = bytes.IndexByte(recent[:], byte(value))
		}
		moveToFront(&recent, uint8(rank))
		symbols = append(symbols, uint16(rank+1))
	}
	return append(appendRepeats(symbols, repeats), uint16(len(alphabet)+1))
}

func appendRepeats(symbols []uint16, repeats int) []uint16 {
	for ; repeats > 0; repeats = (repeats - 1) >> 1 {
		symbols = append(symbols, uint16(repeats-1)&1)
	}
	return symbols
}
