// Package arena maps large buffers outside the garbage collector's reach. A page costs nothing until it is touched.
package arena

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"kozo/internal/problem"
)

// HugePage is the size of the pages that back the bulk of an arena, where the system has them.
const HugePage = 2 << 20

// Map returns size zeroed bytes, which the caller gives back with Unmap. Both ends stay on small pages, so a job
// that touches little does not pay for clearing huge ones.
func Map(size int) ([]byte, error) {
	mem, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, problem.New(problem.Failure, "map %d MiB of memory: %w", size>>20, err).WithFix("set a smaller --memory, or fewer --slots")
	}
	if whole := size &^ (HugePage - 1); whole > 2*HugePage {
		preferHugePages(mem[HugePage : whole-HugePage])
	}
	return mem, nil
}

// Unmap frees what Map returned. Nothing may refer to it afterwards. It accepts nil.
func Unmap(mem []byte) {
	if mem != nil {
		Release(mem)         // which, unlike unmapping, holds no lock on the whole process
		_ = unix.Munmap(mem) // fails only for memory that Map did not return
	}
}

// Release gives the system back the whole pages of mem, a part of an arena. What they held is lost.
func Release(mem []byte) {
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(mem))) % uintptr(os.Getpagesize())); skip < len(mem) {
		_ = unix.Madvise(mem[skip:], unix.MADV_DONTNEED) // otherwise they go with the arena
	}
}

// Slice views mem as values of T, which must hold no pointers. mem must be aligned for T.
func Slice[T any](mem []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(mem))), uintptr(len(mem))/unsafe.Sizeof(value))
}
