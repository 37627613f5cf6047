package locate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/history"
	"kozo/internal/problem"
	"kozo/internal/store"
)

// onCluster looks for a job where the configured cluster keeps histories: those just ended, the archive, and last
// the staging folders of running jobs. notKept is the error if no cluster is configured.
func (f Finder) onCluster(ctx context.Context, name string, notKept error, visit func(*history.Job)) error {
	serial := name[strings.IndexByte(name, '_')+1:]
	job := "job_" + serial
	number, _ := strconv.Atoi(serial[strings.IndexByte(serial, '_')+1:]) // One too large is in no archive.
	staging := f.Settings.String("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging")
	fresh := f.Settings.String("mapreduce.jobhistory.intermediate-done-dir", staging+"/history/done_intermediate")
	done := f.Settings.String("mapreduce.jobhistory.done-dir", staging+"/history/done")

	var searched []string
	for _, place := range []struct{ dir, pattern string }{
		{fresh, "*/" + job + "-*.jhist"},
		{done, fmt.Sprintf("*/*/*/%06d/%s-*.jhist", number/1000, job)},
		{staging, "*/.staging/" + job + "/" + job + "_*.jhist"},
	} {
		uri, ok := f.clusterURI(place.dir)
		if !ok {
			continue
		}
		dir, err := f.Resolver.Resolve(ctx, uri)
		if err != nil {
			return fmt.Errorf("%w; look for it in %s: %w", notKept, conf.MaskText(uri), err)
		}
		matches, err := glob(ctx, dir, strings.Split(place.pattern, "/"))
		if len(matches) > 0 {
			return readFile(ctx, matches[len(matches)-1], visit) // Each restart of a running job's master begins a file.
		}
		if err != nil {
			return fmt.Errorf("%w; look for it in %s: %w", notKept, dir, err)
		}
		searched = append(searched, dir.String())
	}
	if searched == nil {
		return notKept
	}
	return problem.New(problem.Failure, "%w, nor any that you may read in %s", notKept, strings.Join(searched, " or ")).
		WithFix("check the id, and that HADOOP_CONF_DIR is that of the job's cluster")
}

// clusterURI puts a bare path on fs.defaultFS, and reports false if that is not set.
func (f Finder) clusterURI(dir string) (string, bool) {
	if scheme, _, _ := store.SplitURI(dir); scheme != "" {
		return dir, true
	}
	root := strings.TrimSpace(f.Settings.Get("fs.defaultFS"))
	scheme, authority, _ := store.SplitURI(conf.FileSystemURI(root))
	return scheme + "://" + authority + "/" + strings.TrimPrefix(dir, "/"), root != ""
}

// glob differs from store.Glob in passing over the folders that it may not read, as other users' are.
func glob(ctx context.Context, dir store.Location, pattern []string) ([]store.Location, error) {
	matches, err := store.NameMatcher(pattern[0])
	if err != nil {
		return nil, err
	}
	entries, err := dir.Store.List(ctx, dir.Path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	var found []store.Location
	for _, entry := range entries {
		switch {
		case !matches(entry.Name):
		case len(pattern) == 1:
			found = append(found, dir.Join(entry.Name))
		case entry.IsDir():
			below, belowErr := glob(ctx, dir.Join(entry.Name), pattern[1:])
			found, err = append(found, below...), errors.Join(err, belowErr)
		}
	}
	return found, err
}
