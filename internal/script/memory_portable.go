//go:build !linux || portable

package script

import (
	"runtime"

	"golang.org/x/sys/unix"
)

func peakAtExit(usage *unix.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

func peakSoFar(int) int64 { return 0 }
