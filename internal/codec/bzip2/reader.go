// Package bzip2 reads bzip2 data from any block on, and writes it a block at a time. No Go library starts
// within a file, and the standard one cannot write.
//
// A file is one or more streams. Only a stream starts on a byte:
//
//	stream = "BZh" digit | block ... | end marker (48 bits) | checksum of the checksums (32) | padding (0 to 7)
//	block  = block marker (48 bits) | checksum (32) | randomised (1) | origin (24) | code tables | symbols
//
// A block belongs to the split that holds the first bit of its marker. Since a marker's bits may also occur by
// chance, a split starts at the first marker whose block has the right checksum. That cannot hide a damaged block:
// each split checks the block after its own last one, so the checks form a chain from the head of the file.
package bzip2

import (
	"errors"
	"io"
	"math"
	"math/bits"

	"kozo/internal/codec/bitio"
)

const (
	blockMarker = 0x314159265359
	endMarker   = 0x177245385090
	markerBits  = 48
	headerSize  = 4
	signature   = 'B'<<16 | 'Z'<<8 | 'h'
)

var (
	errHeader         = errors.New("invalid header")
	errMarker         = errors.New("a block marker is missing")
	errStreamChecksum = errors.New("a stream has the wrong checksum")
)

// Reader decompresses a file or a split of one. It is some 6 MB large, and can be used again.
type Reader struct {
	in    bitio.Reader
	block block
	// A block whose marker lies at or after end is not read until Continue.
	end, blockStart int64
	inStream        bool
	// checksum covers the stream's blocks so far, if whole says that none was missed.
	checksum uint32
	whole    bool
	err      error
}

// Reset starts on a whole file.
func (r *Reader) Reset(source io.Reader) {
	r.in.Reset(source, 0)
	r.block.runs = runs{}
	r.end, r.blockStart, r.inStream, r.err = math.MaxInt64, 0, false, nil
}

// ResetSplit starts on the blocks that belong to the bytes of a file from start to end.
func (r *Reader) ResetSplit(file io.ReaderAt, start, end int64) {
	r.Reset(io.NewSectionReader(file, 0, math.MaxInt64))
	// The first block goes with the header, however short the first split is.
	r.end = max(end, headerSize+1)
	if start > 0 {
		r.err = r.findBlock(file, max(start, headerSize+1)*8)
	}
}

// Continue lets Read go on from the end of a split to the end of its file. A split with no block of its own
// has nothing after it either.
func (r *Reader) Continue() { r.end = math.MaxInt64 }

// Read gives only bytes whose checksum was right. It reports a truncated file as io.ErrUnexpectedEOF.
func (r *Reader) Read(p []byte) (int, error) {
	for r.err == nil && r.block.done() {
		r.err = r.advance()
	}
	if r.err != nil {
		return 0, r.err
	}
	if r.blockStart >= r.end {
		return 0, io.EOF
	}
	return r.block.expand(p), nil
}

// findBlock decodes the split's first block, which starts at or after the bit from.
func (r *Reader) findBlock(file io.ReaderAt, from int64) error {
	for {
		r.in.Reset(io.NewSectionReader(file, from/8, math.MaxInt64-from/8), from/8)
		r.in.ReadHigh(uint(from % 8))
		if !r.skipToMarker() {
			return r.in.Check(io.EOF)
		}
		from = r.in.Position() + 1
		r.inStream, r.whole = true, false
		if err := r.advance(); err == nil || r.in.Failure() != nil {
			return err
		}
	}
}

func (r *Reader) skipToMarker() bool {
	for r.in.Fill(); r.in.Left() >= markerBits && r.in.Position()/8 < r.end; r.in.Fill() {
		if distance, found := r.find(blockMarker); found {
			r.in.At += distance
			return r.in.Position()/8 < r.end
		}
		r.in.At += 8
	}
	return false
}

// advance reads a stream's header, a block, or a stream's end.
func (r *Reader) advance() error {
	if !r.inStream {
		return r.openStream()
	}
	r.blockStart = r.in.Position() / 8
	switch r.in.ReadHigh(markerBits) {
	case blockMarker:
		err := r.block.decode(&r.in)
		r.checksum = combine(r.checksum, r.block.checksum)
		return err
	case endMarker:
		if stored := uint32(r.in.ReadHigh(32)); r.whole && stored != r.checksum {
			return r.in.Check(errStreamChecksum)
		}
		r.in.Align()
		r.inStream = false
		return r.in.Check(nil)
	}
	return r.in.Check(errMarker)
}

// openStream reads the next header. Like Hadoop it passes over padding after a stream, but never over a block.
func (r *Reader) openStream() error {
	for r.in.Fill(); r.in.Left() > 0; r.in.Fill() {
		if known := min(r.in.Left(), 24); r.in.PeekHigh()>>(64-known) == signature>>(24-known) {
			r.in.At += headerSize * 8
			r.inStream, r.whole, r.checksum = true, true, 0
			return r.in.Check(nil)
		}
		_, block := r.find(blockMarker)
		_, end := r.find(endMarker)
		if block || end || r.in.Position() == 0 {
			return r.in.Check(errHeader)
		}
		r.in.At += 8
	}
	return r.in.Check(io.EOF)
}

func combine(stream, block uint32) uint32 { return bits.RotateLeft32(stream, 1) ^ block }

// find looks for a marker at each of the next eight bits, and returns how far away it is.
func (r *Reader) find(marker uint64) (distance uint, found bool) {
	word := r.in.PeekHigh()
	for distance = range 8 {
		if word<<distance>>(64-markerBits) == marker {
			return distance, true
		}
	}
	return 0, false
}
