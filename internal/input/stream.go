package input

import (
	"bytes"
	"io"
	"math"
	"os"

	"kozo/internal/codec"
	"kozo/internal/record"
)

// A chunk that takes less than one part in spliceShare of its buffer is cheaper to copy than to splice.
const spliceShare = 8

// spliceError is a Splicer's failure, which may be the pipe's or the file's.
type spliceError struct{ error }

func (e spliceError) Unwrap() error { return e.error }

// streamLines writes the piece's lines, each ending in a line feed. It works a chunk at a time and holds no line.
func (s *source) streamLines(w io.Writer) error {
	c := codec.ForFile(s.URI)
	splicer, _ := w.(Splicer)
	local, _ := s.file.(*os.File)
	canSplice := c == nil && splicer != nil && local != nil
	return s.slide(c, func(in *window) error {
		l := lineScanner{window: in}
		if err := l.seekFirstLine(); err != nil || !l.owns() {
			return err
		}
		unended := false
		for {
			chunk, last := l.nextChunk()
			clean := bytes.IndexByte(chunk, '\r') < 0
			offset := l.pos
			l.consume(len(chunk))
			if !clean {
				chunk = record.UnifyLineEnds(chunk, new(false)) // no chunk ends inside a CRLF
			}
			if len(chunk) > 0 {
				unended = chunk[len(chunk)-1] != '\n'
				s.reader.count += int64(bytes.Count(chunk, []byte("\n")))
				if canSplice && clean && len(chunk) >= s.reader.chunkSize/spliceShare {
					if err := splicer.Splice(local, offset, int64(len(chunk))); err != nil {
						return spliceError{err}
					}
				} else if _, err := w.Write(chunk); err != nil {
					return err
				}
			}
			if last {
				break
			}
			if err := l.fill(); err != nil {
				return err
			}
		}
		if !unended {
			return nil
		}
		s.reader.count++
		_, err := io.WriteString(w, "\n")
		return err
	})
}

// seekFirstLine consumes what comes before the text of the piece's first line.
func (l *lineScanner) seekFirstLine() error {
	if l.pos > 0 {
		return l.skip(l.pos, math.MaxInt64)
	}
	if err := l.ensure(len(byteOrderMark)); err != nil {
		return err
	}
	if bytes.HasPrefix(l.data, []byte(byteOrderMark)) {
		l.consume(len(byteOrderMark))
		l.end = max(l.end, l.pos)
	}
	return nil
}

// nextChunk returns as much of data as is the piece's, and whether that ends the piece. It never parts a CRLF.
func (l *lineScanner) nextChunk() (chunk []byte, last bool) {
	if own := l.end - l.pos; own < int64(len(l.data)) {
		if at, width := l.find(int(max(own, 0))); width > 0 {
			return l.data[:at+width], true
		}
	}
	if l.eof {
		return l.data, true
	}
	return bytes.TrimSuffix(l.data, []byte("\r")), false
}
