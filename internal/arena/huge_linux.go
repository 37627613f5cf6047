//go:build linux && !portable

package arena

import (
	"bytes"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MapHugePages returns the addresses of so many huge pages and the function that frees them, or nil if the system has none.
func MapHugePages(count int) (pages []byte, free func()) {
	if mode, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled"); err != nil || bytes.Contains(mode, []byte("[never]")) {
		return nil, nil
	}
	mem, err := Map((count + 1) * HugePage)
	if err != nil {
		return nil, nil
	}
	pages = mem[-uintptr(unsafe.Pointer(&mem[0]))%HugePage:][:count*HugePage]
	preferHugePages(pages)
	return pages, func() { Unmap(mem) }
}

func preferHugePages(mem []byte) {
	_ = unix.Madvise(mem, unix.MADV_HUGEPAGE) // only advice: small pages work too
}
