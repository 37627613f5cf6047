package codec

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"kozo/internal/problem"
)

// decoder is a format's reusable decompressor. It reports truncation as io.ErrUnexpectedEOF.
type decoder interface {
	io.Reader
	Reset(in io.Reader)
}

// newBuffer is for the decoders that make small reads.
func newBuffer() *bufio.Reader { return bufio.NewReaderSize(nil, 64<<10) }

// source remembers a failure to read, so that it is not taken for damage to the data.
type source struct {
	stream io.Reader
	file   io.ReaderAt
	err    error
}

func (s *source) Read(p []byte) (int, error)              { return s.note(s.stream.Read(p)) }
func (s *source) ReadAt(p []byte, off int64) (int, error) { return s.note(s.file.ReadAt(p, off)) }

func (s *source) note(n int, err error) (int, error) {
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// readState is all that reading needs, kept from one file to the next.
type readState struct {
	codec   *Codec
	decoder decoder
	source  source
	memory  bytes.Reader
}

func (c *Codec) readState() *readState {
	if s, ok := c.readers.Get().(*readState); ok {
		return s
	}
	return &readState{codec: c, decoder: c.newDecoder()}
}

func (s *readState) release() {
	s.source = source{}
	s.memory.Reset(nil)
	s.codec.readers.Put(s)
}

func (s *readState) open(in io.Reader) {
	s.source.stream = in
	s.decoder.Reset(&s.source)
}

func (s *readState) read(p []byte) (int, error) {
	n, err := s.decoder.Read(p)
	return n, s.explain(err)
}

// explain turns a decoder's error into one for the user. Its chain never holds io.ErrUnexpectedEOF, which callers
// of io.ReadFull take for a short last read.
func (s *readState) explain(err error) error {
	const fix = "Copy or compress the file again. If it is not in this format, take %s off its name."
	switch {
	case err == nil:
		return nil
	case s.source.err != nil:
		return s.source.err
	case errors.Is(err, io.EOF):
		return io.EOF
	case errors.Is(err, io.ErrUnexpectedEOF):
		return problem.New(problem.Failure, "%s data is truncated", s.codec.Name).WithFix(fix, s.codec.Extension)
	case errors.Is(err, errWindow), errors.Is(err, errDictionary):
		return problem.New(problem.Failure, "%s data %w", s.codec.Name, err).WithFix("Compress the file again, without --long or -D.")
	}
	return problem.New(problem.Failure, "%s data is corrupt: %w", s.codec.Name, err).WithFix(fix, s.codec.Extension)
}

// reader lends a readState until Close.
type reader struct {
	state *readState
	err   error
}

// NewReader decompresses a file, which may be several compressed files joined. It buffers its reads.
// Close does not close in.
func (c *Codec) NewReader(in io.Reader) (io.ReadCloser, error) {
	s := c.readState()
	s.open(in)
	// Reading nothing checks the header.
	if _, err := s.read(nil); err != nil && !errors.Is(err, io.EOF) {
		s.release()
		return nil, err
	}
	return &reader{state: s}, nil
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.err == nil && len(p) > 0 {
		n, r.err = r.state.read(p)
	}
	return n, r.err
}

func (r *reader) Close() error {
	if r.state != nil {
		r.state.release()
		r.state, r.err = nil, fs.ErrClosed
	}
	return nil
}

// Decompress returns the contents of data in buffer, which it grows as needed. More than limit bytes are an error.
func (c *Codec) Decompress(buffer, data []byte, limit int) ([]byte, error) {
	s := c.readState()
	defer s.release()
	s.memory.Reset(data)
	buffer = buffer[:0]
	s.open(&s.memory)
	var err error
	for err == nil {
		if len(buffer) == cap(buffer) {
			buffer = slices.Grow(buffer, max(min(len(buffer), limit-len(buffer)), 512))
		}
		var n int
		n, err = s.read(buffer[len(buffer):cap(buffer)])
		if buffer = buffer[:len(buffer)+n]; len(buffer) > limit {
			return nil, fmt.Errorf("%s data expands past the limit of %d bytes", c.Name, limit)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return buffer, nil
}
