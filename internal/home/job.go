package home

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"kozo/internal/id"
)

// pruneEvery is how many jobs, on average, share one listing of the directory.
const pruneEvery = 8

// Job is the entry of a job that this process runs.
type Job struct {
	Entry
	lock         *os.File
	stopWatching func()
	pruned       chan error
}

// NewJob registers a job under a new id. Until Close the job shows as running, and Entry.Kill makes this process
// send itself SIGTERM, so the caller should already be listening for that.
func NewJob() (*Job, error) {
	jobs, err := jobsDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(jobs, 0o700); err != nil {
		return nil, unusable(err)
	}
	for {
		entry := entryIn(jobs, id.Job(fmt.Sprintf("job_%d_%04d", time.Now().UnixMilli(), 1+rand.IntN(9999))))
		lock, err := claim(entry)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return nil, unusable(err)
		}
		job := &Job{Entry: entry, lock: lock, stopWatching: entry.watchForKill(), pruned: make(chan error, 1)}
		if rand.IntN(pruneEvery) == 0 {
			go func() { job.pruned <- prune(jobs, defaultLimits(), time.Now()) }()
		} else {
			job.pruned <- nil
		}
		return job, nil
	}
}

// claim takes the entry's lock and then makes its folder. It fails with fs.ErrExist if the id is in use.
func claim(entry Entry) (*os.File, error) {
	lock, err := os.OpenFile(entry.lockPath(), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err = flock(lock, syscall.LOCK_EX); err == nil {
		err = os.Mkdir(entry.Dir, 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(entry.lockPath()), lock.Close())
	}
	return lock, nil
}

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

// Close marks the job as ended. Call it once, after the history is closed.
// Its error is about housekeeping, and says nothing of the job's result.
func (j *Job) Close() error {
	j.stopWatching()
	now := time.Now()
	touchErr := os.Chtimes(j.Dir, now, now)
	mebibytes, retireErr := j.retire()
	err := errors.Join(touchErr, retireErr, j.lock.Close(), <-j.pruned)
	if err == nil && mebibytes > 0 { // A large job makes its own room, rather than leave that to a small one.
		return prune(filepath.Dir(j.Dir), defaultLimits(), now)
	}
	return err
}
