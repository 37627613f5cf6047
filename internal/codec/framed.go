package codec

// Hadoop wraps raw Snappy and LZ4 chunks in a framing of its own, with big-endian lengths and no checksum:
//
//	file  = block ...
//	block = size when decompressed (4 bytes) | chunk ...
//	chunk = length (4 bytes) | compressed bytes
//
// An empty file is written as one block of size zero.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

const (
	// maxChunk is 256 times the buffer that Hadoop reads and writes chunks with by default.
	maxChunk = 64 << 20
	// chunkSize fits that buffer even if the data grows.
	chunkSize = 128 << 10
)

var (
	errChunk   = errors.New("a chunk is invalid or larger than its block")
	errFraming = errors.New("it has the framing of another tool, and Hadoop's is needed")
)

// framedDecoder reads Hadoop's framing.
type framedDecoder struct {
	// decode decompresses a chunk into buffer, which it may grow up to limit.
	decode func(buffer, chunk []byte, limit int) ([]byte, error)

	in      *bufio.Reader
	owed    int64 // the bytes of the block that are still compressed
	limited io.LimitedReader
	chunk   bytes.Buffer
	buffer  []byte
	unread  []byte
}

func newSnappyDecoder() decoder { return &framedDecoder{decode: decodeSnappy, in: newBuffer()} }
func newLz4Decoder() decoder    { return &framedDecoder{decode: decodeLz4, in: newBuffer()} }

func decodeSnappy(buffer, chunk []byte, limit int) ([]byte, error) {
	const maxRatio = 22 // three bytes copy 64
	if size, err := s2.DecodedLen(chunk); err != nil || size > min(limit, maxRatio*len(chunk)) {
		return nil, errChunk
	}
	return s2.Decode(buffer, chunk)
}

func decodeLz4(buffer, chunk []byte, limit int) ([]byte, error) {
	const maxRatio = 255
	limit = min(limit, maxRatio*len(chunk))
	buffer = slices.Grow(buffer[:0], limit)[:limit]
	n, err := lz4.UncompressBlock(chunk, buffer)
	if err != nil {
		return nil, errChunk
	}
	return buffer[:n], nil
}

func (d *framedDecoder) Reset(in io.Reader) {
	d.in.Reset(in)
	d.owed, d.unread = 0, nil
}

func (d *framedDecoder) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if err := d.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

// advance reads the start of a block, or a chunk.
func (d *framedDecoder) advance() error {
	head, err := d.in.Peek(4)
	if errors.Is(err, io.EOF) && (len(head) > 0 || d.owed > 0) {
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	// Read as lengths, the headers of the snappy and lz4 commands and of snappy-java would only look like damage.
	if d.owed == 0 && slices.Contains([]string{"\xff\x06\x00\x00", "\x04\x22\x4d\x18", "\x82SNA"}, string(head)) {
		return errFraming
	}
	length := int64(binary.BigEndian.Uint32(head))
	_, _ = d.in.Discard(4) // They are buffered.
	if d.owed == 0 {
		d.owed = length
		return nil
	}
	if length > maxChunk {
		return fmt.Errorf("a chunk claims %d bytes, and the limit is %d", length, maxChunk)
	}
	d.chunk.Reset()
	d.limited = io.LimitedReader{R: d.in, N: length}
	if _, err := d.chunk.ReadFrom(&d.limited); err != nil {
		return err
	}
	if d.limited.N > 0 {
		return io.ErrUnexpectedEOF
	}
	if d.buffer, err = d.decode(d.buffer, d.chunk.Bytes(), int(min(d.owed, maxChunk))); err != nil {
		return err
	}
	d.unread = d.buffer
	d.owed -= int64(len(d.buffer))
	return nil
}

// framedFormat writes each piece as a block of one chunk.
type framedFormat struct {
	bound func(size int) int
	// encode compresses data into out, which has room for its bound, and returns the length.
	encode func(out, data []byte, with *compressors) (int, error)
}

func newSnappyEncoder() encoder {
	encode := func(out, data []byte, _ *compressors) (int, error) { return len(s2.EncodeSnappy(out, data)), nil }
	return &pipeline{format: framedFormat{s2.MaxEncodedLen, encode}, size: chunkSize}
}

func newLz4Encoder() encoder {
	encode := func(out, data []byte, with *compressors) (int, error) {
		return made(&with.lz4).CompressBlock(data, out)
	}
	return &pipeline{format: framedFormat{lz4.CompressBlockBound, encode}, size: chunkSize}
}

func (f framedFormat) compress(p *piece, with *compressors) error {
	data := p.data()
	p.output = binary.BigEndian.AppendUint32(p.output[:0], uint32(len(data)))
	if len(data) == 0 {
		return nil
	}
	room := f.bound(len(data))
	out := slices.Grow(p.output, 4+room)[:8+room]
	n, err := f.encode(out[8:], data, with)
	binary.BigEndian.PutUint32(out[4:], uint32(n))
	p.output = out[:8+n]
	return err
}

func (framedFormat) join(p *piece, _ bool) []byte { return p.output }
