package output

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"kozo/internal/record"
	"kozo/internal/seqfile"
	"kozo/internal/store"
)

const (
	bufferSize = 256 << 10
	// directSize is the size from which a write to the store costs less than a copy into the buffer.
	directSize = 32 << 10
)

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, bufferSize) }}

// Writer is the record.Sink for one part file. Records and Bytes may be called from any goroutine.
type Writer struct {
	settings Settings
	name     string
	// create starts the file. It is nil once that has been tried.
	create func() (io.WriteCloser, error)
	err    error

	// Records pass through sequence, buffer, compressor and file, of which sequence and compressor may be nil.
	sequence   *seqfile.Writer
	buffer     *bufio.Writer
	compressor io.WriteCloser
	file       countedFile
	// unbuffered is what buffer writes to.
	unbuffered io.Writer
	records    atomic.Int64
}

type countedFile struct {
	io.WriteCloser
	size atomic.Int64
}

func (f *countedFile) Write(p []byte) (int, error) {
	n, err := f.WriteCloser.Write(p)
	f.size.Add(int64(n))
	return n, err
}

// NewWriter starts the part with the given number. Close must be called, even after a failure.
func NewWriter(ctx context.Context, s Settings, draft store.Draft, part int) (*Writer, error) {
	w := &Writer{settings: s, name: fmt.Sprintf("part-%05d", part)}
	if s.Format == Null {
		return w, nil
	}
	if s.Format == Text && s.Codec != nil {
		w.name += s.Codec.Extension
	}
	w.create = func() (io.WriteCloser, error) { return draft.Create(ctx, w.name) }
	if !s.Lazy && !w.ready() {
		return nil, w.err
	}
	return w, nil
}

// ready creates the file if that is still to do, and reports whether it can be written to.
func (w *Writer) ready() bool {
	if w.create != nil {
		w.open()
	}
	return w.err == nil
}

func (w *Writer) open() {
	file, err := w.create()
	if w.create = nil; err != nil {
		w.err = fmt.Errorf("create %s: %w", w.name, err)
		return
	}
	w.file.WriteCloser, w.unbuffered = file, &w.file
	w.buffer, _ = buffers.Get().(*bufio.Writer)
	if w.settings.Format == SequenceFile {
		w.sequence = seqfile.NewWriter(w.buffer, w.settings.Codec, w.settings.Compression)
	} else if w.settings.Codec != nil {
		w.compressor = w.settings.Codec.NewWriter(&w.file)
		w.unbuffered = w.compressor
	}
	w.buffer.Reset(w.unbuffered)
}

// note keeps the first error, and returns it.
func (w *Writer) note(err error) error {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("write %s: %w", w.name, err)
	}
	return w.err
}

// Add writes one record.
func (w *Writer) Add(key, value []byte) error {
	if !w.ready() {
		return w.err
	}
	w.records.Add(1)
	switch w.settings.Format {
	case Text:
		return w.note(w.addText(key, value))
	case SequenceFile:
		return w.note(w.sequence.Add(key, value))
	default:
		return nil
	}
}

// AddLines writes one record for each line.
func (w *Writer) AddLines(lines []byte, fields record.Fields) error {
	if len(lines) == 0 || !w.ready() {
		return w.err
	}
	switch w.settings.Format {
	case Text:
		count, err := w.addTextLines(lines, fields)
		w.records.Add(int64(count))
		return w.note(err)
	case SequenceFile:
		return record.AddEach(w, lines, fields)
	default:
		w.records.Add(int64(countLines(lines)))
		return nil
	}
}

// Close ends the file, and returns the first error that the writer met. A second call does nothing more.
func (w *Writer) Close() error {
	if w.buffer != nil {
		w.finish()
	}
	if errors.Is(w.err, errClosed) {
		return nil
	}
	err := w.err
	if w.create = nil; err == nil {
		w.err = errClosed
	}
	return err
}

var errClosed = fmt.Errorf("write part: %w", fs.ErrClosed)

func (w *Writer) finish() {
	if w.sequence != nil {
		_ = w.note(w.sequence.Close())
	}
	_ = w.note(w.buffer.Flush())
	if w.compressor != nil {
		_ = w.note(w.compressor.Close())
	}
	_ = w.note(w.file.Close())
	w.buffer.Reset(nil)
	buffers.Put(w.buffer)
	w.buffer = nil
}

// Records counts the records taken.
func (w *Writer) Records() int64 { return w.records.Load() }

// Bytes counts the bytes written to the store, which is all of them only after Close.
func (w *Writer) Bytes() int64 { return w.file.size.Load() }
