package inflate

import (
	"encoding/binary"
	"errors"

	"kozo/internal/codec/bitio"
)

const (
	historySize = 32 << 10
	outSize     = 256 << 10
	// overrun is how far one step of decoding may write: two literals, and a match rounded up to whole copies.
	overrun = 512
)

var (
	errBlock   = errors.New("a block has an invalid header")
	errTables  = errors.New("a block has invalid code tables")
	errSymbols = errors.New("a block has invalid data")
)

// blocks decodes a deflate stream.
type blocks struct {
	in bitio.Reader
	// out has size bytes of the stream, of which those before the latest are history for matches.
	out  [outSize + overrun]byte
	size uint

	// A block is under way if stored bytes are left or coded is set.
	stored      uint
	coded, last bool
	// fixed says that the tables hold the fixed codes.
	fixed               bool
	literals, distances table
}

func (b *blocks) begin() { b.size, b.stored, b.coded, b.last = 0, 0, false, false }

func (b *blocks) done() bool { return b.last && b.stored == 0 && !b.coded }

// decode returns more of the stream, perhaps none. The bytes are valid until the next call.
func (b *blocks) decode() ([]byte, error) {
	if b.size >= outSize {
		b.size = uint(copy(b.out[:], b.out[b.size-historySize:b.size]))
	}
	from := b.size
	var err error
	switch b.in.Fill(); {
	case b.coded:
		err = b.decodeSymbols()
	case b.stored > 0:
		n := uint(copy(b.out[b.size:outSize], b.in.Window[b.in.At/8:][:min(b.stored, uint(max(b.in.Left()/8, 1)))]))
		b.size, b.stored, b.in.At = b.size+n, b.stored-n, b.in.At+8*n
	default:
		err = b.readHeader()
	}
	if err = b.in.Check(err); err != nil {
		return nil, err
	}
	return b.out[from:b.size], nil
}

func (b *blocks) readHeader() error {
	b.last = b.in.ReadLow(1) == 1
	switch b.in.ReadLow(2) {
	case 0:
		b.in.Align()
		if b.stored = uint(b.in.ReadLow(16)); b.stored^uint(b.in.ReadLow(16)) != 0xffff {
			return errBlock
		}
	case 1:
		if !b.fixed {
			b.useFixedCodes()
		}
		b.coded, b.fixed = true, true
	case 2:
		if b.coded, b.fixed = true, false; !b.readCodes() {
			return errTables
		}
	default:
		return errBlock
	}
	return nil
}

func (b *blocks) useFixedCodes() {
	var lengths [maxSymbols + 32]uint8
	at := 0
	for _, run := range [...]struct{ count, length uint8 }{{144, 8}, {112, 9}, {24, 7}, {8, 8}, {32, 5}} {
		for range run.count {
			lengths[at] = run.length
			at++
		}
	}
	b.literals.build(lengths[:maxSymbols], literalOrLength)
	b.distances.build(lengths[maxSymbols:], distance)
}

// readCodes reads a block's two codes. Their lengths are themselves coded, with runs.
func (b *blocks) readCodes() bool {
	in, lengthCode := &b.in, &b.distances
	literals, distances := 257+int(in.ReadLow(5)), 1+int(in.ReadLow(5))
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var room [maxSymbols + 32]uint8
	for _, symbol := range order[:4+in.ReadLow(4)] {
		room[symbol] = uint8(in.ReadLow(3))
	}
	if literals > 286 || distances > 30 || !lengthCode.build(room[:len(order)], literalOrLength) {
		return false
	}
	lengths := room[:0]
	for len(lengths) < literals+distances {
		in.Fill()
		e := lengthCode.quick[in.PeekLow()&quickMask]
		in.At += e.size()
		length, count := uint8(e>>16), uint64(1)
		switch {
		case e&isLiteral == 0, length == 16 && len(lengths) == 0:
			return false
		case length == 16:
			length, count = lengths[len(lengths)-1], 3+in.ReadLow(2)
		case length == 17:
			length, count = 0, 3+in.ReadLow(3)
		case length == 18:
			length, count = 0, 11+in.ReadLow(7)
		}
		for range count {
			lengths = append(lengths, length)
		}
	}
	return len(lengths) == literals+distances &&
		b.literals.build(lengths[:literals], literalOrLength) && b.distances.build(lengths[literals:], distance)
}

// decodeSymbols runs until the block ends, out is full or the input in hand runs low. It is one function, without
// calls, so that its state stays in registers.
func (b *blocks) decodeSymbols() error {
	const margin = 32 // more than one step reads
	stop := b.in.At/8 + uint(max(b.in.Left()/8-margin, margin))
	// word holds count bits, which end where the byte at next begins.
	next, count, size := b.in.At/8+1, 8-b.in.At%8, b.size
	word := b.in.PeekLow()
	refill := func() {
		word |= binary.LittleEndian.Uint64(b.in.Window[next:next+8]) << (count & 63)
		next += (63 - count) / 8
		count |= 56
	}
	var e entry
	skip := func() { word, count = word>>e.size(), count-e.size() }
	literal := func() {
		skip()
		b.out[size] = byte(e >> 16)
		size++
	}
	for size < outSize && next < stop {
		refill()
		if e = b.literals.quick[word&quickMask]; e&isLiteral != 0 {
			literal()
			if e = b.literals.quick[word&quickMask]; e&isLiteral != 0 {
				literal()
				if e = b.literals.quick[word&quickMask]; e&isLiteral != 0 {
					literal()
					continue
				}
			}
			refill()
		}
		if e&(isLong|isEnd|isInvalid) != 0 {
			if e&isLong != 0 {
				e = b.literals.lookUpLong(word)
			}
			if e&isLiteral != 0 {
				literal()
				continue
			}
			if e&(isEnd|isInvalid) != 0 {
				skip()
				break
			}
		}
		length := e.value(word)
		skip()
		if e = b.distances.quick[word&quickMask]; e&isLong != 0 {
			e = b.distances.lookUpLong(word)
		}
		back := e.value(word)
		skip()
		if back > size || e&isInvalid != 0 {
			e = isInvalid
			break
		}
		from, end := size-back, size+length
		// Where a match overlaps itself a copy gets only back bytes right, but then its period counts double.
		for ; back < 16 && size < end; size, back = size+back, 2*back {
			*(*[16]byte)(b.out[size : size+16]) = [16]byte(b.out[from : from+16])
		}
		*(*[16]byte)(b.out[size : size+16]) = [16]byte(b.out[from : from+16])
		*(*[16]byte)(b.out[size+16 : size+32]) = [16]byte(b.out[from+16 : from+32])
		for size, from = size+32, from+32; size < end; size, from = size+16, from+16 {
			*(*[16]byte)(b.out[size : size+16]) = [16]byte(b.out[from : from+16])
		}
		size = end
	}
	b.in.At, b.size, b.coded = next*8-count, size, e&isEnd == 0
	if e&isInvalid != 0 {
		return errSymbols
	}
	return nil
}
