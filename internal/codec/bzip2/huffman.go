package bzip2

const (
	maxCodeLength = 20
	maxSymbols    = 258
	quickBits     = 10
)

// code is a canonical Huffman code.
type code struct {
	// quick holds symbol<<5 | length for each prefix that starts with a short code, and 0 for the others.
	quick [1 << quickBits]uint16
	// The codes of each length are those from first to limit, and stand for the symbols from sorted[offset] on.
	first, limit, offset [maxCodeLength + 1]uint32
	sorted               [maxSymbols]uint16
}

// build reports whether the lengths make a prefix code.
func (c *code) build(lengths []uint8) bool {
	clear(c.quick[:])
	var next, placed uint32
	for length := uint32(1); length <= maxCodeLength; length++ {
		next <<= 1
		c.first[length], c.offset[length] = next, placed
		for symbol, l := range lengths {
			if uint32(l) != length {
				continue
			}
			if next >= 1<<length {
				return false
			}
			if length <= quickBits {
				for i := next << (quickBits - length); i < (next+1)<<(quickBits-length); i++ {
					c.quick[i] = uint16(symbol)<<5 | uint16(length)
				}
			}
			c.sorted[placed] = uint16(symbol)
			placed++
			next++
		}
		c.limit[length] = next
	}
	return true
}

// long decodes the top of a word for which quick has no entry. It returns 0 if no code matches.
func (c *code) long(word uint64) uint16 {
	for length := quickBits + 1; length <= maxCodeLength; length++ {
		if bits := uint32(word >> (64 - length)); bits < c.limit[length] {
			return c.sorted[c.offset[length]+bits-c.first[length]]<<5 | uint16(length)
		}
	}
	return 0
}
