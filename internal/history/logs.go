package history

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Log is what an attempt wrote to stderr, and the files that it left in its working folder.
type Log struct {
	// Attempt is nil in the log of a worker or a launcher.
	Attempt *Attempt
	// Path is the file that holds the stderr. Without one, the log is what the side file kept of its end.
	Path     string
	Size     int64
	Modified time.Time
	// Files are the paths at which the left files are kept.
	Files []string
}

// Logs lists the logs of the attempts that have any.
func (j *Job) Logs() []Log {
	kept := map[string]bool{}
	dirs, _ := os.ReadDir(j.LogsDir) // It exists only if an attempt had something to keep.
	for _, dir := range dirs {
		kept[dir.Name()] = true
	}
	var logs []Log
	for attempt := range j.Attempts(Map, Reduce) {
		log := tailLog(attempt)
		if kept[attempt.ID] {
			log = j.Log(attempt)
		}
		if log.Size > 0 || len(log.Files) > 0 {
			logs = append(logs, log)
		}
	}
	return logs
}

// Log returns one attempt's log, which may be empty.
func (j *Job) Log(attempt *Attempt) Log { return j.findLog(attempt.ID, tailLog(attempt)) }

// ProcessLog returns the log of a worker, or LauncherLog. It may be empty.
func (j *Job) ProcessLog(name string) Log { return j.findLog(name, Log{}) }

// findLog adds to log what is kept under a name.
func (j *Job) findLog(name string, log Log) Log {
	if j.LogsDir == "" || !filepath.IsLocal(name) {
		return log
	}
	dir := filepath.Join(j.LogsDir, name)
	path := filepath.Join(dir, "stderr")
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		log.Path, log.Size, log.Modified = path, info.Size(), info.ModTime()
	}
	_ = filepath.WalkDir(filepath.Join(dir, "files"), func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			log.Files = append(log.Files, path)
		}
		return nil
	})
	return log
}

func tailLog(attempt *Attempt) Log {
	return Log{Attempt: attempt, Size: int64(len(attempt.stderrTail())), Modified: attempt.Finish.Time()}
}

func (a *Attempt) stderrTail() string {
	if a == nil || a.Facts == nil {
		return ""
	}
	return a.Facts.StderrTail
}

// Copy writes the stderr from the given offset up to Size, and ends its last line.
func (l Log) Copy(w io.Writer, from int64) error {
	var stderr io.ReaderAt = strings.NewReader(l.Attempt.stderrTail())
	if l.Path != "" {
		file, err := os.Open(l.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		stderr = file
	}
	n, err := io.Copy(w, io.NewSectionReader(stderr, from, l.Size-from))
	if err != nil || n == 0 {
		return err
	}
	var last [1]byte
	if _, err = stderr.ReadAt(last[:], from+n-1); err == nil && last[0] != '\n' {
		_, err = io.WriteString(w, "\n")
	}
	return err
}
