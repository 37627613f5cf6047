package local

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// renameFunc has the arguments of renameat.
type renameFunc func(fromDir int, from string, toDir int, to string) error

// Rename implements store.Store.
func (s *Store) Rename(_ context.Context, from, to string) error {
	return s.rename(from, to, renameExclusive)
}

func (s *Store) rename(from, to string, rename renameFunc) error {
	err := s.tree.at(from, func(fromDir int, fromName string) error {
		return s.tree.at(to, func(toDir int, toName string) error { return rename(fromDir, fromName, toDir, toName) })
	})
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// renameExclusive is a rename that replaces nothing.
func renameExclusive(fromDir int, from string, toDir int, to string) error {
	err := renameNoReplace(fromDir, from, toDir, to)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return renameByClaim(fromDir, from, toDir, to)
	}
	return err
}

// renameByClaim serves file systems such as NFS, whose rename always replaces. It first takes the name by a call
// that fails if the name is taken. A file takes it by a hard link, and so is never seen in part. A folder, or a file
// where there are no links, takes it by an empty twin, which is visible until the rename replaces it.
func renameByClaim(fromDir int, from string, toDir int, to string) error {
	var source unix.Stat_t
	if err := unix.Fstatat(fromDir, from, &source, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	unlinkFlag := 0
	if source.Mode&unix.S_IFMT == unix.S_IFDIR {
		unlinkFlag = unix.AT_REMOVEDIR
		if err := unix.Mkdirat(toDir, to, 0o700); err != nil {
			return err
		}
	} else {
		if unix.Linkat(fromDir, from, toDir, to, 0) == nil {
			return unix.Unlinkat(fromDir, from, 0)
		}
		twin, err := unix.Openat(toDir, to, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		_ = unix.Close(twin) // nothing was written
	}
	err := unix.Renameat(fromDir, from, toDir, to)
	if err != nil {
		_ = unix.Unlinkat(toDir, to, unlinkFlag)
	}
	return err
}
