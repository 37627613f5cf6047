//go:build linux && !portable

package local

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameNoReplace(fromDir int, from string, toDir int, to string) error {
	return unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
}

// startWriteBack sends a range of f on its way to the disk without waiting. A failure shows at the sync.
func startWriteBack(f *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// fsyncReachesDisk says that fsync also empties the drive's cache.
const fsyncReachesDisk = true
