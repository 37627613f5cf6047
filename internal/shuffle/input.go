package shuffle

import "encoding/binary"

// fetchFrames is how many frames of a run in place are brought into the cache together.
const fetchFrames = 32

// input is a run and the merge's place in it.
type input struct {
	data   []byte // the current block, or all the frames of a run in place
	at     int    // where the current frame starts in data
	layout layout
	// refs, of a run in place, are the frames still to come, of which fetched are in the cache.
	refs    []Ref
	fetched int
	run     Run // the blocks still to come
	buf     []byte
}

func (in *input) sortKey() []byte {
	return in.data[in.at+in.layout.sortKey : in.at+in.layout.sortKeyEnd()]
}

// advance moves an input to its next frame and returns that frame's code.
func (m *Merger) advance(in *input) uint64 {
	var column uint32
	if in.refs != nil {
		if in.fetched == 0 && !m.fetch(in) {
			return exhausted
		}
		in.at, column = int(in.refs[0].at), in.refs[0].column
		in.refs = in.refs[1:]
		in.fetched--
	} else if in.at += in.layout.end; in.at >= len(in.data) && !m.loadBlock(in) {
		return exhausted
	}
	frame := in.data[in.at:]
	header := binary.LittleEndian.Uint64(frame)
	l := shortLayout(header)
	if header&longFlag != 0 {
		l = longLayout(frame)
	}
	in.layout = l
	// A frame in place has no column in its header, and no other frame has a ref.
	return code(frame[l.sortKey:l.sortKeyEnd()], int(column)|int(header>>columnShift))
}

func (m *Merger) fetch(in *input) bool {
	b := &in.run.blocks[0]
	reach := Reach(int(b.size), int(b.refs))
	in.fetched = min(len(in.refs), fetchFrames)
	var sum byte
	for _, ref := range in.refs[:in.fetched] {
		sum += Fetch(in.data, ref.at, reach)
	}
	m.sum = sum
	m.loaded.Add(int64(b.size) * int64(in.fetched) / int64(b.refs))
	return in.fetched > 0
}

func (m *Merger) loadBlock(in *input) bool {
	if len(in.run.blocks) == 0 || m.err != nil {
		return false
	}
	if in.data, m.err = in.run.shift(in.buf); m.err != nil {
		return false
	}
	in.at = 0
	m.loaded.Add(int64(len(in.data)))
	return true
}
