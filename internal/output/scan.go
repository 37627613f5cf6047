package output

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// scanner finds the bare lines: those without the separator, which is one ASCII byte.
type scanner interface {
	// separated measures a run of leading lines of which none is bare. That is all the lines if none of them is.
	separated(lines []byte, separator byte) (size, count int)
	// complete appends the lines, with a separator at the end of each bare one. The capacity of out is at least
	// twice their size plus slack.
	complete(out, lines []byte, separator byte) []byte
}

const (
	// shortLine is the mean length below which scanning by words beats a search for each line.
	shortLine = 48
	// slack is how far past its output a scanner may write.
	slack = 2 * stride
)

func scannerFor(lines []byte) scanner {
	if sample := lines[:min(len(lines), 4096)]; countLines(sample)*shortLine > len(sample) {
		return byWords{}
	}
	return byLines{}
}

// byLines uses the vector search of the bytes package.
type byLines struct{}

func (byLines) separated(lines []byte, separator byte) (size, count int) {
	// Keys often have one length, so it pays to look first where the last line had its separator.
	for at := 0; size < len(lines); count++ {
		line := lines[size:]
		line = line[:bytes.IndexByte(line, '\n')+1]
		if at >= len(line) || line[at] != separator {
			if at = bytes.IndexByte(line, separator); at < 0 {
				break
			}
		}
		size += len(line)
	}
	return size, count
}

func (byLines) complete(out, lines []byte, separator byte) []byte {
	for len(lines) > 0 {
		// Every line before the next separator's is bare.
		bare := bytes.IndexByte(lines, separator)
		if bare < 0 {
			bare = len(lines)
		}
		for len(lines) > 0 && bare >= 0 {
			end := bytes.IndexByte(lines, '\n')
			if out = append(out, lines[:end]...); end < bare {
				out = append(out, separator)
			}
			out, lines, bare = append(out, '\n'), lines[end+1:], bare-end-1
		}
	}
	return out
}

// byWords takes eight bytes at a time, with no branch for a line.
type byWords struct{}

const (
	stride = 64
	ones   = 0x0101010101010101
	low7   = 0x7f * ones
)

// bareEnds marks, with their top bits, the line feeds in a word that end bare lines. Separators has the separator in
// each byte. Carry is 1, going in and coming out, if the unfinished line has a separator.
//
// Take a word of ones with a hole at each line feed, and add a bit at each separator. The carry from a separator
// runs up to the next hole and fills it, so the holes that remain end the bare lines.
func bareEnds(word, separators, carry uint64) (ends, carryOut uint64) {
	low, rest := word&low7, word|low7
	holes := ((low ^ '\n'*ones) + low7) | rest
	found := ^(((low ^ separators) + low7) | rest)
	sum, carryOut := bits.Add64(holes, found, carry)
	return ^(sum | holes), carryOut
}

func (byWords) separated(lines []byte, separator byte) (size, count int) {
	separators := uint64(separator) * ones
	var carry, a, b, c, d uint64
	rest := lines
	for ; len(rest) >= 32; rest = rest[32:] {
		a, carry = bareEnds(binary.LittleEndian.Uint64(rest), separators, carry)
		b, carry = bareEnds(binary.LittleEndian.Uint64(rest[8:]), separators, carry)
		c, carry = bareEnds(binary.LittleEndian.Uint64(rest[16:]), separators, carry)
		d, carry = bareEnds(binary.LittleEndian.Uint64(rest[24:]), separators, carry)
		if a|b|c|d != 0 {
			break
		}
	}
	size = bytes.LastIndexByte(lines[:len(lines)-len(rest)], '\n') + 1
	tail, count := byLines{}.separated(lines[size:], separator)
	return size + tail, countLines(lines[:size]) + count
}

func (byWords) complete(out, lines []byte, separator byte) []byte {
	separators := uint64(separator) * ones
	n, out := len(out), out[:cap(out)]
	var carry uint64
	at := 0
	for ; at+2*stride <= len(lines); at += stride {
		block := (*[2 * stride]byte)(lines[at:])
		var mask, ends uint64
		for i := 0; i < stride; i += 8 {
			ends, carry = bareEnds(binary.LittleEndian.Uint64(block[i:]), separators, carry)
			// The product gathers the eight top bits into the top byte.
			mask = mask>>8 | ends*0x0002040810204081&(0xff<<56)
		}
		// Copies of a fixed size are a few instructions, and the excess is overwritten.
		from := 0
		for ; mask != 0; mask &= mask - 1 {
			end := bits.TrailingZeros64(mask)
			*(*[stride]byte)(out[n:]) = *(*[stride]byte)(block[from&(stride-1):])
			n += end - from
			out[n] = separator
			n, from = n+1, end
		}
		*(*[stride]byte)(out[n:]) = *(*[stride]byte)(block[from&(stride-1):])
		n += stride - from
	}
	// Take back the unfinished line, which was copied unchanged.
	start := bytes.LastIndexByte(lines[:at], '\n') + 1
	return byLines{}.complete(out[:n-(at-start)], lines[start:], separator)
}
