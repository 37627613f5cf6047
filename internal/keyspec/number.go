package keyspec

import (
	"encoding/binary"
	"math/bits"
)

// What follows a number's integer part.
const (
	restLow = iota
	restNone
	restHigh
	restFraction
)

const (
	smallNumber = 0x80
	sizedNumber = 0xF0
	longNumber  = 0xFA
	// maxDigits is the longest integer part that leaves two bits of 64 free.
	maxDigits = 18
)

// appendNumber encodes the number at the start of field, or zero if there is none.
//
// Hadoop looks past the number in two ways, which matter when a -k option has no end and so takes in later fields.
// Equal integers are ordered by the byte after their digits or, lacking one, by their first byte. And a fraction runs
// on to the end of the field, in which a digit is greater than any other character.
func appendNumber(dst, field []byte) []byte {
	negative := len(field) > 0 && field[0] == '-'
	begin := 0
	if negative {
		begin = 1
	}
	first := begin
	for first < len(field) && field[first] == '0' {
		first++
	}
	end, integer := first, uint64(0)
	for ; end < len(field) && isDigit(field[end]); end++ {
		integer = integer*10 + uint64(field[end]-'0')
	}

	var fraction []byte
	hasPoint := end < len(field) && field[end] == '.'
	if hasPoint {
		fraction = significant(field[end+1:])
	}
	if first == end && (negative || end == begin) && isZeroFraction(fraction) {
		return append(dst, smallNumber+restNone)
	}

	rest, tie := restFraction, byte(0)
	if len(fraction) == 0 {
		usual := field[0]
		if tie = usual; end < len(field) && !hasPoint {
			tie = field[end]
		}
		if !negative && first < end {
			usual = field[first]
		}
		rest = restNone
		if int8(tie) < int8(usual) {
			rest = restLow
		} else if tie != usual {
			rest = restHigh
		}
	}

	from := len(dst)
	if end-first > maxDigits {
		dst = binary.BigEndian.AppendUint32(append(dst, longNumber), uint32(end-first))
		dst = append(append(dst, field[first:end]...), byte(rest))
	} else {
		dst = appendSized(dst, integer<<2|uint64(rest), 0)
	}
	if rest == restFraction {
		dst = appendFraction(dst, fraction)
	} else if rest != restNone {
		dst = append(dst, tie^0x80) // Java's bytes are signed.
	}
	if negative {
		invert(dst[from:])
	}
	return dst
}

// appendSized writes v in few bytes, with the bits of flip inverted.
func appendSized(dst []byte, v, flip uint64) []byte {
	if v < sizedNumber-smallNumber {
		return append(dst, (smallNumber+byte(v))^byte(flip))
	}
	size := (bits.Len64(v) + 7) / 8
	dst = append(dst, (sizedNumber+byte(size))^byte(flip))
	return binary.BigEndian.AppendUint64(dst, v<<((64-8*size)&63)^flip)[:len(dst)+size]
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// significant returns the part of what follows a decimal point that has a bearing on the order.
func significant(tail []byte) []byte {
	end := len(tail)
	for end > 0 && tail[end-1] == '0' {
		end--
	}
	if end < len(tail) {
		return tail[:end]
	}
	for end > 0 && !isDigit(tail[end-1]) {
		end--
	}
	for _, b := range tail[:end] {
		if b != '0' {
			return tail[:end]
		}
	}
	return nil
}

func isZeroFraction(fraction []byte) bool {
	for _, b := range fraction {
		if b != '0' {
			return !isDigit(b)
		}
	}
	return true
}

func appendFraction(dst, fraction []byte) []byte {
	for ; len(fraction) >= 2; fraction = fraction[2:] {
		dst = append(dst, nibble(fraction[0])<<4|nibble(fraction[1]))
	}
	if len(fraction) == 1 {
		return append(dst, nibble(fraction[0])<<4)
	}
	return append(dst, 0)
}

func nibble(b byte) byte {
	if isDigit(b) {
		return b - '0' + 2
	}
	return 1
}
