package keyspec

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Order is an order of keys. The zero value is plain byte order. It is safe for concurrent use.
type Order struct {
	spans     []span
	separator []byte
}

// NewOrder returns the order of KeyFieldBasedComparator, and the words of options that have no meaning to it.
func NewOrder(options, separator string) (order Order, ignored []string, err error) {
	spans, ignored, err := parse(options)
	if err != nil || len(spans) == 0 || spans[0] == (span{field: 1, char: 1}) {
		return Order{}, ignored, err
	}
	return Order{spans, []byte(separator)}, ignored, nil
}

// LongOrder is the order of keys that are LongWritables in Hadoop, and decimal numbers here.
// Keys that turn out not to be numbers come in byte order.
func LongOrder() Order {
	return Order{spans: []span{{field: 1, char: 1, numeric: true}, {field: 1, char: 1}}}
}

// Fields is the number of fields that a key needs for every -k option to find its start.
func (o *Order) Fields() int { return fieldsNeeded(o.spans) }

// Plain reports whether keys compare as they are, with no need of AppendKey.
func (o *Order) Plain() bool { return len(o.spans) == 0 }

// AppendKey appends to dst at least one byte, such that bytes.Compare puts the results for two keys in this order.
// Different keys may give the same bytes.
func (o *Order) AppendKey(dst, key []byte) []byte {
	if o.Plain() {
		return appendText(dst, key)
	}
	fields := cursor{key: key, separator: o.separator}
	for i := range o.spans {
		s, from := &o.spans[i], len(dst)
		start, end := fields.locate(s)
		var field []byte
		switch {
		case start == -1:
			// Hadoop compares serialized keys, in which the byte before the first is the length.
			var buffer [64]byte
			field = append(append(buffer[:0], byte(len(key))), key[:max(end, 0)]...)
		case start >= 0 && end > start:
			field = key[start:end]
		}
		switch {
		case start == missing:
			dst = append(dst, 0, 0)
		case s.numeric:
			dst = appendNumber(dst, field)
		case end < start:
			dst = binary.BigEndian.AppendUint32(append(dst, 0, 1), uint32(end-start))
		default:
			dst = appendText(dst, field)
		}
		if s.reverse {
			invert(dst[from:])
		}
	}
	return dst
}

func invert(item []byte) {
	for i := range item {
		item[i] = ^item[i]
	}
}

const (
	textEnd = 1
	escape  = 2
)

func appendText(dst, text []byte) []byte {
	dst = slices.Grow(dst, len(text)+1)
	item := dst[len(dst) : len(dst)+len(text)+1]
	for i, b := range text {
		if b <= escape {
			return appendEscaped(dst[:len(dst)+i], text[i:])
		}
		item[i] = b
	}
	item[len(text)] = textEnd
	return dst[:len(dst)+len(item)]
}

func appendEscaped(dst, text []byte) []byte {
	for _, b := range text {
		if b <= escape {
			dst = append(dst, escape)
		}
		dst = append(dst, b)
	}
	return append(dst, textEnd)
}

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
	switch v := integer<<2 | uint64(rest); {
	case end-first > maxDigits:
		dst = binary.BigEndian.AppendUint32(append(dst, longNumber), uint32(end-first))
		dst = append(append(dst, field[first:end]...), byte(rest))
	case v < sizedNumber-smallNumber:
		dst = append(dst, smallNumber+byte(v))
	default:
		size := (bits.Len64(v) + 7) / 8
		dst = binary.BigEndian.AppendUint64(append(dst, sizedNumber+byte(size)), v<<(64-8*size))[:from+1+size]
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
