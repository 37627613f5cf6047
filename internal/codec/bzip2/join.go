package bzip2

import "encoding/binary"

// Header starts a stream of blocks of any size.
const Header = "BZh9"

// Joiner makes one stream from the blocks of many, since some readers stop silently at the end of a file's first
// stream. The zero value is ready to follow Header.
type Joiner struct {
	checksum uint32
	pending  uint64 // its low count bits do not fill a byte yet
	count    uint
}

// AppendBlock appends the block of a valid stream that has exactly one.
func (j *Joiner) AppendBlock(out, stream []byte) []byte {
	j.checksum = combine(j.checksum, binary.BigEndian.Uint32(stream[headerSize+markerBits/8:]))
	// The last 80 bits and the padding are the stream's end, so the block's last bits are in the byte before.
	tail := len(stream) - 11
	word := binary.BigEndian.Uint64(stream[tail:])
	used := uint(8)
	for used > 1 && word<<used>>(64-markerBits) != endMarker {
		used--
	}
	for _, b := range stream[headerSize:tail] {
		out = j.append(out, uint64(b), 8)
	}
	return j.append(out, word>>(64-used), used)
}

// AppendEnd ends the stream.
func (j *Joiner) AppendEnd(out []byte) []byte {
	out = j.append(out, endMarker, markerBits)
	out = j.append(out, uint64(j.checksum), 32)
	return j.append(out, 0, -j.count%8)
}

func (j *Joiner) append(out []byte, bits uint64, n uint) []byte {
	j.pending = j.pending<<n | bits
	for j.count += n; j.count >= 8; j.count -= 8 {
		out = append(out, byte(j.pending>>(j.count-8)))
	}
	return out
}
