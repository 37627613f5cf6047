package locate

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/problem"
	"kozo/internal/store"
)

// remoteReaders is how many files are read at once from a store where the time goes in waiting.
const remoteReaders = 16

func readFile(ctx context.Context, loc store.Location, visit func(*history.Job)) error {
	jobs, err := read(ctx, loc)
	for _, job := range jobs {
		visit(job)
	}
	return err
}

func read(ctx context.Context, loc store.Location) ([]*history.Job, error) {
	if loc.IsLocal() {
		return history.ReadFile(loc.Path)
	}
	return history.ReadFrom(loc.String(), func(uri string) (history.File, error) {
		return loc.Store.Open(ctx, strings.TrimPrefix(uri, loc.Root))
	})
}

// readFolder reads every history in and below dir, and passes over files that are none.
func readFolder(ctx context.Context, dir store.Location, visit func(*history.Job)) error {
	files, listErr := listFiles(ctx, dir)
	readers := remoteReaders
	if dir.IsLocal() {
		readers = runtime.GOMAXPROCS(0)
	}
	errs := make([]error, len(files))
	var next, histories atomic.Int64
	var group sync.WaitGroup
	for range min(readers, len(files)) {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(files)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				if err := readFile(ctx, files[i], visit); !errors.Is(err, history.ErrNotHistory) {
					errs[i] = err
					histories.Add(1)
				}
			}
		})
	}
	group.Wait()
	if err := errors.Join(ctx.Err(), listErr, errors.Join(errs...)); err != nil || histories.Load() > 0 {
		return err
	}
	return problem.New(problem.Failure, "%s holds no job history, and no job that is kept wrote it", display(dir)).
		WithFix("give the job's id or its history file")
}

// listFiles leaves out hidden names, links to folders, and the files that lie beside a history.
func listFiles(ctx context.Context, dir store.Location) ([]store.Location, error) {
	entries, err := dir.Store.List(ctx, dir.Path)
	var files []store.Location
	for _, entry := range entries {
		switch {
		case strings.HasPrefix(entry.Name, "."):
		case entry.IsDir() && !entry.Link:
			below, belowErr := listFiles(ctx, dir.Join(entry.Name))
			files, err = append(files, below...), errors.Join(err, belowErr)
		case entry.Mode.IsRegular() && !history.IsNeighbour(entry.Name):
			files = append(files, dir.Join(entry.Name))
		}
	}
	return files, err
}

func display(loc store.Location) string {
	if loc.IsLocal() {
		return loc.Path
	}
	return loc.String()
}

// writerOf finds the latest job that published its output at dir, unless something else has done so since.
func writerOf(ctx context.Context, dir store.Location) (home.Entry, bool) {
	entries, _ := home.List() // With no registry, the folder must speak for itself.
	for _, entry := range slices.Backward(entries) {
		if summary := history.Summarize(entry); summary.State == history.Succeeded && sameFolder(summary.Output, dir) {
			marker, err := dir.Store.Stat(ctx, dir.Join("_SUCCESS").Path)
			return entry, err != nil || marker.ModTime.Sub(summary.Finish.Time()) < time.Minute // A file server has its own clock.
		}
	}
	return home.Entry{}, false
}

func sameFolder(uri string, dir store.Location) bool {
	path, local := strings.CutPrefix(uri, store.LocalRoot)
	if !local || !dir.IsLocal() {
		return uri == dir.String()
	}
	a, errA := os.Stat(path)
	b, errB := os.Stat(dir.Path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
