package history

import (
	"errors"
	"os"
)

// appender is a buffered file that keeps its first error and then drops what it is given.
type appender struct {
	file   *os.File
	buffer []byte
	err    error
}

func (a *appender) create(path string) {
	a.file, a.err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

func (a *appender) flush() {
	if a.file != nil && a.err == nil && len(a.buffer) > 0 {
		_, a.err = a.file.Write(a.buffer)
	}
	a.buffer = a.buffer[:0]
}

func (a *appender) flushIfLarge() {
	if len(a.buffer) >= 256<<10 {
		a.flush()
	}
}

func (a *appender) close() error {
	if a.file != nil {
		a.err = errors.Join(a.err, a.file.Close())
		a.file = nil
	}
	return a.err
}
