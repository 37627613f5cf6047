//go:build linux && !portable

package arena

import (
	"bytes"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MapHugePage returns the addresses of one huge page and the function that frees them, or nil if the system has none.
func MapHugePage() (page []byte, free func()) {
	if mode, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled"); err != nil || bytes.Contains(mode, []byte("[never]")) {
		return nil, nil
	}
	mem, err := Map(2 * HugePage)
	if err != nil {
		return nil, nil
	}
	page = mem[-uintptr(unsafe.Pointer(&mem[0]))%HugePage:][:HugePage]
	preferHugePages(page)
	return page, func() { Unmap(mem) }
}

func preferHugePages(mem []byte) {
	_ = unix.Madvise(mem, unix.MADV_HUGEPAGE) // only advice: small pages work too
}
