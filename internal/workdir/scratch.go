// Package workdir gives a job its scratch folder, and each attempt a private working folder with the shipped files.
//
//	BASE/kozo-UID/          private to the user, and gone when the user's last job ends
//	    JOB-RANDOM.lock     locked while the job lives; made before the folder and removed after it
//	    JOB-RANDOM/         Scratch.Dir
//	        shipped/        the Cache: pristine files, fetched once
//	        slot-N/         a Folder: a copy of shipped/, put right after each attempt
package workdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"kozo/internal/id"
	"kozo/internal/problem"
	"kozo/internal/wipe"
)

const lockSuffix = ".lock"

// Scratch is a job's private folder for temporary files.
type Scratch struct {
	// Dir is absolute.
	Dir string

	lock *os.File

	mu       sync.Mutex
	watchers []*watcher
}

// NewScratch makes a folder under base, or on a local disk if base is empty, and removes those of the user's dead jobs.
func NewScratch(base string, job id.Job) (*Scratch, error) {
	bases := []string{base}
	if base == "" {
		bases = defaultBases()
	}
	err := errors.New("no temporary folder is on a disk that allows programs to run")
	for _, dir := range bases {
		if base == "" && !suitsScratch(dir) {
			continue
		}
		var s *Scratch
		if s, err = claim(dir, job); err == nil {
			s.sweep()
			return s, nil
		}
	}
	return nil, problem.New(problem.Failure, "make scratch folder: %w", err).
		WithFix("name a writable folder on a disk with --scratch")
}

func defaultBases() []string {
	bases := []string{os.TempDir(), "/var/tmp"}
	if cache, err := os.UserCacheDir(); err == nil {
		bases = append(bases, cache, filepath.Dir(cache))
	}
	return bases
}

func claim(base string, job id.Job) (s *Scratch, err error) {
	parent, err := filepath.Abs(filepath.Join(base, "kozo-"+strconv.Itoa(os.Geteuid())))
	if err != nil {
		return nil, err
	}
	// Another run may remove the empty parent, or sweep the lock file before it is locked.
	for range 100 {
		if s, err = claimIn(parent, job); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return s, err
}

func claimIn(parent string, job id.Job) (*Scratch, error) {
	made := os.MkdirAll(parent, 0o700)
	if made != nil && !errors.Is(made, fs.ErrExist) {
		return nil, made
	}
	info, err := os.Lstat(parent)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s is not a folder of this user's", parent)
	}
	lock, err := os.CreateTemp(parent, string(job)+"-*"+lockSuffix)
	if err != nil {
		return nil, err
	}
	// Where a file system has no locks, no sweep gets one either, so the folder is as safe without it.
	for errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), syscall.EINTR) {
		continue
	}
	s := &Scratch{Dir: strings.TrimSuffix(lock.Name(), lockSuffix), lock: lock}
	if _, err = os.Lstat(lock.Name()); err == nil {
		err = os.Mkdir(s.Dir, 0o700)
	}
	if err != nil {
		_ = os.Remove(lock.Name())
		_ = lock.Close()
		return nil, err
	}
	return s, nil
}

// sweep removes the folders whose locks nobody holds. What it cannot remove is left for the next run.
func (s *Scratch) sweep() {
	parent := filepath.Dir(s.Dir)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dir, isLock := strings.CutSuffix(filepath.Join(parent, entry.Name()), lockSuffix)
		if !isLock || dir == s.Dir {
			continue
		}
		lock, err := os.OpenFile(dir+lockSuffix, os.O_RDWR|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil && wipe.Tree(dir) == nil {
			_ = os.Remove(lock.Name())
		}
		_ = lock.Close()
	}
}

// Removal is a command that does what Remove does, for a guard to run if this process is killed.
func (s *Scratch) Removal() []string {
	return []string{"/bin/sh", "-c", `chmod -R u+rwX "$1"; rm -rf "$1" "$1$2"; rmdir "${1%/*}"`, "sh", s.Dir, lockSuffix}
}

// Remove deletes the folder and all in it. No Folder may be used afterwards. A second call does nothing.
func (s *Scratch) Remove() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock == nil {
		return nil
	}
	var closing sync.WaitGroup // the kernel may take milliseconds over each
	for _, w := range s.watchers {
		closing.Go(w.close)
	}
	closing.Wait()
	var removing sync.WaitGroup // each slot may hold thousands of files
	entries, _ := os.ReadDir(s.Dir)
	for _, entry := range entries {
		removing.Go(func() { _ = wipe.Tree(filepath.Join(s.Dir, entry.Name())) }) // what is left is tried again
	}
	removing.Wait()
	err := wipe.Tree(s.Dir)
	if err == nil {
		err = os.Remove(s.lock.Name())
	}
	_ = s.lock.Close()
	s.lock = nil
	_ = syscall.Rmdir(filepath.Dir(s.Dir)) // fails while other jobs use it
	if err != nil {
		return fmt.Errorf("remove scratch folder: %w", err)
	}
	return nil
}
