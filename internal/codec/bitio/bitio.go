// Package bitio reads a stream as bits, with no check for each read: past its end a stream gives zeros, and Check
// reports that afterwards.
package bitio

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	// WindowSize is the most input that is held.
	WindowSize = 64 << 10
	// Reach is how many bytes may be looked at after a Fill.
	Reach = 256
)

// Reader is a window on a stream. A decoder's inner loop may read Window and move At by itself.
type Reader struct {
	Window [WindowSize + 2*Reach]byte
	// At is the next bit in Window.
	At uint

	source io.Reader
	base   int64 // where the window starts in the file, in bytes
	size   int   // bytes in the window
	err    error // why the source gives no more
}

// Reset starts on a source whose first byte lies at offset in its file.
func (r *Reader) Reset(source io.Reader, offset int64) {
	r.source, r.base, r.At, r.size, r.err = source, offset, 0, 0, nil
}

// Position counts bits from the start of the file.
func (r *Reader) Position() int64 { return r.base*8 + int64(r.At) }

// Left is the number of bits in hand. After a Fill it is short of Reach bytes only at the end of the source.
func (r *Reader) Left() int { return r.size*8 - int(r.At) }

// Fill makes the next Reach bytes readable.
func (r *Reader) Fill() {
	if r.Left() < Reach*8 {
		r.slide()
	}
}

func (r *Reader) slide() {
	if r.err != nil {
		r.At = min(r.At, uint(r.size)*8+1)
		return
	}
	used := int(r.At / 8)
	r.size = copy(r.Window[:], r.Window[used:r.size])
	r.base += int64(used)
	r.At %= 8
	n, err := io.ReadAtLeast(r.source, r.Window[r.size:WindowSize], Reach+1)
	r.size += n
	if r.err = err; err != nil {
		clear(r.Window[r.size:][:2*Reach])
	}
}

// Align moves on to the start of a byte.
func (r *Reader) Align() { r.At += -r.At % 8 }

// PeekHigh returns at least 57 bits at the top of a word, taking each byte's high bit first.
func (r *Reader) PeekHigh() uint64 {
	return binary.BigEndian.Uint64(r.Window[r.At/8:]) << (r.At % 8)
}

// ReadHigh fills and takes n bits, in the order of PeekHigh.
func (r *Reader) ReadHigh(n uint) uint64 {
	r.Fill()
	bits := r.PeekHigh() >> (64 - n)
	r.At += n
	return bits
}

// Failure is the source's error, unless that is only its end.
func (r *Reader) Failure() error {
	if errors.Is(r.err, io.EOF) || errors.Is(r.err, io.ErrUnexpectedEOF) {
		return nil
	}
	return r.err
}

// Check returns the source's failure, or io.ErrUnexpectedEOF if more was read than it had, or else verdict.
func (r *Reader) Check(verdict error) error {
	if err := r.Failure(); err != nil {
		return err
	}
	if r.Left() < 0 {
		return io.ErrUnexpectedEOF
	}
	return verdict
}
