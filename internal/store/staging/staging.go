// Package staging builds a job's output on a store that can rename folders.
//
//	parent/.out.kozo-TAG/ATTEMPT/   a draft; Keep moves its files to output/
//	parent/.out.kozo-TAG/output/    the kept files; Commit adds _SUCCESS and renames it to parent/out
//
// A crash before that rename leaves only the hidden folder. After it, the output is whole.
package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"kozo/internal/store"
)

// Prefix is how the hidden folders of the output dir begin. The job's tag follows.
func Prefix(dir string) string {
	const longest = 128 // leaves room for the tag in a file name
	name := path.Base(dir)
	return path.Join(path.Dir(dir), "."+strings.ToValidUTF8(name[:min(len(name), longest)], "")+".kozo-")
}

// Backend is what differs from store to store.
type Backend interface {
	// Create starts a file in a folder that exists. It need not be atomic.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// Publish makes a finished folder durable and renames it to the job's output, or fails with fs.ErrExist.
	Publish(ctx context.Context, folder string) error
	// Release removes the hidden folder. It may be called again.
	Release(ctx context.Context) error
}

type staging struct {
	backend Backend
	hidden  store.Location
	output  string
	// clash is held while two drafts' files of the same name are sorted out.
	clash sync.Mutex
}

// New stages in a hidden folder that the caller has made. If it fails, it releases the backend.
func New(ctx context.Context, hidden store.Location, backend Backend) (store.Staging, error) {
	s := &staging{backend: backend, hidden: hidden, output: hidden.Join("output").Path}
	if err := hidden.Store.Mkdir(ctx, s.output); err != nil {
		return nil, errors.Join(err, s.Abort(ctx))
	}
	return s, nil
}

func (s *staging) Draft(attempt string) store.Draft {
	return &draft{staging: s, dir: s.hidden.Join(attempt)}
}

func (s *staging) Commit(ctx context.Context, marked bool) error {
	if marked {
		marker, err := s.backend.Create(ctx, path.Join(s.output, "_SUCCESS"))
		if err != nil {
			return err
		}
		if err := marker.Close(); err != nil {
			return err
		}
	}
	if err := s.backend.Publish(ctx, s.output); err != nil {
		return err
	}
	// The output stands, whatever becomes of the leftovers. Abort tries again and reports.
	_ = s.Abort(ctx)
	return nil
}

func (s *staging) Abort(ctx context.Context) error {
	return s.backend.Release(context.WithoutCancel(ctx))
}

// merge settles a name that two drafts share as Hadoop does: folders are merged, and otherwise the later one wins.
func (s *staging) merge(ctx context.Context, entry store.Info, from, to string) error {
	files := s.hidden.Store
	old, err := files.Stat(ctx, to)
	if err == nil && old.IsDir() && entry.IsDir() && !old.Link && !entry.Link {
		return s.move(ctx, from, to, s.merge)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := files.RemoveAll(ctx, to); err != nil {
		return err
	}
	return files.Rename(ctx, from, to)
}

func (s *staging) lockAndMerge(ctx context.Context, entry store.Info, from, to string) error {
	s.clash.Lock()
	defer s.clash.Unlock()
	return s.merge(ctx, entry, from, to)
}

// move empties the folder from into the folder to.
func (s *staging) move(ctx context.Context, from, to string, onClash func(context.Context, store.Info, string, string) error) error {
	entries, err := s.hidden.Store.List(ctx, from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := path.Join(from, entry.Name), path.Join(to, entry.Name)
		err := s.hidden.Store.Rename(ctx, source, target)
		if errors.Is(err, fs.ErrExist) {
			err = onClash(ctx, entry, source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type draft struct {
	staging *staging
	dir     store.Location
	made    bool
}

func (d *draft) URI() string { return d.dir.String() }

func (d *draft) Prepare(ctx context.Context) error {
	if d.made {
		return nil
	}
	err := d.dir.Store.Mkdir(ctx, d.dir.Path)
	d.made = err == nil
	return err
}

func (d *draft) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, fmt.Errorf("%q cannot name a file in the output folder", name)
	}
	if err := d.Prepare(ctx); err != nil {
		return nil, err
	}
	file := d.dir.Join(name)
	if strings.Contains(name, "/") {
		if err := file.Store.Mkdir(ctx, file.Parent().Path); err != nil {
			return nil, err
		}
	}
	return d.staging.backend.Create(ctx, file.Path)
}

func (d *draft) Keep(ctx context.Context) error {
	if !d.made {
		// A script may have made the folder itself.
		if _, err := d.dir.Store.Stat(ctx, d.dir.Path); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if err := d.staging.move(ctx, d.dir.Path, d.staging.output, d.staging.lockAndMerge); err != nil {
		return err
	}
	return d.Discard(ctx)
}

func (d *draft) Discard(ctx context.Context) error {
	return d.dir.Store.RemoveAll(context.WithoutCancel(ctx), d.dir.Path)
}
