package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

var errHeader = errors.New("invalid header")

// members decodes the members of a gzip or zlib file, one after another.
type members struct {
	in     *bufio.Reader
	member io.Reader
	// open starts on the member at the head of in. Its last argument is the previous member, if any.
	open func(in *bufio.Reader, used io.Reader) (io.Reader, error)
	// starts reports whether a byte can be a member's first.
	starts func(byte) bool
}

func newGzipDecoder() decoder {
	return &members{open: openGzip, starts: func(b byte) bool { return b == 0x1f }}
}

func newZlibDecoder() decoder {
	return &members{open: openZlib, starts: func(b byte) bool { return b&0x8f == 0x08 }}
}

func openGzip(in *bufio.Reader, used io.Reader) (io.Reader, error) {
	r, ok := used.(*gzip.Reader)
	if !ok {
		r = new(gzip.Reader)
	}
	err := r.Reset(in)
	r.Multistream(false)
	return r, err
}

func openZlib(in *bufio.Reader, used io.Reader) (io.Reader, error) {
	if r, ok := used.(zlib.Resetter); ok {
		return used, r.Reset(in, nil)
	}
	return zlib.NewReader(in)
}

func (m *members) reset(in *bufio.Reader) error {
	m.in = in
	return m.next(errHeader)
}

// next opens a member. It returns io.EOF if nothing is left, and stranger if what is left is no member.
func (m *members) next(stranger error) error {
	head, err := m.in.Peek(1)
	if err != nil {
		return err
	}
	if !m.starts(head[0]) {
		return stranger
	}
	if m.member, err = m.open(m.in, m.member); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (m *members) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if n, err = m.member.Read(p); errors.Is(err, io.EOF) {
			err = m.next(ErrTrailingBytes)
		}
	}
	return n, err
}

// deflateFormat writes one member. Each piece may refer back into the one before, and ends on a byte.
type deflateFormat struct {
	header string
	sum    hash.Hash32
	// trailer appends the end of a member with this checksum and size.
	trailer func(out []byte, sum, size uint32) []byte
	size    uint32
	joined  []byte
}

func newDeflateEncoder(format *deflateFormat) encoder {
	return &pipeline{format: format, size: 256 << 10, history: 32 << 10}
}

func newGzipEncoder() encoder {
	return newDeflateEncoder(&deflateFormat{
		header: "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff",
		sum:    crc32.NewIEEE(),
		trailer: func(out []byte, sum, size uint32) []byte {
			return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(out, sum), size)
		},
	})
}

func newZlibEncoder() encoder {
	return newDeflateEncoder(&deflateFormat{
		header:  "\x78\x9c",
		sum:     adler32.New(),
		trailer: func(out []byte, sum, _ uint32) []byte { return binary.BigEndian.AppendUint32(out, sum) },
	})
}

type deflater struct {
	*flate.Writer
	out bytes.Buffer
}

var deflaters sync.Pool

func (*deflateFormat) compress(p *piece) (err error) {
	d, ok := deflaters.Get().(*deflater)
	if !ok {
		d = &deflater{Writer: must(flate.NewWriter(nil, flate.DefaultCompression))}
	}
	defer deflaters.Put(d)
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
		f.joined = append(append(f.joined[:0], f.header...), p.output...)
		p.output, f.joined = f.joined, p.output
	}
	_, _ = f.sum.Write(p.data()) // A hash cannot fail.
	f.size += uint32(len(p.data()))
	if p.last {
		p.output = f.trailer(p.output, f.sum.Sum32(), f.size)
	}
	return p.output
}
