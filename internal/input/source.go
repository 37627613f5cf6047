package input

import (
	"context"
	"errors"
	"io"
	"math"
	"sync/atomic"

	"kozo/internal/codec"
	"kozo/internal/problem"
	"kozo/internal/split"
	"kozo/internal/store"
)

// source is the open file of one piece. Its reads heed the context, count as progress and stop at the planned size.
type source struct {
	split.Piece
	ctx    context.Context
	reader *Reader
	file   store.File
	// fetched is the number of stored bytes read, and before is the length of the split's earlier pieces.
	fetched atomic.Int64
	before  int64
	// skipped is the number of lines so far that MaxLineLength left out.
	skipped int64
}

var errShrank = errors.New("the file ends before its planned size")

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if offset >= s.FileSize {
		return 0, io.EOF
	}
	planned := p[:min(int64(len(p)), s.FileSize-offset)]
	n, err := s.file.ReadAt(planned, offset)
	s.reader.bytesRead.Store(s.before + min(s.fetched.Add(int64(n)), s.Length))
	switch {
	case n == len(p):
		return n, nil
	case n == len(planned):
		return n, io.EOF
	case errors.Is(err, io.EOF):
		return n, errShrank
	}
	return n, err
}

// readError is a failure on the input's side, as opposed to one of the caller's writer or function.
type readError struct {
	uri string
	err error
}

func (e *readError) Error() string { return "read " + e.uri + ": " + e.err.Error() }
func (e *readError) Unwrap() error { return e.err }

func (s *source) failed(err error) error { return &readError{s.URI, err} }

// ErrTooLong matches the error for a record past Settings.MaxRecord. Another attempt would meet it too.
var ErrTooLong = errors.New("is longer than the limit")

func (s *source) tooLong(offset int64) error {
	return s.failed(problem.New(problem.Failure, "the record at offset %d %w of %d bytes", offset, ErrTooLong, s.reader.settings.MaxRecord).
		WithFix("Check that the input format and the record delimiter suit the file. If they do, give the job more memory."))
}

// slide calls use with a window that starts where the piece does. The codec may be nil.
func (s *source) slide(c *codec.Codec, use func(*window) error) error {
	buf := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buf)
	w := &window{pos: s.Start, end: math.MaxInt64, buf: buf[:s.reader.chunkSize]}
	var in io.Reader = io.NewSectionReader(s, s.Start, s.FileSize-s.Start)
	var blocks *codec.SplitReader
	switch {
	case c == nil:
		w.end = s.Start + s.Length
	case c.Splittable:
		blocks = codec.NewSplitReader(s, s.Start, s.Start+s.Length)
		defer blocks.Close()
		in = blocks
	default:
		whole, err := c.NewReader(in)
		if err != nil {
			return s.failed(err)
		}
		defer whole.Close()
		if in = whole; s.Length >= aheadFrom {
			var stop func()
			in, stop = readAhead(whole)
			defer stop()
		}
	}
	reached := s.Start
	w.read = func(p []byte) (int, error) {
		s.reader.publish()
		n, err := in.Read(p)
		if reached == 0 {
			s.inspect(p[:n], c)
		}
		reached += int64(n)
		switch {
		case err == io.EOF && blocks != nil && reached < w.end:
			w.end = reached
			blocks.Continue()
			return n, nil
		case err == io.EOF, err == nil:
			return n, err
		}
		return n, s.failed(err)
	}
	return use(w)
}
