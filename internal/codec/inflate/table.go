package inflate

import "math/bits"

const (
	maxCodeLength = 15
	maxSymbols    = 288
	quickBits     = 11
	quickMask     = 1<<quickBits - 1
)

// entry is all that decoding a symbol needs:
//
//	bits 31-16  a literal, or the base of a length or distance
//	bits 15-12  flags
//	bits 11-8   the length of the code
//	bits 5-0    the length of the code and its extra bits
type entry uint32

const (
	isLiteral entry = 1 << (12 + iota)
	isLong
	isEnd
	isInvalid
)

func (e entry) size() uint { return uint(e & 63) }

// value adds to the base the extra bits that follow the code at the bottom of word.
func (e entry) value(word uint64) uint {
	return uint(e>>16) + uint(word&(1<<e.size()-1)>>(e>>8&15))
}

func literalOrLength(symbol int) entry {
	switch n := entry(symbol - 257); {
	case symbol < 256:
		return entry(symbol)<<16 | isLiteral
	case symbol == 256:
		return isEnd
	case n < 8:
		return (3 + n) << 16
	case n < 28:
		extra := n/4 - 1
		return (3+(4+n%4)<<extra)<<16 | extra
	case n == 28:
		return 258 << 16
	}
	return isInvalid
}

func distance(symbol int) entry {
	switch n := entry(symbol); {
	case n < 4:
		return (1 + n) << 16
	case n < 30:
		extra := n/2 - 1
		return (1+(2+n%2)<<extra)<<16 | extra
	}
	return isInvalid
}

// table decodes a Huffman code by the next bits. Of long, only the few entries that quick points to are ever touched.
type table struct {
	quick [1 << quickBits]entry
	long  [1 << maxCodeLength]entry
}

func (t *table) lookUpLong(word uint64) entry { return t.long[word%uint64(len(t.long))] }

// build reports whether the lengths make a code. As in zlib it must be complete, or have at most one code of one bit.
func (t *table) build(lengths []uint8, meaning func(symbol int) entry) bool {
	var starts [maxCodeLength + 2]int
	for _, length := range lengths {
		starts[length+1]++
	}
	for length := range maxCodeLength + 1 {
		starts[length+1] += starts[length]
	}
	var sorted [maxSymbols]uint16
	next := starts
	for symbol, length := range lengths {
		sorted[next[length]] = uint16(symbol)
		next[length]++
	}

	t.quick[0] = isInvalid | 1
	code := 0
	for length := 1; length <= maxCodeLength; length++ {
		if length <= quickBits {
			copy(t.quick[1<<(length-1):], t.quick[:1<<(length-1)])
		}
		code <<= 1
		for _, symbol := range sorted[starts[length]:starts[length+1]] {
			t.set(int(bits.Reverse16(uint16(code))>>(16-length)), length, meaning(int(symbol)))
			code++
		}
	}
	used := len(lengths) - starts[1]
	return code == 1<<maxCodeLength || used == 0 || used == 1 && code == 1<<(maxCodeLength-1)
}

func (t *table) set(code, length int, e entry) {
	e += entry(length<<8 | length)
	if length <= quickBits {
		t.quick[code] = e
		return
	}
	t.quick[code&quickMask] = isLong
	for ; code < len(t.long); code += 1 << length {
		t.long[code] = e
	}
}
