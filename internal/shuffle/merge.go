package shuffle

import (
	"encoding/binary"
	"sync/atomic"
)

// Merger reads runs of one partition as one. Records with equal sort keys come in the order of the runs.
type Merger struct {
	inputs []input
	// losers is a tournament tree: node i holds the code of the record that lost there, relative to the winner.
	// The inputs are its leaves, from len(inputs) on.
	losers []uint64
	winner uint64
	// current is the winning input, and nil before the first record.
	current *input
	err     error
	sum     byte // of what was fetched

	size   int64
	loaded atomic.Int64
}

// newMerger carves the buffers that it needs out of mem, as far as that goes.
func newMerger(runs []Run, mem []byte) *Merger {
	m := &Merger{inputs: make([]input, len(runs)), losers: make([]uint64, len(runs)), size: Size(runs)}
	for i, run := range runs {
		in := &m.inputs[i]
		if in.run = run; run.refs != nil {
			in.data, in.refs = run.frames, run.refs[run.blocks[0].at:][:run.blocks[0].refs]
		}
		if size := run.bufferSize(); size <= len(mem) {
			in.buf, mem = mem[:size], mem[size:]
		} else {
			in.buf = make([]byte, size)
		}
	}
	return m
}

// next moves to the next frame. When it returns false, err says whether that is the end.
func (m *Merger) next() bool {
	if m.current == nil {
		return m.start()
	}
	number := int(m.winner & inputMask)
	contender := m.advance(m.current) | uint64(number)
	if contender>>inputBits == 0 {
		m.winner = contender // the same key again, from the earliest run that has it
		return true
	}
	losers := m.losers
	for node := (number + len(losers)) >> 1; node > 0; node >>= 1 {
		other := losers[node]
		if (contender^other)>>inputBits == 0 {
			contender, other = m.breakTie(contender, other)
			losers[node] = other
			continue
		}
		losers[node] = max(contender, other)
		contender = min(contender, other)
	}
	return m.crown(contender)
}

func (m *Merger) crown(winner uint64) bool {
	m.winner, m.current = winner, &m.inputs[winner&inputMask]
	return winner < exhausted && m.err == nil
}

func (m *Merger) start() bool {
	return len(m.inputs) > 0 && m.crown(m.play(1))
}

// play holds the first tournament below a node and returns its winner.
func (m *Merger) play(node int) uint64 {
	if number := node - len(m.inputs); number >= 0 {
		// A run's share of a range starts with a frame whose code is relative to a key outside it.
		if in := &m.inputs[number]; m.advance(in) != exhausted {
			return code(in.sortKey(), 0) | uint64(number)
		}
		return exhausted | uint64(number)
	}
	a, b := m.play(2*node), m.play(2*node+1)
	winner, loser := min(a, b), max(a, b)
	if (a^b)>>inputBits == 0 {
		winner, loser = m.breakTie(a, b)
	}
	m.losers[node] = loser
	return winner
}

// breakTie compares the keys behind two equal codes, and gives the loser its code relative to the winner.
func (m *Merger) breakTie(a, b uint64) (winner, loser uint64) {
	winner, loser = min(a, b), max(a, b)
	if winner>>inputBits == 0 || winner >= exhausted {
		return winner, loser
	}
	winnerKey, loserKey := m.inputs[winner&inputMask].sortKey(), m.inputs[loser&inputMask].sortKey()
	column, sign := differ(winnerKey, loserKey, (sameKey-int(a>>columnShift))*columnBytes)
	if sign > 0 {
		winner, loser, loserKey = loser, winner, winnerKey
	}
	return winner, code(loserKey, column) | loser&inputMask
}

// copies is how many times the current frame's record occurs.
func (m *Merger) copies() int {
	return int(binary.LittleEndian.Uint64(m.current.data[m.current.at:])>>repeatShift&repeatMask) + 1
}
