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
	"time"

	"kozo/internal/id"
	"kozo/internal/wipe"
)

const (
	sizeSuffix = "MiB"
	// blockBytes is the least that a file or folder is taken to use.
	blockBytes = 4096
)

// limits says which ended jobs are kept. The newest `always` jobs are exempt from age and size.
type limits struct {
	jobs, always int
	age          time.Duration
	mebibytes    int64
}

func defaultLimits() limits {
	return limits{jobs: 500, always: 10, age: 90 * 24 * time.Hour, mebibytes: 2048}
}

// listed is a name in the jobs folder: a job's own folder, or with a suffix its lock or its size.
type listed struct {
	job, suffix string
	ms          int64
}

// prune removes the jobs that are past the limits. Several processes may do so at once.
func prune(jobs string, keep limits, now time.Time) error {
	names, err := listNewestFirst(jobs)
	if err != nil {
		return fmt.Errorf("prune old jobs: %w", err)
	}
	var errs []error
	var count int
	var total int64
	for len(names) > 0 {
		newest := names[0]
		locked, size := false, int64(0)
		for ; len(names) > 0 && names[0].job == newest.job; names = names[1:] {
			locked = locked || names[0].suffix == lockSuffix
			size = max(size, parseSize(names[0].suffix))
		}
		if locked {
			entry := entryIn(jobs, id.Job(newest.job))
			if !entry.died(now) {
				continue
			}
			size, err = entry.retire()
			errs = append(errs, err)
		}
		expired := now.Sub(time.UnixMilli(newest.ms)) > keep.age
		if count >= keep.jobs || count >= keep.always && (expired || size > 0 && total+size > keep.mebibytes) {
			if entry := entryIn(jobs, id.Job(newest.job)); !entry.justEnded(now) {
				errs = append(errs, entry.remove(size))
				continue
			}
		}
		count++
		total += size
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("prune old jobs: %w", err)
	}
	return nil
}

func listNewestFirst(jobs string) ([]listed, error) {
	dir, err := os.Open(jobs)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	found := make([]listed, 0, len(names))
	for _, name := range names {
		suffix := filepath.Ext(name)
		job := strings.TrimSuffix(name, suffix)
		if ms, ok := parseID(job); ok && (suffix == "" || suffix == lockSuffix || parseSize(suffix) > 0) {
			found = append(found, listed{job, suffix, ms})
		}
	}
	slices.SortFunc(found, func(a, b listed) int {
		if a.ms != b.ms {
			return cmp.Compare(b.ms, a.ms)
		}
		return strings.Compare(b.job, a.job)
	})
	return found, err
}

func (e Entry) sizePath(mebibytes int64) string {
	return fmt.Sprintf("%s.%d%s", e.Dir, mebibytes, sizeSuffix)
}

func parseSize(suffix string) (mebibytes int64) {
	if digits, ok := strings.CutSuffix(suffix, sizeSuffix); ok {
		mebibytes, _ = strconv.ParseInt(digits[1:], 10, 64)
	}
	return mebibytes
}

// died reports whether a lock file has lost its process. One with no folder yet may be just about to be locked,
// so the folder is looked for first.
func (e Entry) died(now time.Time) bool {
	_, err := os.Lstat(e.Dir)
	return (err == nil || now.Sub(e.Registered()) > time.Hour) && !e.Running()
}

// justEnded reports whether the job ended less long ago than it ran. Without this, the many short jobs that started
// during a long one would push it out the moment that it ended.
func (e Entry) justEnded(now time.Time) bool {
	info, err := os.Lstat(e.Dir)
	return err == nil && info.IsDir() && now.Sub(info.ModTime()) < info.ModTime().Sub(e.Registered())
}

// retire measures an ended job, and turns its lock file into the record of its size.
func (e Entry) retire() (mebibytes int64, err error) {
	var bytes int64
	_ = filepath.WalkDir(e.Dir, func(_ string, file fs.DirEntry, err error) error {
		if err == nil {
			bytes += diskUse(file)
		}
		return nil // What cannot be read is not counted.
	})
	if mebibytes = bytes >> 20; mebibytes > 0 {
		return mebibytes, ignoreMissing(os.Rename(e.lockPath(), e.sizePath(mebibytes)))
	}
	return 0, ignoreMissing(os.Remove(e.lockPath()))
}

func diskUse(file fs.DirEntry) int64 {
	if info, err := file.Info(); err == nil {
		return max(info.Size(), blockBytes)
	}
	return 0
}

func (e Entry) remove(mebibytes int64) error {
	err := wipe.Tree(e.Dir)
	if err == nil && mebibytes > 0 {
		err = os.Remove(e.sizePath(mebibytes))
	}
	return ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
