// Package store is the one interface to the places where bytes live.
package store

import (
	"context"
	"io"
	"io/fs"
	"time"
)

// Store is a file system. Paths are absolute, clean and slash-separated. Errors match fs.ErrNotExist, fs.ErrExist
// and fs.ErrPermission where those apply. A store is safe for concurrent use.
type Store interface {
	// Stat follows links.
	Stat(ctx context.Context, path string) (Info, error)
	// List returns a folder's entries sorted by name, with links followed.
	List(ctx context.Context, dir string) ([]Info, error)
	Open(ctx context.Context, path string) (File, error)
	// Stage begins a job's output at dir, and fails with fs.ErrExist if anything is there. It changes nothing
	// that a reader of dir can see. The tag is unique to the job.
	Stage(ctx context.Context, dir, tag string) (Staging, error)
}

// Info describes a file or a folder.
type Info struct {
	Name    string
	Size    int64
	Mode    fs.FileMode
	ModTime time.Time
	// BlockSize is 0 where the store has no blocks of its own.
	BlockSize int64
}

// File is an open file, for one goroutine. Reading it from front to back is fast on every store.
type File interface {
	io.ReaderAt
	io.Closer
}

// Staging is a job's output while it is built. Readers see it whole or not at all.
type Staging interface {
	// Draft begins one attempt's share of the output. It costs nothing until it is used.
	Draft(attempt string) Draft
	// Commit makes the kept drafts durable and publishes them, with a _SUCCESS file if marked. It fails with
	// fs.ErrExist rather than replace anything.
	Commit(ctx context.Context, marked bool) error
	// Abort removes all that was not published. It may follow Commit.
	Abort(ctx context.Context) error
}

// Draft is the files of one attempt. It ends with Keep or Discard.
type Draft interface {
	// Create starts a file. The caller closes it before Keep or Discard.
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	// URI is the folder in which a script may put side files. It exists once Create or Prepare has been called.
	URI() string
	Prepare(ctx context.Context) error
	// Keep adds the attempt's files, side files included, to the job's output.
	Keep(ctx context.Context) error
	Discard(ctx context.Context) error
}

// Location is a path on a store.
type Location struct {
	Store Store
	// Root is the scheme and authority as Hadoop prints them: "file:" or "hdfs://host:8020".
	Root string
	Path string
}

// String is the URI as Hadoop prints it, with nothing escaped.
func (l Location) String() string { return l.Root + l.Path }

// Resolver finds the store for a name: a URI, or a bare path on the default store. It does not expand globs.
// Resolving a Location's String gives the same Location.
type Resolver interface {
	Resolve(ctx context.Context, name string) (Location, error)
}
