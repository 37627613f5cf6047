package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kozo/internal/home"
	"kozo/internal/problem"
)

// Summarize reads the brief of a job in the data directory. Its state is never Unfinished.
// If the side file cannot be read, the id and the lock still say something.
func Summarize(entry home.Entry) Summary {
	running := entry.Running()
	summary := Summary{Identity: Identity{ID: entry.ID, Submit: millis(entry.Registered())}}
	if file, err := os.Open(entryPath(entry, sideSuffix)); err == nil {
		defer file.Close()
		if read, _, err := readSummary(file); err == nil {
			summary = read
		}
	}
	if summary.State == "" && !running {
		summary = Load(entry).Summary()
	}
	summary.settle(running)
	return summary
}

// List summarizes the jobs in the data directory, oldest first.
func List() ([]Summary, error) {
	entries, err := home.List()
	summaries := make([]Summary, len(entries))
	for i, entry := range entries {
		summaries[i] = Summarize(entry)
	}
	return summaries, err
}

// settle decides the state of a job that has no end, by whether its process lived before its files were read.
func (p *Progress) settle(running bool) {
	switch {
	case p.State.Ended():
	case running:
		p.State = Running
	default:
		p.State, p.Active = Died, 0
	}
}

func entryPath(entry home.Entry, suffix string) string {
	return filepath.Join(entry.Dir, string(entry.ID)+suffix)
}

// Load reads all that there is of a job in the data directory. Its state is never Unfinished.
func Load(entry home.Entry) *Job {
	running := entry.Running()
	job := load(entry, running)
	if running && job.State.Ended() { // It may have ended between the reading of one file and the next.
		return load(entry, false)
	}
	return job
}

func load(entry home.Entry, running bool) *Job {
	path := entryPath(entry, jhistSuffix)
	var job *Job
	if jobs, err := ReadFile(path); err == nil {
		job = jobs[0]
	} else {
		job = &Job{ID: entry.ID, Submit: millis(entry.Registered()), Format: AvroBinary, Path: path}
		job.Stops = []Stop{{File: historyFile, Reason: err.Error()}}
		if addNeighbours(job); job.Run != nil {
			job.Name, job.User, job.Launch, job.Maps, job.Reduces = job.Run.Name, job.Run.User, job.Run.Launch, job.Run.Maps, job.Run.Reduces
		}
	}
	progress := &Progress{State: job.State}
	if job.Run != nil {
		progress = &job.Run.Progress
	}
	progress.settle(running)
	job.State, job.LogsDir = progress.State, entry.LogsDir()
	if running {
		job.Stops = nil // The files are still being written.
	}
	return job
}

// Find reads the jobs that a user means by name: a job or application id, a history file, a folder of them, or a
// job's output folder. The empty name is the latest job. A file in a folder that cannot be read does not stop the
// others, so Find may return both jobs and an error.
func Find(name string) ([]*Job, error) {
	entry, entryErr := home.Find(name)
	if entryErr == nil {
		return []*Job{Load(entry)}, nil
	}
	path := strings.TrimPrefix(name, "file://")
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && problem.KindOf(entryErr) != problem.Usage:
		return nil, entryErr
	case errors.Is(err, fs.ErrNotExist):
		return nil, problem.New(problem.Usage, "%q is neither a job id nor a local file or folder", name).
			WithFix("`kozo jobs` lists the ids")
	case err != nil:
		return nil, err
	case !info.IsDir():
		return ReadFile(path)
	}
	if entry, ok := writerOf(path); ok {
		return []*Job{Load(entry)}, nil
	}
	if copies := filepath.Join(path, "_logs", "history"); isDir(copies) {
		path = copies
	}
	return readFolder(path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// writerOf finds the latest job that published its output at dir, unless something else has done so since.
func writerOf(dir string) (home.Entry, bool) {
	want, _ := os.Stat(dir)
	var published Millis
	if marker, err := os.Stat(filepath.Join(dir, "_SUCCESS")); err == nil {
		published = millis(marker.ModTime())
	}
	entries, _ := home.List() // With no registry, the folder must speak for itself.
	for _, entry := range slices.Backward(entries) {
		summary := Summarize(entry)
		if output, ok := strings.CutPrefix(summary.Output, "file:"); ok && summary.State == Succeeded {
			if got, err := os.Stat(output); err == nil && os.SameFile(got, want) {
				return entry, summary.Finish.Until(published) < time.Minute // A file server has its own clock.
			}
		}
	}
	return home.Entry{}, false
}

// readFolder reads every history in and below dir, in order of submission. It skips hidden files and folders.
func readFolder(dir string) ([]*Job, error) {
	var jobs []*Job
	var errs []error
	// The trailing separator makes the walk enter dir even if it is a link.
	root := dir + string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, file fs.DirEntry, err error) error {
		switch hidden := path != root && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			errs = append(errs, err)
		case hidden && file.IsDir():
			return fs.SkipDir
		case !hidden && file.Type().IsRegular():
			read, err := ReadFile(path)
			if jobs = append(jobs, read...); !errors.Is(err, ErrNotHistory) {
				errs = append(errs, err)
			}
		}
		return nil
	})
	slices.SortStableFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.Submit, b.Submit) })
	if err := errors.Join(errs...); err != nil || len(jobs) > 0 {
		return jobs, err
	}
	return nil, fmt.Errorf("%s holds no job history, and no job that is kept wrote it", dir)
}
