package cli

import (
	"errors"
	"io"
	"os"
	"syscall"

	"kozo/internal/printable"
)

// flushing shows each write at once.
type flushing struct{ to *printable.Writer }

func (f flushing) Write(p []byte) (int, error) {
	_, _ = f.to.Write(p) // a terminal that has gone must not fail the task
	_ = f.to.Flush()
	return len(p), nil
}

// untilClosed lets a task go on to its end when the reader of its output, such as head, has seen enough.
type untilClosed struct{ to io.Writer }

func (u untilClosed) Write(p []byte) (int, error) {
	n, err := u.to.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		return len(p), nil
	}
	return n, err
}

// outputHead keeps the start of what it is given.
type outputHead struct {
	start []byte
	size  int64
}

func (h *outputHead) Write(p []byte) (int, error) {
	h.start = append(h.start, p[:min(len(p), maxJSONOutput-len(h.start))]...)
	h.size += int64(len(p))
	return len(p), nil
}

// lazyFile is a new file that is made by the first Write or by Close, so that a refused replay leaves none.
type lazyFile struct {
	name string
	file *os.File
}

func (l *lazyFile) Write(p []byte) (n int, err error) {
	if l.file == nil {
		if l.file, err = os.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return 0, err
		}
	}
	return l.file.Write(p)
}

func (l *lazyFile) Close() error {
	if _, err := l.Write(nil); err != nil {
		return err
	}
	return l.file.Close()
}
