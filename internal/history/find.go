package history

import (
	"os"
	"path/filepath"

	"kozo/internal/home"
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
		if addNeighbours(job, openLocal); job.Run != nil {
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
