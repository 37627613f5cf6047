package input

import (
	"io"
	"sync"
)

const (
	// chunkSize keeps a chunk in the cache between the read and the scans.
	chunkSize = 256 << 10
	// overread is the least that is read past a split's end, in search of the end of its last record.
	overread = 4 << 10
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// window is a view that slides over a piece's bytes, after any decompression, and on past its end.
type window struct {
	// data is what has been read and not yet consumed, and pos is the offset of its first byte.
	data []byte
	pos  int64
	// end is the offset at which the piece's own bytes end. For compressed data it is the largest number until the
	// window has passed that place.
	end int64
	// eof says that nothing follows data.
	eof bool

	buf  []byte
	read func(p []byte) (int, error)
}

func (w *window) consume(n int) {
	w.data = w.data[n:]
	w.pos += int64(n)
}

// fill adds to data, or else sets eof. It may move data, and it outgrows the buffer if data takes most of that.
func (w *window) fill() error {
	if len(w.data) > len(w.buf)/2 {
		w.buf = make([]byte, 2*len(w.data))
	}
	held := copy(w.buf, w.data)
	room := w.buf[held:]
	if left := w.end - (w.pos + int64(held)); left < int64(len(room)) {
		// Past the end, reads double: a tiny split reads little, and a long last line takes few calls.
		room = room[:min(int64(len(room)), max(left, -left)+overread)]
	}
	n := 0
	for n < len(room) && !w.eof {
		got, err := w.read(room[n:])
		n += got
		if err == io.EOF { //nolint:errorlint // An EOF inside another error is damage, not the end.
			w.eof = true
		} else if err != nil {
			return err
		}
	}
	w.data = w.buf[:held+n]
	return nil
}

// ensure fills until data has n bytes or the input ends.
func (w *window) ensure(n int) error {
	for len(w.data) < n && !w.eof {
		if err := w.fill(); err != nil {
			return err
		}
	}
	return nil
}
