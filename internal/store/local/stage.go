package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"kozo/internal/store"
	"kozo/internal/store/staging"
)

// lockName is the file in a hidden folder that its job keeps locked while it lives. It is a file, and not the folder
// itself, because NFS shares only the locks on files between machines.
const lockName = ".lock"

// stage is the local side of a staging.Backend.
type stage struct {
	disk
	dir, hidden string
	// parents are the folders that were made for the output, outermost first.
	parents []string

	mu   sync.Mutex
	lock *os.File
}

// Stage implements store.Store. It also removes what killed jobs left while building the same output.
func (s *Store) Stage(ctx context.Context, dir, tag string) (store.Staging, error) {
	prefix := staging.Prefix(dir)
	s.sweep(prefix) // even if the output exists: a job may have been killed just after publishing it
	if _, err := s.tree.lstat(dir); err == nil {
		return nil, &fs.PathError{Op: "create", Path: dir, Err: syscall.EEXIST}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	st := &stage{disk: disk{s}, dir: dir, hidden: prefix + tag}
	err := st.claim()
	// Another job may take away a parent that it made, or the hidden folder before it is locked.
	for retries := 8; retries > 0 && errors.Is(err, fs.ErrNotExist); retries-- {
		err = st.claim()
	}
	if err != nil {
		st.removeParents()
		return nil, err
	}
	return staging.New(ctx, store.Location{Store: s, Root: s.root, Path: st.hidden}, st)
}

// Branch implements store.Store.
func (s *Store) Branch(ctx context.Context, dir, tag string, handOver store.HandOver) (store.Drafter, error) {
	hidden := store.Location{Store: s, Root: s.root, Path: staging.Prefix(dir) + tag}
	return staging.Branch(ctx, hidden, lockName, disk{s}, handOver)
}

// claim makes the hidden folder and locks it.
func (st *stage) claim() error {
	tree := st.store.tree
	err := tree.mkdir(st.hidden, 0o700)
	if errors.Is(err, fs.ErrNotExist) {
		var made []string
		made, err = st.store.mkdirAll(path.Dir(st.dir))
		if st.parents = append(st.parents, made...); err == nil {
			err = tree.mkdir(st.hidden, 0o700)
		}
	}
	if err != nil {
		// The user knows the output by its own name, and a clash of tags is not an output that exists.
		if errno, ok := errors.AsType[syscall.Errno](err); ok && errno != syscall.EEXIST {
			return &fs.PathError{Op: "create", Path: st.dir, Err: errno}
		}
		return err
	}
	lock, err := st.store.openLock(st.hidden)
	if err != nil {
		return errors.Join(err, tree.removeAll(st.hidden))
	}
	// Where the file system has no locks, no sweep gets one either.
	for errors.Is(unix.Flock(int(lock.Fd()), unix.LOCK_EX), unix.EINTR) {
		continue
	}
	if !st.store.guards(lock, st.hidden) {
		swept := &fs.PathError{Op: "create", Path: st.dir, Err: syscall.ENOENT}
		return errors.Join(swept, lock.Close(), tree.removeAll(st.hidden))
	}
	st.lock = lock
	return nil
}

func (s *Store) openLock(hidden string) (*os.File, error) {
	return s.tree.open(path.Join(hidden, lockName), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
}

// guards reports whether lock is still the folder's. Since it was opened, a sweep may have taken the folder away, and
// its job may have made it again.
func (s *Store) guards(lock *os.File, hidden string) bool {
	opened, openedErr := lock.Stat()
	current, err := s.tree.lstat(path.Join(hidden, lockName))
	return openedErr == nil && err == nil && os.SameFile(opened, current)
}

// sweep removes the user's hidden folders that start with prefix and that no job holds. What it cannot remove
// is in nobody's way.
func (s *Store) sweep(prefix string) {
	dir, start := path.Split(prefix)
	folder, err := s.tree.open(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if strings.HasPrefix(name, start) {
			s.removeIfDead(dir + name)
		}
	}
}

func (s *Store) removeIfDead(hidden string) {
	info, err := s.tree.lstat(hidden)
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return
	}
	lock, err := s.openLock(hidden)
	if err != nil {
		return
	}
	// Renaming it under the lock tells a job that was just about to lock it to start again.
	doomed := hidden + "~"
	dead := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil && s.guards(lock, hidden) &&
		s.rename(hidden, doomed, unix.Renameat) == nil
	_ = lock.Close() // first, since NFS cannot remove a folder with an open file
	if dead {
		_ = s.tree.removeAll(doomed)
	}
}

// disk is a staging.Disk.
type disk struct{ store *Store }

func (d disk) Mkdir(_ context.Context, dir string) error { return d.store.mkdir(dir) }
func (d disk) Sync(folder string) error                  { return d.store.syncTree(folder) }

func (d disk) Create(_ context.Context, name string) (io.WriteCloser, error) {
	f, err := d.store.create(name, os.O_TRUNC, false)
	if err != nil {
		return nil, err
	}
	return &growingFile{file: f}, nil
}

// Publish waits for the disk twice: for the files, so that a crash cannot leave the name on incomplete output, and
// for the name, so that a job that has succeeded stays so.
func (st *stage) Publish(ctx context.Context, folder string) error {
	if err := st.store.syncTree(folder); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := st.store.Rename(ctx, folder, st.dir); err != nil {
		return err
	}
	for _, name := range append(st.parents, st.dir) {
		if err := st.store.syncEntries(path.Dir(name)); err != nil {
			return fmt.Errorf("the output is whole, but a power cut could still lose it: %w", err)
		}
	}
	st.parents = nil
	return nil
}

func (st *stage) Release(context.Context) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.lock != nil {
		_ = st.lock.Close() // first, as in removeIfDead
		st.lock = nil
	}
	// Under another name, the folder is out of the reach of a branch that still writes.
	doomed := st.hidden + "~"
	if err := st.store.rename(st.hidden, doomed, unix.Renameat); err != nil && !errors.Is(err, fs.ErrNotExist) {
		doomed = st.hidden
	}
	err := st.store.tree.removeAll(doomed)
	st.removeParents()
	return err
}

// removeParents removes the folders that were made for the output, unless something else has come to use them.
func (st *stage) removeParents() {
	for _, dir := range slices.Backward(st.parents) {
		_ = st.store.tree.remove(dir)
	}
	st.parents = nil
}
