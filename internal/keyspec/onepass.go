package keyspec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// takesOnePass reports whether the options are of the usual kind: single whole fields, from left to right.
func takesOnePass(spans []span, separator string) bool {
	previous := 0
	for _, s := range spans {
		if s.field <= previous || s.endField != s.field || s.char != 1 || s.endChar != 0 {
			return false
		}
		previous = s.field
	}
	return len(separator) == 1 && !isDigit(separator[0])
}

// appendFields gives the same bytes as appendSpans. It encodes a plain word or a plain integer while it looks for its end.
func (o *Order) appendFields(dst, key []byte) []byte {
	separator, field := o.separator[0], 1
	for i := range o.spans {
		s := &o.spans[i]
		for ; field < s.field && len(key) > 0; field++ {
			_, key, _ = bytes.Cut(key, o.separator)
		}
		var flip uint64
		if s.reverse {
			flip = math.MaxUint64
		}
		if len(key) == 0 {
			dst = append(dst, byte(flip), byte(flip))
			continue
		}

		from, n := len(dst), 0
		if s.numeric {
			var integer uint64
			for ; n < len(key) && isDigit(key[n]); n++ {
				integer = integer*10 + uint64(key[n]-'0')
			}
			dst = appendSized(dst, integer<<2|restNone, flip)
			if n > maxDigits || key[0] == '0' {
				n = 0
			}
		} else {
			for plain := 8; plain == 8 && n+8 <= len(key); n += plain {
				word := binary.LittleEndian.Uint64(key[n:])
				plain = bits.TrailingZeros64(below(word, escape+1)|below(word^(ones*uint64(separator)), 1)) / 8
				dst = binary.LittleEndian.AppendUint64(dst, word^flip)[:len(dst)+plain]
			}
			for ; n < len(key) && key[n] > escape && key[n] != separator; n++ {
				dst = append(dst, key[n]^byte(flip))
			}
			dst = append(dst, textEnd^byte(flip))
		}

		if n < len(key) && key[n] != separator {
			if n = bytes.IndexByte(key, separator); n < 0 {
				n = len(key)
			}
			if s.numeric {
				dst = appendNumber(dst[:from], key[:n])
			} else {
				dst = appendText(dst[:from], key[:n])
			}
			if s.reverse {
				invert(dst[from:])
			}
		}
		key, field = key[min(n+1, len(key)):], field+1
	}
	return dst
}

const ones = 0x0101010101010101

// below marks, in its top bit, the first byte of word that is less than limit. It may mark later ones falsely.
func below(word, limit uint64) uint64 { return (word - ones*limit) &^ word & (ones * 0x80) }
