package bzip2

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
)

// In a block's text, runLength equal bytes are followed by a count of up to maxMore further ones.
const (
	runLength = 4
	maxMore   = 251
)

// indexRun returns where the first runLength equal bytes start, or else the length of text.
func indexRun(text []byte) int {
	const ones = 0x0101010101010101
	at, load := 0, binary.LittleEndian.Uint64
	for ; at+8+runLength <= len(text); at += 8 {
		next := text[at : at+8+runLength]
		word := load(next)
		changes := (word ^ load(next[1:])) | (word ^ load(next[2:])) | (word ^ load(next[3:]))
		if none := (changes - ones) &^ changes & (0x80 * ones); none != 0 {
			return at + bits.TrailingZeros64(none)/8
		}
	}
	for ; at+runLength <= len(text); at++ {
		if binary.LittleEndian.Uint32(text[at:]) == uint32(text[at])*0x01010101 {
			return at
		}
	}
	return len(text)
}

// appendRuns appends the text that stands for data.
func appendRuns(text, data []byte) []byte {
	for {
		end := indexRun(data) + runLength
		if end > len(data) {
			return append(text, data...)
		}
		more := 0
		for more < maxMore && end+more < len(data) && data[end+more] == data[end-1] {
			more++
		}
		text, data = append(append(text, data[:end]...), byte(more)), data[end+more:]
	}
}

// runs expands a block's text. That can make it fifty times larger, so it is never held expanded.
type runs struct {
	// plain is given first, then owed copies of value, and then what text stands for.
	plain, text []byte
	value       byte
	owed        int
}

func (r *runs) done() bool { return len(r.plain)+r.owed+len(r.text) == 0 }

func (r *runs) expand(out []byte) int {
	n := 0
	for n < len(out) && !r.done() {
		if len(r.plain)+r.owed == 0 {
			end := min(indexRun(r.text)+runLength, len(r.text))
			if r.plain, r.text = r.text[:end], r.text[end:]; len(r.text) > 0 {
				r.value, r.owed, r.text = r.plain[end-1], int(r.text[0]), r.text[1:]
			}
		}
		copied := copy(out[n:], r.plain)
		r.plain = r.plain[copied:]
		for n += copied; r.owed > 0 && n < len(out); r.owed-- {
			out[n] = r.value
			n++
		}
	}
	return n
}

// summer computes bzip2's checksum: CRC-32 with every byte mirrored, which lets the hardware do it.
type summer [16 << 10]byte

func (s *summer) sum(data runs) uint32 {
	var crc uint32
	for !data.done() {
		n := data.expand(s[:])
		for i := 0; i < n; i += 8 {
			binary.BigEndian.PutUint64(s[i:], bits.Reverse64(binary.LittleEndian.Uint64(s[i:])))
		}
		crc = crc32.Update(crc, crc32.IEEETable, s[:n])
	}
	return bits.Reverse32(crc)
}
