package task

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// maxLog is how much of a process's stderr is kept. A report or a notice has its end in any case.
const maxLog = 16 << 20

// Log is the file stderr in a folder, both made when there is something to put in it. It is safe for concurrent use.
type Log struct {
	Dir string

	mu      sync.Mutex
	file    *os.File
	written int
}

// Write never fails, since a full disk must not stop the process that writes here.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written >= maxLog || len(p) == 0 {
		return len(p), nil
	}
	if l.written == 0 && os.MkdirAll(l.Dir, 0o700) == nil {
		l.file, _ = os.OpenFile(filepath.Join(l.Dir, "stderr"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // a nil file refuses writes
	}
	_, _ = l.file.Write(p)
	if l.written += len(p); l.written >= maxLog {
		fmt.Fprintf(l.file, "\n[kozo keeps only the first %d MiB of stderr]\n", maxLog>>20)
	}
	return len(p), nil
}

// Close closes the file, if there is one.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.file.Close()
}
