package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kozo/internal/id"
	"kozo/internal/problem"
)

// ErrNoJob matches the error for a job that is not in the registry.
var ErrNoJob = errors.New("no job")

const lockSuffix = ".lock"

// Entry is a job in the registry, running or not.
type Entry struct {
	ID  id.Job
	Dir string
}

func entryIn(jobs string, job id.Job) Entry { return Entry{job, filepath.Join(jobs, string(job))} }

// LogsDir holds the LogDir of each attempt that has one.
func (e Entry) LogsDir() string { return filepath.Join(e.Dir, "logs") }

// LogDir is where an attempt's `stderr` and `files/` are kept. Whoever has something to keep makes it and its parent.
func (e Entry) LogDir(attempt id.Attempt) string { return filepath.Join(e.LogsDir(), attempt.String()) }

// SpecPath is the file for what a replay needs.
func (e Entry) SpecPath() string { return filepath.Join(e.Dir, "spec") }

func (e Entry) lockPath() string { return e.Dir + lockSuffix }

// Registered is when the job got its id.
func (e Entry) Registered() time.Time {
	ms, _ := parseID(string(e.ID))
	return time.UnixMilli(ms)
}

// Running reports whether the job's process still holds its lock. Ask before reading the history: a job that was
// not running and whose history has no end has died. A lock that cannot be tested counts as held.
func (e Entry) Running() bool {
	lock, err := os.Open(e.lockPath())
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer lock.Close()
	return flock(lock, syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// List returns the registry's jobs, oldest first.
func List() ([]Entry, error) {
	jobs, err := jobsDir()
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(jobs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unusable(err)
	}
	var entries []Entry
	for _, file := range files {
		if _, ok := parseID(file.Name()); ok && file.IsDir() {
			entries = append(entries, entryIn(jobs, id.Job(file.Name())))
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(len(a.ID), len(b.ID)) })
	return entries, nil
}

// Find returns the job with a job or application id, or the latest job if name is empty.
func Find(name string) (Entry, error) {
	if name == "" {
		return latest()
	}
	job := name
	if serial, ok := strings.CutPrefix(name, "application_"); ok {
		job = "job_" + serial
	}
	if !IsID(job) {
		return Entry{}, problem.New(problem.Usage, "%q is not a job id such as job_1798883545408_0001", name).
			WithFix("`kozo jobs` lists the ids")
	}
	jobs, err := jobsDir()
	if err != nil {
		return Entry{}, err
	}
	entry := entryIn(jobs, id.Job(job))
	switch info, err := os.Lstat(entry.Dir); {
	case err == nil && info.IsDir():
		return entry, nil
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return Entry{}, problem.New(problem.Failure, "%w %s in %s", ErrNoJob, job, jobs).
			WithFix("`kozo jobs` lists the jobs that are kept; check that KOZO_HOME is as it was for the run")
	default:
		return Entry{}, unusable(err)
	}
}

func latest() (Entry, error) {
	entries, err := List()
	if err != nil {
		return Entry{}, err
	}
	if len(entries) == 0 {
		return Entry{}, fmt.Errorf("%w has run yet", ErrNoJob)
	}
	return entries[len(entries)-1], nil
}

// IsID reports whether name has the form job_<digits>_<digits>.
func IsID(name string) bool {
	_, ok := parseID(name)
	return ok
}

// parseID returns the time in a job id.
func parseID(name string) (ms int64, ok bool) {
	rest, isJob := strings.CutPrefix(name, "job_")
	stamp, serial, _ := strings.Cut(rest, "_")
	parsed, stampErr := strconv.ParseUint(stamp, 10, 63)
	_, serialErr := strconv.ParseUint(serial, 10, 31)
	return int64(parsed), isJob && stampErr == nil && serialErr == nil
}
