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

// The bytes taken in one step, when rewriting and when only checking.
const (
	stride      = 64
	checkStride = 512
)

// pattern holds words that have the same byte throughout. As constants they would be loaded again at each use.
type pattern struct{ low7, lineFeeds, separators uint64 }

func patternFor(separator byte) pattern {
	const ones = 0x0101010101010101
	return pattern{low7: 0x7f * ones, lineFeeds: '\n' * ones, separators: uint64(separator) * ones}
}

// holes returns two words of ones: one lacks the top bit of each byte that is a line feed in word, and the other of
// each that is a separator.
//
// Subtract the second from the first, over all words in order. A separator yields a carry that runs up to the next
// line feed's hole and fills it, so the holes that remain end the bare lines. Between words, a borrow of 1 says that
// the unfinished line has no separator yet.
func (p pattern) holes(word uint64) (lineEnds, keyEnds uint64) {
	low, rest := word&p.low7, word|p.low7
	return ((low ^ p.lineFeeds) + p.low7) | rest, ((low ^ p.separators) + p.low7) | rest
}

// anyBare reports whether a bare line ends in data. Inlined, it and bareEnds would lose their registers.
//
//go:noinline
func (p pattern) anyBare(data *[checkStride]byte, borrow uint64) (found bool, borrowOut uint64) {
	filled := ^uint64(0)
	for i := 0; i <= checkStride-16; i += 16 {
		a, x := p.holes(binary.LittleEndian.Uint64(data[i:]))
		b, y := p.holes(binary.LittleEndian.Uint64(data[i+8:]))
		x, borrow = bits.Sub64(a, x, borrow)
		y, borrow = bits.Sub64(b, y, borrow)
		filled &= (a | x) & (b | y)
	}
	return ^filled != 0, borrow
}

// bareEnds has a bit for each byte of data, which is set where a bare line ends.
//
//go:noinline
func (p pattern) bareEnds(data *[stride]byte, borrow uint64) (mask, borrowOut uint64) {
	for i := 0; i <= stride-16; i += 16 {
		a, x := p.holes(binary.LittleEndian.Uint64(data[i:]))
		b, y := p.holes(binary.LittleEndian.Uint64(data[i+8:]))
		x, borrow = bits.Sub64(a, x, borrow)
		y, borrow = bits.Sub64(b, y, borrow)
		// The product gathers the eight top bits into the top byte.
		const gather = 0x0002040810204081
		mask = mask>>16 | ^(a|x)*gather>>56<<48 | ^(b|y)*gather>>56<<56
	}
	return mask, borrow
}

func (byWords) separated(lines []byte, separator byte) (size, count int) {
	p, at := patternFor(separator), 0
	for borrow := uint64(1); at+checkStride <= len(lines); at += checkStride {
		var bare bool
		if bare, borrow = p.anyBare((*[checkStride]byte)(lines[at:]), borrow); bare {
			break
		}
	}
	size = bytes.LastIndexByte(lines[:at], '\n') + 1
	tail, count := byLines{}.separated(lines[size:], separator)
	return size + tail, countLines(lines[:size]) + count
}

func (byWords) complete(out, lines []byte, separator byte) []byte {
	p, borrow := patternFor(separator), uint64(1)
	n, out := len(out), out[:cap(out)]
	at := 0
	for ; at+2*stride <= len(lines); at += stride {
		block := (*[2 * stride]byte)(lines[at:])
		var mask uint64
		mask, borrow = p.bareEnds((*[stride]byte)(block[:]), borrow)
		from := 0
		for ; mask != 0; mask &= mask - 1 {
			end := bits.TrailingZeros64(mask)
			copyAtLeast((*[stride]byte)(out[n:]), (*[stride]byte)(block[from&(stride-1):]), end-from)
			n += end - from
			out[n] = separator
			n, from = n+1, end
		}
		copyAtLeast((*[stride]byte)(out[n:]), (*[stride]byte)(block[from&(stride-1):]), stride-from)
		n += stride - from
	}
	// Take back the unfinished line, which was copied unchanged.
	start := bytes.LastIndexByte(lines[:at], '\n') + 1
	return byLines{}.complete(out[:n-(at-start)], lines[start:], separator)
}

// copyAtLeast copies 16 bytes at a time, which takes two instructions where a larger or varying size takes a call.
func copyAtLeast(to, from *[stride]byte, n int) {
	*(*[16]byte)(to[:]) = [16]byte(from[:])
	if n > 16 {
		*(*[16]byte)(to[16:]) = [16]byte(from[16:])
		*(*[16]byte)(to[32:]) = [16]byte(from[32:])
		*(*[16]byte)(to[48:]) = [16]byte(from[48:])
	}
}
