//go:build linux && !portable

package script

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func newPipe() (fds [2]int, err error) {
	err = unix.Pipe2(fds[:], unix.O_CLOEXEC)
	return fds, err
}

// enlarge asks for a pipe of the given size, and returns the size granted, or 0.
func enlarge(fd, size int) int {
	if size == 0 {
		return 0
	}
	granted, _ := unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) // past the user's quota, a small pipe works too
	return max(granted, 0)
}

func poll(fd int, events int16, timeout time.Duration) {
	limit := unix.NsecToTimespec(int64(timeout))
	_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(fd), Events: events}}, &limit, nil) // the caller tries again regardless
}

// Splice sends part of a file without copying it.
func (s *Stdin) Splice(file *os.File, offset, length int64) error {
	fd := int(file.Fd())
	return s.send(int(length), func(sent int) (int, error) {
		from := offset + int64(sent)
		n, err := unix.Splice(fd, &from, s.fd, nil, int(length)-sent, unix.SPLICE_F_NONBLOCK)
		if n == 0 && err == nil {
			err = io.ErrUnexpectedEOF
		}
		return int(n), err
	})
}
