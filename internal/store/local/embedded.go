package local

import (
	"fmt"
	"io/fs"
	"os"
)

// EmbeddedRoot is the scheme and the empty authority of the embedded store's URIs.
const EmbeddedRoot = "hdfs://"

// The modes that HDFS gives to what it creates.
const (
	hdfsFileMode fs.FileMode = 0o644
	hdfsDirMode  fs.FileMode = 0o755
)

// Embedded returns a stand-in for HDFS that keeps its files in dir, which it makes private if it has to make it.
// No path and no link leads out of dir. The caller closes the store.
func Embedded(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the embedded store: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open the embedded store: %w", err)
	}
	return &Store{tree: confined{root}, root: EmbeddedRoot, embedded: true}, nil
}

// Close releases the folder of an embedded store.
func (s *Store) Close() error {
	if c, ok := s.tree.(confined); ok {
		return c.root.Close()
	}
	return nil
}

// mkdir makes one folder: with the umask's mode on the disk, and with HDFS's in the embedded store.
func (s *Store) mkdir(dir string) error {
	err := s.tree.mkdir(dir, 0o777)
	if err != nil || !s.embedded {
		return err
	}
	return s.tree.chmod(dir, hdfsDirMode)
}

// create makes one file, with modes as for mkdir unless it is private.
func (s *Store) create(name string, flag int, private bool) (*os.File, error) {
	if private {
		return s.tree.open(name, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	}
	f, err := s.tree.open(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil || !s.embedded {
		return f, err
	}
	if err := f.Chmod(hdfsFileMode); err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}
