package cluster

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

const (
	// maxSentLogs is how much of an attempt's log folder comes back to the job's own.
	maxSentLogs = 8 << 20
	// logsMark stands in a worker's notice for the folder of the logs, whose path only the hub knows.
	logsMark = "\x00logs"
)

// takeLogs reads an attempt's log folder, its stderr first, and removes it. A log never fails a job.
func takeLogs(dir string) map[string][]byte {
	logs, room := map[string][]byte{}, int64(maxSentLogs)
	for _, top := range []string{"stderr", "files"} {
		_ = filepath.WalkDir(filepath.Join(dir, top), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			name := path[len(dir)+1:]
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			logs[name], err = io.ReadAll(io.LimitReader(file, room+1))
			if room -= int64(len(logs[name])); room < 0 {
				logs[name], room = fmt.Appendf(logs[name], "\n[cut short: a worker sends back only %d MiB for each attempt]\n", maxSentLogs>>20), 0
			}
			return err
		})
	}
	if len(logs) > 0 {
		os.RemoveAll(dir)
	}
	return logs
}

func (h *Hub) saveLogs(r *report) {
	for name, content := range r.Logs {
		path := filepath.Join(h.config.Logs, r.Attempt.String(), name)
		if filepath.IsLocal(name) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = os.WriteFile(path, content, 0o600) // the report has the end of stderr in any case
		}
	}
}

// logFile is the file stderr in a folder, made when there is something to put in it. It is safe for concurrent use.
type logFile struct {
	dir  string
	mu   sync.Mutex
	file *os.File
}

func (l *logFile) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil && os.MkdirAll(l.dir, 0o700) == nil {
		l.file, _ = os.OpenFile(filepath.Join(l.dir, "stderr"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	_, _ = l.file.Write(p) // a client that writes here must not be stopped by a full disk
	return len(p), nil
}

func (l *logFile) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.file.Close()
}
