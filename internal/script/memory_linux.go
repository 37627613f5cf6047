//go:build linux && !portable

package script

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// peakAtExit is the peak memory of a script and the children that it waited for, or 0 if the figure may be kozo's:
// Linux starts a program's count at the peak of the process that launched it.
func peakAtExit(usage *unix.Rusage) int64 {
	var own unix.Rusage
	if unix.Getrusage(unix.RUSAGE_THREAD, &own) != nil || usage.Maxrss <= own.Maxrss {
		return 0
	}
	return usage.Maxrss << 10
}

// peakSoFar is the peak memory of a running process alone, or 0.
func peakSoFar(pid int) (peak int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, figure, _ := strings.Cut(string(status), "\nVmHWM:")
	_, _ = fmt.Sscan(figure, &peak) // a process that has just ended has no such line
	return peak << 10
}
