package task

import (
	"fmt"
	"os"
	"path/filepath"
)

// maxLog is how much of an attempt's stderr is kept. The report has its end in any case.
const maxLog = 16 << 20

// stderrLog is an attempt's stderr file, made when there is something to put in it.
type stderrLog struct {
	dir     string
	file    *os.File
	written int
}

func (l *stderrLog) Write(p []byte) (n int, err error) {
	if l.written >= maxLog {
		return len(p), nil
	}
	if l.written == 0 && os.MkdirAll(l.dir, 0o700) == nil {
		l.file, _ = os.OpenFile(filepath.Join(l.dir, "stderr"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // a nil file refuses writes
	}
	n, err = l.file.Write(p)
	if l.written += len(p); l.written >= maxLog {
		fmt.Fprintf(l.file, "\n[kozo keeps only the first %d MiB of an attempt's stderr]\n", maxLog>>20)
	}
	return n, err
}

func (l *stderrLog) close() { _ = l.file.Close() }
