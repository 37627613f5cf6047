package bzip2

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	windowSize = 64 << 10
	// reach is how many bytes may be looked at after a fill: a group of the longest codes, and a word.
	reach = groupSize*maxCodeLength/8 + 16
)

// bitReader reads bits, high bit first. Past the end of its source it gives zeros, and check reports that.
type bitReader struct {
	source io.Reader
	window [windowSize + 2*reach]byte
	base   int64 // where the window starts in the file, in bytes
	at     uint  // the next bit in the window
	size   int   // bytes in the window
	err    error // why the source gives no more
}

// reset starts on a source whose first byte lies at offset in its file.
func (b *bitReader) reset(source io.Reader, offset int64) {
	b.source, b.base, b.at, b.size, b.err = source, offset, 0, 0, nil
}

// position counts bits from the start of the file.
func (b *bitReader) position() int64 { return b.base*8 + int64(b.at) }

// left is the number of bits in hand. After a fill it is small only at the end of the source.
func (b *bitReader) left() int { return b.size*8 - int(b.at) }

// fill makes the next reach bytes readable.
func (b *bitReader) fill() {
	if b.left() < reach*8 {
		b.slide()
	}
}

func (b *bitReader) slide() {
	if b.err != nil {
		b.at = min(b.at, uint(b.size)*8+1)
		return
	}
	used := int(b.at / 8)
	b.size = copy(b.window[:], b.window[used:b.size])
	b.base += int64(used)
	b.at %= 8
	n, err := io.ReadAtLeast(b.source, b.window[b.size:windowSize], reach+1)
	b.size += n
	if b.err = err; err != nil {
		clear(b.window[b.size:][:2*reach])
	}
}

// peek returns at least 57 bits, at the top of a word.
func (b *bitReader) peek() uint64 {
	return binary.BigEndian.Uint64(b.window[b.at/8:]) << (b.at % 8)
}

func (b *bitReader) read(n uint) uint64 {
	b.fill()
	bits := b.peek() >> (64 - n)
	b.at += n
	return bits
}

// failure is the source's error, unless that is only its end.
func (b *bitReader) failure() error {
	if errors.Is(b.err, io.EOF) || errors.Is(b.err, io.ErrUnexpectedEOF) {
		return nil
	}
	return b.err
}

// check returns the source's failure, or io.ErrUnexpectedEOF if more was read than it had, or else verdict.
func (b *bitReader) check(verdict error) error {
	if err := b.failure(); err != nil {
		return err
	}
	if b.left() < 0 {
		return io.ErrUnexpectedEOF
	}
	return verdict
}

// find looks for a marker at each of the next eight bits, and returns how far away it is.
func (b *bitReader) find(marker uint64) (distance uint, found bool) {
	word := b.peek()
	for distance = range 8 {
		if word<<distance>>(64-markerBits) == marker {
			return distance, true
		}
	}
	return 0, false
}
