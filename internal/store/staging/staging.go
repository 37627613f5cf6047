// Package staging builds a job's output on a store that can rename folders.
//
//	parent/.out.kozo-TAG/ATTEMPT/   a draft; Keep moves its files to output/
//	parent/.out.kozo-TAG/output/    the kept files; Commit adds _SUCCESS and renames it to parent/out
//
// A crash before that rename leaves only the hidden folder. After it, the output is whole.
//
// Making and removing a folder can cost more than all the rest of a small task, so folders are renamed instead: the
// first draft that is kept becomes output/, and a later one, once emptied, serves the next attempt.
//
// Another process writes only in the folders of its own drafts, and only the job's process moves files out of them.
package staging

import (
	"context"
	"errors"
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

// Disk is how drafts are written on a store. No method makes a missing parent.
type Disk interface {
	// Mkdir fails with fs.ErrExist if the folder is there.
	Mkdir(ctx context.Context, dir string) error
	// Create starts a file. It need not be atomic.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// Sync makes a folder of closed files durable.
	Sync(folder string) error
}

// Backend is what differs from store to store.
type Backend interface {
	Disk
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

	mu        sync.Mutex
	hasOutput bool
	// spare holds the paths of emptied drafts.
	spare []string
}

// New stages in a hidden folder that the caller has made. If it fails, it releases the backend.
func New(ctx context.Context, hidden store.Location, backend Backend) (store.Staging, error) {
	s := &staging{backend: backend, hidden: hidden, output: hidden.Join("output").Path}
	if err := ctx.Err(); err != nil {
		return nil, errors.Join(err, s.Abort(ctx))
	}
	return s, nil
}

// makeOutput makes the output folder if there is none yet, and then reports whether it made it out of d, which may
// be nil.
func (s *staging) makeOutput(ctx context.Context, d *draft) (usedDraft bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasOutput {
		return false, nil
	}
	if usedDraft = d != nil && d.made; usedDraft {
		err = s.hidden.Store.Rename(ctx, d.dir.Path, s.output)
	} else {
		err = s.backend.Mkdir(ctx, s.output)
		if errors.Is(err, fs.ErrExist) { // a reply was lost
			err = nil
		}
	}
	s.hasOutput = err == nil
	return usedDraft, err
}

func (s *staging) addSpare(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spare = append(s.spare, dir)
}

func (s *staging) takeSpare() (dir string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.spare) == 0 {
		return "", false
	}
	dir, s.spare = s.spare[0], s.spare[1:]
	return dir, true
}

func (s *staging) Draft(attempt string) store.Draft {
	return &draft{folder{disk: s.backend, dir: s.hidden.Join(attempt)}, s}
}

func (s *staging) Commit(ctx context.Context, marked bool) error {
	if _, err := s.makeOutput(ctx, nil); err != nil {
		return err
	}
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
func (s *staging) merge(ctx context.Context, from, to string) error {
	files := s.hidden.Store
	entry, entryErr := files.Stat(ctx, from)
	old, oldErr := files.Stat(ctx, to)
	for _, err := range []error{entryErr, oldErr} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // as a link that leads nowhere does not
			return err
		}
	}
	if old.IsDir() && entry.IsDir() && !old.Link && !entry.Link {
		if err := s.move(ctx, from, to, s.merge); err != nil {
			return err
		}
		return files.RemoveAll(ctx, from)
	}
	if err := files.RemoveAll(ctx, to); err != nil {
		return err
	}
	return files.Rename(ctx, from, to)
}

func (s *staging) lockAndMerge(ctx context.Context, from, to string) error {
	s.clash.Lock()
	defer s.clash.Unlock()
	return s.merge(ctx, from, to)
}

type mergeFunc func(ctx context.Context, from, to string) error

// move empties the folder from into the folder to.
func (s *staging) move(ctx context.Context, from, to string, onClash mergeFunc) error {
	entries, err := s.hidden.Store.List(ctx, from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.moveOne(ctx, path.Join(from, entry.Name), path.Join(to, entry.Name), onClash); err != nil {
			return err
		}
	}
	return nil
}

func (s *staging) moveOne(ctx context.Context, from, to string, onClash mergeFunc) error {
	err := s.hidden.Store.Rename(ctx, from, to)
	if errors.Is(err, fs.ErrExist) {
		return onClash(ctx, from, to)
	}
	return err
}
