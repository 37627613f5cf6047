package codec

import (
	"bytes"
	"encoding/binary"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/flate"
)

// deflateFormat writes one member. Each piece may refer back into the one before, and ends on a byte.
type deflateFormat struct {
	header []byte
	sum    hash.Hash32
	// trailer appends the end of a member with this checksum and size.
	trailer func(out []byte, sum, size uint32) []byte
	size    uint32
}

func newDeflateEncoder(format *deflateFormat) encoder {
	return &pipeline{format: format, size: 256 << 10, history: 32 << 10}
}

func newGzipEncoder() encoder {
	return newDeflateEncoder(&deflateFormat{
		header: []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"),
		sum:    crc32.NewIEEE(),
		trailer: func(out []byte, sum, size uint32) []byte {
			return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(out, sum), size)
		},
	})
}

func newZlibEncoder() encoder {
	return newDeflateEncoder(&deflateFormat{
		header:  []byte("\x78\x9c"),
		sum:     adler32.New(),
		trailer: func(out []byte, sum, _ uint32) []byte { return binary.BigEndian.AppendUint32(out, sum) },
	})
}

type deflater struct {
	*flate.Writer
	out bytes.Buffer
}

// Below shortStream bytes, shortLevel compresses as well as the default, and faster. Lower levels mostly give up.
const shortStream, shortLevel = 1 << 10, 3

// tinyStream is the size below which the library seeks no matches. It would still try a Huffman code, which takes
// most of the time of a SequenceFile with compressed records, and whose table is about as long as the data.
const tinyStream = 128

func (*deflateFormat) compress(p *piece, with *compressors) (err error) {
	if size := byte(len(p.input)); len(p.input) < tinyStream {
		p.output = append(append(p.output[:0], 1, size, 0, ^size, 0xff), p.input...) // a last block, stored
		return nil
	}
	state, level := &with.deflate, flate.DefaultCompression
	if len(p.input) < shortStream {
		state, level = &with.shortDeflate, shortLevel
	}
	d := made(state)
	if d.Writer == nil {
		d.Writer = must(flate.NewWriter(nil, level))
	}
	d.out = *bytes.NewBuffer(p.output[:0])
	d.ResetDict(&d.out, p.input[:p.history])
	if _, err = d.Write(p.data()); err != nil {
		return err
	}
	if p.last {
		err = d.Close()
	} else {
		err = d.Flush()
	}
	p.output = d.out.Bytes()
	return err
}

func (f *deflateFormat) join(p *piece, first bool) []byte {
	if first {
		f.sum.Reset()
		f.size = 0
		p.output = slices.Insert(p.output, 0, f.header...)
	}
	_, _ = f.sum.Write(p.data()) // A hash cannot fail.
	f.size += uint32(len(p.data()))
	if p.last {
		p.output = f.trailer(p.output, f.sum.Sum32(), f.size)
	}
	return p.output
}
