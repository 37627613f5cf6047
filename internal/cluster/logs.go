package cluster

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"kozo/internal/task"
)

const (
	// maxSentLogs is how much of an attempt's log folder comes back to the job's own.
	maxSentLogs = 8 << 20
	// logsMark stands in a worker's notice for the folder of the logs, whose path only the hub knows.
	logsMark = "\x00logs"
	// launcherLog is the folder for what the launcher's clients print, and the workers that never got a name.
	launcherLog = "launcher"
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

func (h *Hub) saveStderr(name, text string) {
	if text == "" {
		return
	}
	log := h.log
	if name != launcherLog {
		log = &task.Log{Dir: filepath.Join(h.config.Logs, name)}
		defer log.Close()
	}
	fmt.Fprintln(log, text)
}
