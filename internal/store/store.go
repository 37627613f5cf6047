// Package store is the one interface to the places where bytes live.
package store

import (
	"context"
	"io"
	"io/fs"
	"syscall"
	"time"
)

// Store is a file system. Paths are absolute, clean and slash-separated. Errors match fs.ErrNotExist, fs.ErrExist
// and fs.ErrPermission where those apply, and errors.ErrUnsupported for what a store cannot do. A store is safe for
// concurrent use. Two locations are on the same store if their Store values are equal.
type Store interface {
	// Stat follows links. A path that leads through a file does not exist.
	Stat(ctx context.Context, path string) (Info, error)
	// List returns a folder's entries sorted by name, with links followed. It fails with ErrNotDir on a file.
	List(ctx context.Context, dir string) ([]Info, error)
	// Open fails with ErrIsDir on a folder.
	Open(ctx context.Context, path string) (File, error)
	// Stage begins a job's output at dir, and fails with fs.ErrExist if anything is there. It changes nothing
	// that a reader of dir can see. The tag is unique to the job.
	Stage(ctx context.Context, dir, tag string) (Staging, error)
	// Branch joins the staging that another process began with the same dir and tag, and fails with fs.ErrNotExist
	// if this machine does not see it. Keep on one of its drafts publishes nothing: it makes the files complete and
	// durable and, unless there are none, calls handOver before it returns. The draft is then no longer this
	// process's to discard.
	Branch(ctx context.Context, dir, tag string, handOver HandOver) (Drafter, error)

	// Create begins a file that appears at path, whole, on Commit. It makes missing parents. Unless the options
	// say to replace it, a file at path fails Create or Commit with fs.ErrExist. A folder is never replaced.
	Create(ctx context.Context, path string, opts CreateOptions) (Upload, error)
	// Append writes at the end of a file that exists.
	Append(ctx context.Context, path string) (io.WriteCloser, error)
	// Mkdir makes a folder and its missing parents. A folder that is there already is no error; a file is.
	Mkdir(ctx context.Context, dir string) error
	// Rename moves a file or a folder to a path whose parent exists. It fails with fs.ErrExist if anything is
	// there, even an empty folder.
	Rename(ctx context.Context, from, to string) error
	// Remove removes a file, a link or an empty folder, and fails with ErrNotEmpty on any other folder.
	Remove(ctx context.Context, path string) error
	// RemoveAll removes path and all below it, without following links. A missing path is no error.
	RemoveAll(ctx context.Context, path string) error
	// Change sets attributes. A store ignores those that it does not keep.
	Change(ctx context.Context, path string, to Attributes) error
}

// TrashKeeper is a store whose server can ask that removed files go to the trash.
type TrashKeeper interface {
	// TrashInterval is the server's fs.trash.interval, and 0 if it has none.
	TrashInterval(ctx context.Context) (time.Duration, error)
}

// Copier is a store whose server can copy a file by itself.
type Copier interface {
	// Copy is Create, with the bytes of the file at from.
	Copy(ctx context.Context, from, to string, opts CreateOptions) error
}

// BulkRemover is a store that can remove many files with one request.
type BulkRemover interface {
	// RemoveFiles takes paths that are known to be files. If it fails, some may be gone.
	RemoveFiles(ctx context.Context, paths []string) error
}

// Locator is a store that knows which machines hold a file's bytes.
type Locator interface {
	// Hosts returns a file's blocks, in order.
	Hosts(ctx context.Context, path string) ([]Block, error)
}

// Block is a range of a file, and the machines that hold a copy of it.
type Block struct {
	Start, Length int64
	// Hosts has each machine's name and also its IP address.
	Hosts []string
}

// Errors that stores wrap. ErrNotEmpty also matches fs.ErrExist, so test for it first.
const (
	ErrIsDir    = syscall.EISDIR
	ErrNotDir   = syscall.ENOTDIR
	ErrNotEmpty = syscall.ENOTEMPTY
)

// Info describes a file or a folder.
type Info struct {
	Name string
	// Size of a folder is 0, except on the local disk.
	Size    int64
	Mode    fs.FileMode
	ModTime time.Time
	// BlockSize is 0 where the store has no blocks of its own.
	BlockSize    int64
	Owner, Group string
	// Replication is the number of copies of a file, and 0 for a folder.
	Replication int
	// Link marks a symbolic link. The other fields describe its target. A link that leads nowhere does not exist
	// for Stat, and List describes the link itself.
	Link bool
	// ID is zero on a store that does not number its files.
	ID FileID
}

// FileID is what a file keeps under all its names. Volume is 0 on HDFS, where two clusters may use the same Number.
type FileID struct{ Volume, Number uint64 }

// IsDir reports whether i describes a folder.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

// Attributes is a change to a file or a folder. Zero fields change nothing.
type Attributes struct {
	// Mode holds the permission bits and fs.ModeSticky.
	Mode         *fs.FileMode
	Owner, Group string
	ModTime      time.Time
	Replication  int
}

// CreateOptions says how Create publishes its file.
type CreateOptions struct {
	// Replace lets the file take the place of another.
	Replace bool
	// Durable makes Commit wait until the file would outlive a power cut, so that the caller may remove its source.
	Durable bool
	// Unseen says that the folder is new, and the caller's alone until it publishes or removes it. A store may then
	// write the file in place.
	Unseen bool
	// Checked says that the caller has just seen that the parent is a folder, and that no folder is at the path.
	Checked bool
	// Private makes a file that only its owner can read, from its first byte.
	Private bool
	// Size is the expected length, or 0 if it is not known. It is a hint for choosing part sizes.
	Size int64
}

// Upload is a file while it is written, for one goroutine. Readers see it whole or not at all.
type Upload interface {
	io.Writer
	Commit(ctx context.Context) error
	// Abort removes all that was not published, even if the context given to Create is done. It may follow Commit.
	Abort(ctx context.Context) error
}

// File is an open file, for one goroutine. Reading it from front to back is fast on every store.
type File interface {
	io.ReaderAt
	io.Closer
}

// Drafter is where attempts write.
type Drafter interface {
	// Draft begins one attempt's share of the output. It costs nothing until it is used.
	Draft(attempt string) Draft
}

// HandOver takes the receipt for a branch's draft, which is never empty, to the process that began the staging.
type HandOver = func(attempt string, receipt []byte)

// Staging is a job's output while it is built. Readers see it whole or not at all. It is safe for concurrent use.
type Staging interface {
	Drafter
	// Received is a draft that a branch handed over, for Keep or Discard only. With no receipt, it has nothing to keep.
	Received(attempt string, receipt []byte) Draft
	// Commit makes the kept drafts durable and publishes them, with a _SUCCESS file if marked. It fails with
	// fs.ErrExist rather than replace anything.
	Commit(ctx context.Context, marked bool) error
	// Abort removes all that was not published, the drafts of branches included. It may follow Commit.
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

// Resolver finds the store for a name: a URI, or a bare path on the default store. It does not expand globs.
// Resolving a Location's String gives the same Location.
type Resolver interface {
	Resolve(ctx context.Context, name string) (Location, error)
}
