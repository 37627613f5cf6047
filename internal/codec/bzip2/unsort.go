package bzip2

// The text of a block lies along a chain of links, each of which misses the cache. So stretches of the chain are
// first followed side by side, from every spacing-th link up to the next such, and then put in order.
const (
	lanes   = 12
	spacing = 512
)

// stretch is a part of the text, which lies in walked, and the link that comes after it.
type stretch struct{ from, to, next uint32 }

// unsorter inverts the Burrows-Wheeler transform.
type unsorter struct {
	counts [256]uint32
	// links holds a byte of the sorted block in its low bits, and above them the index of the next.
	links        [maxBlockSize]uint32
	walked, text [maxBlockSize]byte
	stretches    [maxBlockSize/spacing + 1]stretch
}

// unsort returns the text of so many bytes in links, of which counts has the tally.
func (u *unsorter) unsort(size, origin int) []byte {
	links, text := u.links[:size], u.text[:size]
	var total uint32
	for value, count := range u.counts {
		u.counts[value] = total
		total += count
	}
	for i := range links {
		place := &u.counts[byte(links[i])]
		links[*place] |= uint32(i) << 8
		*place++
	}
	stretches := u.stretches[:(size+spacing-1)/spacing]
	clear(stretches)
	if len(stretches) > lanes {
		u.walk(links, stretches)
	}
	for n, at := 0, links[origin]>>8; n < len(text); {
		if s := &stretches[at/spacing]; at%spacing == 0 && s.to > 0 {
			n, at = n+copy(text[n:], u.walked[s.from:s.to]), s.next
		} else {
			text[n] = byte(links[at])
			n, at = n+1, links[at]>>8
		}
	}
	return text
}

// walk records stretches until none is left to begin. No link is followed twice, so each lane's share of walked
// is enough. The stretches that it leaves unfinished stay unrecorded.
func (u *unsorter) walk(links []uint32, stretches []stretch) {
	const share = maxBlockSize / lanes
	var at, current [lanes]uint32
	for lane := range uint32(lanes) {
		at[lane], current[lane], stretches[lane].from = lane*spacing, lane, lane*share
	}
	for step, begun := uint32(0), uint32(lanes); ; step++ {
		for lane := range uint32(lanes) {
			link, place := links[at[lane]], lane*share+step
			u.walked[place], at[lane] = byte(link), link>>8
			if link>>8%spacing != 0 {
				continue
			}
			s := &stretches[current[lane]]
			if s.to, s.next = place+1, link>>8; int(begun) == len(stretches) {
				return
			}
			at[lane], current[lane], stretches[begun].from = begun*spacing, begun, place+1
			begun++
		}
	}
}
