//go:build linux && !portable

package arena

import "golang.org/x/sys/unix"

func preferHugePages(mem []byte) {
	_ = unix.Madvise(mem, unix.MADV_HUGEPAGE) // only advice: small pages work too
}
