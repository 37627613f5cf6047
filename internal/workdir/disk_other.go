//go:build !linux || portable

package workdir

import (
	"golang.org/x/sys/unix"
)

// suitsScratch takes every writable folder to be on a disk, as temporary folders are on macOS.
func suitsScratch(dir string) bool { return unix.Access(dir, unix.W_OK) == nil }
