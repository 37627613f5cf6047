package web

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/id"
)

// Library is the jobs that `kozo ui` was pointed at. A nil one stands for the data directory, whose jobs can be
// opened in any case, so that tracking URLs work.
type Library struct {
	mu   sync.Mutex
	jobs map[id.Job]shelved
}

// shelved is a job's summary and the means to read it, since a folder's histories may not all fit in memory.
type shelved struct {
	summary history.Summary
	tasks   int
	// entry is set for a job in the data directory, path for a local file, and job for the rest.
	entry home.Entry
	path  string
	job   *history.Job
}

// Add lists a job. Of two histories of one job it keeps the fuller. It may be called from several goroutines.
func (l *Library) Add(job *history.Job) {
	item := shelved{summary: job.Summary(), tasks: len(job.Tasks), path: job.Path}
	if job.LogsDir != "" {
		item.entry, _ = home.Find(string(job.ID)) // If it has just been pruned, opening it will say so.
	} else if job.Path == "" {
		item.job = job
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.jobs == nil {
		l.jobs = map[id.Job]shelved{}
	}
	if old, ok := l.jobs[job.ID]; !ok || item.tasks > old.tasks {
		l.jobs[job.ID] = item
	}
}

// Len is the number of jobs.
func (l *Library) Len() int { return len(l.jobs) }

// list gives the oldest job first.
func (l *Library) list() ([]history.Summary, error) {
	if l == nil {
		return history.List()
	}
	summaries := make([]history.Summary, 0, len(l.jobs))
	for _, item := range l.jobs {
		if item.entry.ID != "" {
			item.summary = history.Summarize(item.entry)
		}
		summaries = append(summaries, item.summary)
	}
	slices.SortFunc(summaries, func(a, b history.Summary) int {
		return cmp.Or(cmp.Compare(a.Submit, b.Submit), cmp.Compare(a.ID, b.ID))
	})
	return summaries, nil
}

func (l *Library) load(name id.Job) (*history.Job, error) {
	var item shelved
	if l != nil {
		item = l.jobs[name]
	}
	if item.job != nil {
		return item.job, nil
	}
	if item.path == "" || item.entry.ID != "" {
		entry, err := home.Find(string(name))
		if err != nil {
			return nil, err
		}
		return history.Load(entry), nil
	}
	jobs, err := history.ReadFile(item.path)
	if at := slices.IndexFunc(jobs, func(job *history.Job) bool { return job.ID == name }); at >= 0 {
		return jobs[at], nil
	}
	return nil, cmp.Or(err, fmt.Errorf("%s no longer holds %s", item.path, name))
}
