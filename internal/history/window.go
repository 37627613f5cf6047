package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
)

// window holds the part of a file that is being parsed, so that memory follows the model and not the file.
type window struct {
	source         io.Reader
	buffer, unread []byte
	// offset is the place in the file of unread's first byte.
	offset int64
	// err is why there are no more bytes.
	err error
}

// fill adds to unread, and reports whether a parser has anything new to go on: more bytes, or the news of their end.
// The buffer doubles when a record outgrows it, so parsing a long record again costs at most twice its length.
func (w *window) fill() bool {
	if w.err != nil {
		return false
	}
	if len(w.unread) >= maxRecordBytes {
		w.err = fmt.Errorf("a record is longer than the limit of %d MiB", maxRecordBytes>>20)
		return false
	}
	if len(w.unread) >= len(w.buffer)/2 && len(w.buffer) < maxRecordBytes {
		w.buffer = make([]byte, max(128<<10, 2*len(w.buffer)))
	}
	n := copy(w.buffer, w.unread)
	for n < len(w.buffer) && w.err == nil {
		var got int
		got, w.err = w.source.Read(w.buffer[n:])
		n += got
	}
	w.unread = w.buffer[:n]
	return n > 0
}

func (w *window) advance(n int) {
	w.unread = w.unread[n:]
	w.offset += int64(n)
}

// failure is the error that ended the bytes, unless the file simply ended.
func (w *window) failure() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// stop describes the current place, if parsing or reading failed there.
func (w *window) stop(file string, records int, parseErr error) *Stop {
	err := parseErr
	if err == nil || errors.Is(err, errShort) {
		err = cmp.Or(w.failure(), err)
	}
	if err == nil {
		return nil
	}
	return &Stop{file, w.offset, records, err.Error()}
}

// line returns the next whole line, or errShort for a last one that has no newline, or io.EOF.
func (w *window) line() ([]byte, error) {
	for {
		if i := bytes.IndexByte(w.unread, '\n'); i >= 0 {
			return w.unread[:i+1], nil
		}
		if !w.fill() {
			if len(w.unread) == 0 {
				return nil, io.EOF
			}
			return nil, errShort
		}
	}
}
