package bzip2

import "slices"

// Suffixes are sorted in linear time by induction (Nong, Zhang and Chan's SA-IS). The standard library's
// index/suffixarray does the same, but does not give its order out.
//
// A suffix falls if it is larger than the one after it, and otherwise rises; the last one falls. A valley is a rising
// suffix after a falling one. The order of all suffixes follows from that of the valleys, in two passes. The same
// passes also sort the stretches from each valley to the next, and if some of those are equal, their ranks make
// a text of at most half the length, whose suffixes are in the order of the valleys.

type letter interface{ byte | int32 }

// workspace is a stack of scratch slices. Three times the length of the text is room enough.
type workspace []int32

// take returns n zeros.
func (w *workspace) take(n int) []int32 {
	*w = append(*w, make([]int32, n)...)
	return (*w)[len(*w)-n:]
}

// sortSuffixes sets order, which is as long as text, to the starts of its suffixes from the least to the greatest.
func sortSuffixes[L letter](text []L, letters int, order []int32, work workspace) {
	if clear(order); len(text) < 2 {
		return
	}
	b := buckets{work.take(letters), work.take(letters)}
	for _, c := range text {
		b.sizes[c]++
	}
	found := findValleys(text, order)
	valleys := work.take(len(found))
	copy(valleys, found)

	clear(order)
	ends := b.ends()
	for _, at := range valleys {
		ends[text[at]]--
		order[ends[text[at]]] = at
	}
	induce(text, order, b, false)
	n := 0
	for _, at := range order {
		order[n] = at
		n += bit(at > 0)
	}

	sorted, rest := order[:n], order[n:]
	if ranks := rankStretches(text, valleys, sorted, rest); ranks < n {
		for i, at := range valleys {
			rest[i] = rest[at/2]
		}
		sortSuffixes(rest[:n], ranks, sorted, work)
		for i, valley := range sorted {
			sorted[i] = valleys[valley]
		}
	}

	clear(rest)
	ends = b.ends()
	for i, at := range slices.Backward(sorted) {
		ends[text[at]]--
		order[i] = 0
		order[ends[text[at]]] = at
	}
	induce(text, order, b, true)
}

// findValleys returns them from left to right, at the end of room.
func findValleys[L letter](text []L, room []int32) []int32 {
	free, rises := len(room)-1, 0
	for at := len(text) - 1; at > 0; at-- {
		before := bit(int(text[at-1]) < int(text[at])+rises)
		room[free] = int32(at)
		free, rises = free-rises&^before, before
	}
	return room[free+1:]
}

// rankStretches sets ranks[at/2] for the valley at each place, and returns how many ranks there are.
func rankStretches[L letter](text []L, valleys, sorted, ranks []int32) int {
	// The lengths come first. The last stretch equals no other, and gets none.
	for i, at := range valleys {
		if ranks[at/2] = 0; i+1 < len(valleys) {
			ranks[at/2] = valleys[i+1] + 1 - at
		}
	}
	count := 0
	var previous []L
	for _, at := range sorted {
		current := text[at : at+ranks[at/2]]
		count += bit(len(current) == 0 || !slices.Equal(current, previous))
		ranks[at/2], previous = int32(count-1), current
	}
	return count
}

// induce fills in the falling suffixes from the valleys, which lie at the ends of their buckets, and then the rising
// ones from those. Unless all are wanted, it leaves only the valleys, and zeros. Meanwhile, a suffix is negative if
// the one before it in the text rises.
func induce[L letter](text []L, order []int32, b buckets, all bool) {
	kept := -int32(bit(all))
	starts := b.starts()
	last := int32(len(text) - 1)
	order[starts[text[last]]] = negateIf(last, text[last-1] < text[last])
	starts[text[last]]++
	for i := range order {
		if at := order[i] - 1; at >= 0 {
			order[i] &= kept
			c := text[at]
			order[starts[c]] = negateIf(at, text[max(at-1, 0)] < c)
			starts[c]++
		}
	}
	ends := b.ends()
	for i := len(order) - 1; i >= 0; i-- {
		if at := ^order[i]; at >= 0 {
			order[i] = (at + 1) & kept
			c := text[at]
			ends[c]--
			order[ends[c]] = negateIf(at, text[max(at-1, 0)] <= c)
		}
	}
}

// buckets are the places of the suffixes that start with each letter.
type buckets struct{ sizes, edges []int32 }

func (b buckets) starts() []int32 {
	total := int32(0)
	for c, size := range b.sizes {
		b.edges[c], total = total, total+size
	}
	return b.edges
}

func (b buckets) ends() []int32 {
	total := int32(0)
	for c, size := range b.sizes {
		total += size
		b.edges[c] = total
	}
	return b.edges
}

// bit and negateIf compile without a branch, which here would be mispredicted half the time.
func bit(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func negateIf(n int32, condition bool) int32 {
	sign := -int32(bit(condition))
	return n ^ sign - sign
}
