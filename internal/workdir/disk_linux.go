//go:build linux && !portable

package workdir

import (
	"golang.org/x/sys/unix"
)

// suitsScratch reports whether files in dir stay out of memory and can be executed.
func suitsScratch(dir string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return false
	}
	return stat.Type != unix.TMPFS_MAGIC && stat.Type != unix.RAMFS_MAGIC && stat.Flags&unix.ST_NOEXEC == 0
}
