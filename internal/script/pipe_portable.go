//go:build !linux || portable

package script

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func newPipe() (fds [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err = unix.Pipe(fds[:]); err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	return fds, err
}

// enlarge grants nothing: only Linux can resize a pipe.
func enlarge(int, int) int { return 0 }

func poll(fd int, events int16, timeout time.Duration) {
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, int(timeout.Milliseconds())) // the caller tries again regardless
}
