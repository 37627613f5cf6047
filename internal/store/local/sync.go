package local

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// concurrentSyncs share one commit of the file system's journal and one flush of the drive.
const concurrentSyncs = 64

// syncTree makes a folder and all in it durable. It does not sync the whole file system, which would wait for every
// other program's writes too.
func (s *Store) syncTree(dir string) error {
	var syncs errgroup.Group
	syncs.SetLimit(concurrentSyncs)
	if err := errors.Join(s.startSyncs(&syncs, dir), syncs.Wait()); err != nil || fsyncReachesDisk {
		return err
	}
	return s.sync(dir, (*os.File).Sync)
}

func (s *Store) startSyncs(syncs *errgroup.Group, dir string) error {
	folder, err := s.tree.open(dir, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(0)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if entry.Type().IsRegular() {
			syncs.Go(func() error { return s.sync(name, fsync) })
		} else if entry.IsDir() {
			if err := s.startSyncs(syncs, name); err != nil {
				return err
			}
		}
	}
	syncs.Go(func() error { return s.sync(dir, fsync) })
	return nil
}

// syncEntries makes the names in a folder durable, unless the user may only write to the folder and not open it.
func (s *Store) syncEntries(dir string) error {
	if err := s.sync(dir, (*os.File).Sync); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (s *Store) sync(name string, sync func(*os.File) error) error {
	f, err := s.tree.open(name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return ignoreUnsupported(sync(f))
}

// ignoreUnsupported passes on the error of a sync, unless the file system has none, as some have none for folders.
func ignoreUnsupported(err error) error {
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func fsync(f *os.File) error {
	if fsyncReachesDisk {
		return f.Sync()
	}
	return os.NewSyscallError("fsync "+f.Name(), unix.Fsync(int(f.Fd())))
}
