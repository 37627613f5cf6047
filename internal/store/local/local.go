// Package local is the store for this machine's disk, and for the embedded store, which is one folder of it.
package local

import (
	"context"
	"errors"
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
)

// Store is a store.Store on a local disk or a mounted file system. Its files are bare *os.Files.
type Store struct {
	tree tree
	// root starts the URI of a draft.
	root     string
	embedded bool
	// users and groups map ids to names.
	users, groups sync.Map
}

// New returns the machine's own file system.
func New() *Store { return &Store{tree: machine{}, root: store.LocalRoot} }

// Stat implements store.Store.
func (s *Store) Stat(_ context.Context, name string) (store.Info, error) {
	found, err := s.tree.lstat(name)
	if errors.Is(err, store.ErrNotDir) {
		err = &fs.PathError{Op: "stat", Path: name, Err: syscall.ENOENT}
	}
	if err != nil {
		return store.Info{}, err
	}
	return s.follow(name, found)
}

// follow describes what an entry leads to. If that fails, it describes the link.
func (s *Store) follow(name string, entry fs.FileInfo) (info store.Info, err error) {
	isLink := entry.Mode()&fs.ModeSymlink != 0
	if isLink {
		var target fs.FileInfo
		if target, err = s.tree.stat(name); err == nil {
			entry = target
		}
	}
	info = s.describe(entry)
	_, info.Name = path.Split(name)
	info.Link = isLink
	return info, err
}

// List implements store.Store. Like Hadoop, it leaves out the checksum file that Hadoop puts beside a local file.
func (s *Store) List(_ context.Context, dir string) ([]store.Info, error) {
	folder, err := s.tree.open(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	infos := make([]store.Info, 0, len(names))
	for _, name := range names {
		if !s.embedded && isChecksumFile(name, names) {
			continue
		}
		name = path.Join(dir, name)
		entry, err := s.tree.lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		info, _ := s.follow(name, entry) // whoever opens a broken link learns why it is broken
		infos = append(infos, info)
	}
	return infos, nil
}

func isChecksumFile(name string, sortedSiblings []string) bool {
	if len(name) <= len("..crc") || name[0] != '.' || !strings.HasSuffix(name, ".crc") {
		return false
	}
	_, found := slices.BinarySearch(sortedSiblings, name[1:len(name)-len(".crc")])
	return found
}

// Open implements store.Store. The file is an *os.File.
func (s *Store) Open(_ context.Context, name string) (store.File, error) {
	f, err := s.tree.open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && info.IsDir() {
		err = &fs.PathError{Op: "open", Path: name, Err: store.ErrIsDir}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Append implements store.Store.
func (s *Store) Append(_ context.Context, name string) (io.WriteCloser, error) {
	f, err := s.tree.open(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Mkdir implements store.Store.
func (s *Store) Mkdir(_ context.Context, dir string) error {
	_, err := s.mkdirAll(dir)
	return err
}

// mkdirAll returns the folders that it made, outermost first, even if it fails.
func (s *Store) mkdirAll(dir string) (made []string, err error) {
	err = s.mkdir(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != "/" {
		if made, err = s.mkdirAll(path.Dir(dir)); err != nil {
			return made, err
		}
		err = s.mkdir(dir)
	}
	if err == nil {
		return append(made, dir), nil
	}
	if info, statErr := s.tree.stat(dir); statErr == nil && info.IsDir() {
		return made, nil
	} else if statErr == nil {
		err = &fs.PathError{Op: "mkdir", Path: dir, Err: store.ErrNotDir}
	}
	return made, err
}

// Remove implements store.Store.
func (s *Store) Remove(_ context.Context, name string) error { return s.tree.remove(name) }

// RemoveAll implements store.Store. It refuses the root.
func (s *Store) RemoveAll(_ context.Context, name string) error {
	if name == "/" {
		return &fs.PathError{Op: "remove", Path: name, Err: syscall.EPERM}
	}
	return s.tree.removeAll(name)
}
