// Package locate turns the JOB of a command line into histories.
//
// JOB is a job or application id, a history file, a folder of them, or a job's output folder, on any store. The
// empty name is the latest job.
package locate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"kozo/internal/conf"
	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/problem"
	"kozo/internal/store/resolve"
)

// Finder finds jobs. Its settings say where a cluster keeps its histories.
type Finder struct {
	Settings *conf.Conf
	Resolver *resolve.Resolver
}

// Native returns the finder of kozo's own commands, to which a bare path is a local file. The caller closes it.
func Native() (Finder, error) {
	settings, err := conf.LoadSite(os.Getenv)
	if err != nil {
		return Finder{}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return Finder{}, err
	}
	return Finder{settings, resolve.Native(settings, dir)}, nil
}

// Close closes the stores that were opened.
func (f Finder) Close() error { return f.Resolver.Close() }

// Jobs is Find with a Native finder.
func Jobs(ctx context.Context, name string) ([]*history.Job, error) {
	return Digests(ctx, []string{name}, whole)
}

func whole(job *history.Job) *history.Job { return job }

// Digests is Jobs for several names, and for a caller that need not hold every job at once: it keeps only what digest,
// which is called from several goroutines, makes of each. A name that fails does not stop the others. A job in the
// data directory is found whatever is wrong with Hadoop's settings.
func Digests[T any](ctx context.Context, names []string, digest func(*history.Job) T) ([]T, error) {
	found := newCollection(digest)
	var finder Finder
	var errs []error
	for _, name := range names {
		if len(names) > 1 && history.IsNeighbour(name) { // a shell's glob matches those too
			continue
		}
		if entry, err := home.Find(name); err == nil {
			found.add(history.Load(entry))
			continue
		}
		if finder.Resolver == nil {
			var err error
			if finder, err = Native(); err != nil {
				return found.sorted(), err
			}
			defer finder.Close()
		}
		errs = append(errs, finder.each(ctx, name, found.add))
	}
	return found.sorted(), errors.Join(errs...)
}

// Find returns the jobs that name means, each once, in order of submission. A file in a folder that cannot be read
// does not stop the others, so Find may return both jobs and an error.
func (f Finder) Find(ctx context.Context, name string) ([]*history.Job, error) {
	found := newCollection(whole)
	err := f.each(ctx, name, found.add)
	return found.sorted(), err
}

// each calls visit for every history that name means, from several goroutines and in no order.
func (f Finder) each(ctx context.Context, name string, visit func(*history.Job)) error {
	entry, entryErr := home.Find(name)
	if entryErr == nil {
		visit(history.Load(entry))
		return nil
	}
	if name == "" {
		return entryErr
	}
	loc, err := f.Resolver.Resolve(ctx, name)
	if err != nil {
		return err
	}
	info, err := loc.Store.Stat(ctx, loc.Path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && problem.KindOf(entryErr) != problem.Usage:
		return f.onCluster(ctx, name, entryErr, visit)
	case missing:
		return problem.New(problem.Usage, "%q is neither a job id nor a file or folder", name).
			WithFix("%s", cmp.Or(f.Resolver.LocalHint(ctx, name), "`kozo jobs` lists the ids; write a path on HDFS in full, as hdfs:///user/NAME/output"))
	case err != nil:
		return err
	case !info.IsDir():
		return readFile(ctx, loc, visit)
	}
	if entry, ok := writerOf(ctx, loc); ok {
		visit(history.Load(entry))
		return nil
	}
	copies := loc.Join("_logs/history")
	if info, err := copies.Store.Stat(ctx, copies.Path); err == nil && info.IsDir() {
		loc = copies
	}
	return readFolder(ctx, loc, visit)
}
