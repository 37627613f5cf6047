package bzip2

import "encoding/binary"

// Header starts a stream of blocks of any size.
const Header = "BZh9"

// Joiner makes one stream of blocks that were compressed apart, since some readers stop silently at the end of a
// file's first stream. The zero value is ready to follow Header.
type Joiner struct {
	checksum uint32
	bits     bitWriter
}

// AppendBlock appends what an Encoder made.
func (j *Joiner) AppendBlock(out, block []byte) []byte {
	j.checksum = combine(j.checksum, binary.BigEndian.Uint32(block[markerBits/8:]))
	j.bits.out = out
	for ; len(block) >= 4+2; block = block[4:] {
		j.bits.write(uint64(binary.BigEndian.Uint32(block)), 32)
	}
	for ; len(block) > 2; block = block[1:] {
		j.bits.write(uint64(block[0]), 8)
	}
	padding := uint(block[1])
	j.bits.write(uint64(block[0]>>padding), 8-padding)
	return j.bits.out
}

// AppendEnd ends the stream.
func (j *Joiner) AppendEnd(out []byte) []byte {
	j.bits.out = out
	j.bits.write(endMarker>>32, 16)
	j.bits.write(endMarker&(1<<32-1), 32)
	j.bits.write(uint64(j.checksum), 32)
	j.bits.finish()
	return j.bits.out
}

// bitWriter appends bits to out, high ones first.
type bitWriter struct {
	out     []byte
	pending uint64 // its low count bits are not in out yet
	count   uint
}

// write takes n bits, at most 32.
func (w *bitWriter) write(bits uint64, n uint) {
	w.pending = w.pending<<(n&63) | bits
	if w.count += n; w.count >= 32 {
		w.count -= 32
		w.out = binary.BigEndian.AppendUint32(w.out, uint32(w.pending>>(w.count&63)))
	}
}

// finish pads the last byte, and returns with how many bits.
func (w *bitWriter) finish() (padding uint) {
	padding = -w.count % 8
	for w.write(0, padding); w.count > 0; w.count -= 8 {
		w.out = append(w.out, byte(w.pending>>(w.count-8)))
	}
	return padding
}
