package bzip2

import (
	"bytes"
	"slices"
)

const (
	// longestCode keeps the cost of a group within costBits.
	longestCode = 17
	costBits    = 10
	// fittings is how often each group picks a code and each code is then fitted to its groups.
	fittings = 4
)

// tables are the Huffman codes of a block that is being written, and each group's choice among them.
type tables struct {
	lengths   [maxCodes][maxSymbols]uint8
	counts    [maxCodes][maxSymbols]uint32
	selectors []uint8
}

// write chooses codes for symbols of so many kinds, and writes both.
func (t *tables) write(w *bitWriter, symbols []uint16, kinds int) {
	codes := min(2+len(symbols)/600, maxCodes)
	t.guess(symbols, kinds, codes)
	for range fittings {
		t.choose(symbols, kinds, codes)
		for i := range codes {
			fitLengths(t.lengths[i][:kinds], t.counts[i][:kinds])
		}
	}
	w.write(uint64(codes), 3)
	w.write(uint64(len(t.selectors)), 15)
	recent := [256]byte{0, 1, 2, 3, 4, 5}
	for _, selector := range t.selectors {
		rank := bytes.IndexByte(recent[:], selector)
		moveToFront(&recent, uint8(rank))
		w.write(2<<rank-2, uint(rank+1))
	}
	var words [maxCodes][maxSymbols]uint32
	for i := range codes {
		writeLengths(w, t.lengths[i][:kinds])
		var c code
		c.build(t.lengths[i][:kinds])
		for symbol, length := range t.lengths[i][:kinds] {
			words[i][symbol] = c.first[length]
			c.first[length]++
		}
	}
	for i, selector := range t.selectors {
		word, length := &words[selector], &t.lengths[selector]
		for _, symbol := range symbols[i*groupSize : min((i+1)*groupSize, len(symbols))] {
			w.write(uint64(word[symbol]), uint(length[symbol]))
		}
	}
}

// guess makes each code cheap for one range of symbols, such that the ranges are about equally common.
func (t *tables) guess(symbols []uint16, kinds, codes int) {
	var counts [maxSymbols]int
	for _, symbol := range symbols {
		counts[symbol]++
	}
	next, left := 0, len(symbols)
	for i := range codes {
		for symbol := range kinds {
			t.lengths[i][symbol] = longestCode
		}
		for rest := left - left/(codes-i); left > rest; next++ {
			t.lengths[i][next], left = 0, left-counts[next]
		}
	}
}

// choose gives each group its cheapest code, and counts the symbols that each code gets.
func (t *tables) choose(symbols []uint16, kinds, codes int) {
	// One addition counts a symbol's cost under every code.
	var costs [maxSymbols]uint64
	for i := range codes {
		for symbol, length := range t.lengths[i][:kinds] {
			costs[symbol] |= uint64(length) << (i * costBits)
		}
	}
	clear(t.counts[:])
	t.selectors = t.selectors[:0]
	for group := range slices.Chunk(symbols, groupSize) {
		var total uint64
		for _, symbol := range group {
			total += costs[symbol]
		}
		best := ^uint64(0)
		for i := range uint64(codes) {
			best = min(best, total>>(i*costBits)%(1<<costBits)<<8|i)
		}
		t.selectors = append(t.selectors, uint8(best))
		counts := &t.counts[uint8(best)]
		for _, symbol := range group {
			counts[symbol]++
		}
	}
}

// fitLengths sets the lengths of a Huffman code, with the counts made more even until none is over longestCode.
func fitLengths(lengths []uint8, counts []uint32) {
	const symbolBits = 9
	n := len(counts)
	for shift := 0; ; shift++ {
		// The leaves, lightest first, are followed by the inner nodes, which are also made lightest first.
		var weights, parents, depths [2 * maxSymbols]uint32
		var leaves [maxSymbols]uint32
		for symbol, count := range counts {
			leaves[symbol] = max(count>>shift, 1)<<symbolBits | uint32(symbol)
		}
		slices.Sort(leaves[:n])
		for i, leaf := range leaves[:n] {
			weights[i] = leaf >> symbolBits
		}
		leaf, inner := 0, n
		for node := n; node < 2*n-1; node++ {
			for range 2 {
				lightest := &inner
				if leaf < n && (inner == node || weights[leaf] <= weights[inner]) {
					lightest = &leaf
				}
				weights[node] += weights[*lightest]
				parents[*lightest] = uint32(node)
				*lightest++
			}
		}
		for node := 2*n - 3; node >= 0; node-- {
			depths[node] = depths[parents[node]] + 1
		}
		if slices.Max(depths[:n]) <= longestCode {
			for i, leaf := range leaves[:n] {
				lengths[leaf%(1<<symbolBits)] = uint8(depths[i])
			}
			return
		}
	}
}

// writeLengths is the reverse of readLengths.
func writeLengths(w *bitWriter, lengths []uint8) {
	current := lengths[0]
	w.write(uint64(current), 5)
	for _, length := range lengths {
		for ; current < length; current++ {
			w.write(0b10, 2)
		}
		for ; current > length; current-- {
			w.write(0b11, 2)
		}
		w.write(0, 1)
	}
}
