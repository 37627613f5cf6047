package bzip2

import (
	"encoding/binary"
	"errors"

	"kozo/internal/codec/bitio"
)

const (
	maxBlockSize = 900_000
	groupSize    = 50
	maxCodes     = 6
)

var (
	errTables   = errors.New("a block has invalid code tables")
	errSymbols  = errors.New("a block has invalid data")
	errChecksum = errors.New("a block has the wrong checksum")
)

// block decodes one block at a time.
type block struct {
	checksum uint32
	runs     // the decoded block

	alphabet  []byte
	selectors []uint8
	codes     [maxCodes]code
	summer    summer
	unsorter
}

// decode reads a block from just after its marker. It succeeds only if the checksum is right.
func (b *block) decode(in *bitio.Reader) error {
	b.runs = runs{}
	b.checksum = uint32(in.ReadHigh(32))
	randomised := in.ReadHigh(1) == 1
	origin := int(in.ReadHigh(24))
	if !b.readSelectorsAndCodes(in) {
		return in.Check(errTables)
	}
	size := b.readSymbols(in)
	if origin >= size {
		return in.Check(errSymbols)
	}
	text := b.unsort(size, origin)
	if randomised {
		derandomise(text)
	}
	if b.summer.sum(runs{text: text}) != b.checksum {
		return in.Check(errChecksum)
	}
	b.runs = runs{text: text}
	return in.Check(nil)
}

func (b *block) readAlphabet(in *bitio.Reader) {
	b.alphabet = b.alphabet[:0]
	rows := in.ReadHigh(16)
	for row := range 16 {
		if rows<<row&0x8000 == 0 {
			continue
		}
		columns := in.ReadHigh(16)
		for column := range 16 {
			if columns<<column&0x8000 != 0 {
				b.alphabet = append(b.alphabet, byte(row*16+column))
			}
		}
	}
}

func (b *block) readSelectorsAndCodes(in *bitio.Reader) bool {
	b.readAlphabet(in)
	codes := int(in.ReadHigh(3))
	if len(b.alphabet) == 0 || codes < 2 || codes > maxCodes {
		return false
	}
	b.selectors = b.selectors[:0]
	recent := [maxCodes]uint8{0, 1, 2, 3, 4, 5}
	for range in.ReadHigh(15) {
		rank := 0
		for in.ReadHigh(1) == 1 {
			if rank++; rank == codes {
				return false
			}
		}
		selector := recent[rank]
		copy(recent[1:], recent[:rank])
		recent[0] = selector
		b.selectors = append(b.selectors, selector)
	}
	var room [maxSymbols]uint8
	lengths := room[:len(b.alphabet)+2]
	for i := range codes {
		if !readLengths(in, lengths) || !b.codes[i].build(lengths) {
			return false
		}
	}
	return true
}

// readLengths reads code lengths, each given as steps up or down from the one before.
func readLengths(in *bitio.Reader, lengths []uint8) bool {
	length := int(in.ReadHigh(5))
	for symbol := 0; symbol < len(lengths); {
		switch {
		case length < 1 || length > maxCodeLength:
			return false
		case in.ReadHigh(1) == 1:
			length += 1 - 2*int(in.ReadHigh(1))
		default:
			lengths[symbol] = uint8(length)
			symbol++
		}
	}
	return true
}

// readSymbols undoes the Huffman, zero-run and move-to-front stages. It returns the number of bytes that it left
// in links, or 0 if the data is invalid.
func (b *block) readSymbols(in *bitio.Reader) int {
	var recent [256]byte
	last := copy(recent[:], b.alphabet) + 1
	clear(b.counts[:])
	size, weight := 0, 1
	for _, selector := range b.selectors {
		in.Fill()
		code := &b.codes[selector]
		for range groupSize {
			word := in.PeekHigh()
			entry := code.quick[word>>(64-quickBits)]
			if entry == 0 {
				if entry = code.long(word); entry == 0 {
					return 0
				}
			}
			in.At += uint(entry & 31)
			symbol, count := int(entry>>5), 1
			switch {
			case symbol < 2: // a digit of the number of repeats
				count = weight << symbol
				weight *= 2
			case symbol == last:
				return size
			default:
				moveToFront(&recent, uint8(symbol-1))
				weight = 1
			}
			if size+count > maxBlockSize {
				return 0
			}
			b.counts[recent[0]] += uint32(count)
			for end := size + count; size < end; size++ {
				b.links[size] = uint32(recent[0])
			}
		}
	}
	return 0
}

func moveToFront(list *[256]byte, rank uint8) {
	value := list[rank]
	if rank >= 8 {
		copy(list[1:], list[:rank])
		list[0] = value
		return
	}
	head := binary.LittleEndian.Uint64(list[:])
	kept := ^uint64(0xff) << (8 * rank & 63)
	binary.LittleEndian.PutUint64(list[:], head&kept|head<<8&^kept|uint64(value))
}
