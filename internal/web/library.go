package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/id"
	"kozo/internal/locate"
)

// Library is the jobs that `kozo ui` was pointed at, oldest first. An empty one stands for the data directory, whose
// jobs can be opened in any case, so that tracking URLs work.
type Library []shelved

// shelved is a job's summary and where to read the rest, since a folder's histories may not all fit in memory.
type shelved struct {
	summary history.Summary
	// path is a file on any store, and empty for a job in the data directory.
	path string
}

// ReadLibrary lists the jobs that names mean. Like locate.Digests, it may return both jobs and an error.
func ReadLibrary(ctx context.Context, names []string) (Library, error) {
	all, err := locate.Digests(ctx, names, func(job *history.Job) shelved {
		if job.LogsDir != "" {
			return shelved{summary: job.Summary()}
		}
		return shelved{job.Summary(), job.Path}
	})
	// A page's address has only the id, so of two jobs with one id the later is shown.
	latest := map[id.Job]history.Millis{}
	for _, item := range all {
		latest[item.summary.ID] = item.summary.Submit
	}
	return slices.DeleteFunc(all, func(item shelved) bool { return item.summary.Submit != latest[item.summary.ID] }), err
}

func (l Library) list() ([]history.Summary, error) {
	if len(l) == 0 {
		return history.List()
	}
	summaries := make([]history.Summary, len(l))
	for i, item := range l {
		if summaries[i] = item.summary; item.path != "" {
			continue
		}
		if entry, err := home.Find(string(item.summary.ID)); err == nil { // If it has been pruned, opening it will say so.
			summaries[i] = history.Summarize(entry)
		}
	}
	return summaries, nil
}

// load never takes name, which comes from a request, for a path.
func (l Library) load(ctx context.Context, name id.Job) (*history.Job, error) {
	shelf := slices.IndexFunc(l, func(item shelved) bool { return item.summary.ID == name })
	if shelf < 0 || l[shelf].path == "" {
		entry, err := home.Find(string(name))
		if err != nil {
			return nil, err
		}
		return history.Load(entry), nil
	}
	jobs, err := locate.Jobs(ctx, l[shelf].path)
	if at := slices.IndexFunc(jobs, func(job *history.Job) bool { return job.ID == name }); at >= 0 {
		return jobs[at], nil
	}
	return nil, cmp.Or(err, fmt.Errorf("%s no longer holds %s", l[shelf].path, name))
}
