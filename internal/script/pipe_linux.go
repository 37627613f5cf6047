//go:build linux && !portable

package script

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"kozo/internal/arena"
	"kozo/internal/record"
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

// ReadFrom sends all that r gives. Past the first megabytes it has r fill huge pages, and hands the pages themselves
// to the pipe, which saves a copy and the pipe's allocations.
//
// A page is never written again: a script may splice it onward, so no count of bytes read shows that it is free.
// Dropping it from the address space leaves it to the pipes, and the next touch gets a new one.
func (s *Stdin) ReadFrom(r io.Reader) (total int64, err error) {
	buf := lineBuffers.Get().(*[chunkSize]byte)
	defer lineBuffers.Put(buf)
	plain := struct{ io.Writer }{s}
	if total, err = io.CopyBuffer(plain, io.LimitReader(r, 2*arena.HugePage), buf[:]); err != nil || total < 2*arena.HugePage {
		return total, err
	}
	page, free := arena.MapHugePages(1)
	if page == nil {
		n, err := io.CopyBuffer(plain, r, buf[:])
		return total + n, err
	}
	defer free()
	for {
		for chunk := range slices.Chunk(page, chunkSize) {
			n, readErr := record.Fill(chunk, r)
			total += int64(n)
			if err := s.give(chunk[:n]); err != nil || errors.Is(readErr, io.EOF) {
				return total, err
			}
			if readErr != nil {
				return total, readErr
			}
		}
		if err := unix.Madvise(page, unix.MADV_DONTNEED); err != nil {
			return total, err
		}
	}
}

// give puts the pages that hold data in the pipe.
func (s *Stdin) give(data []byte) error {
	return s.send(len(data), func(sent int) (int, error) {
		vector := unix.Iovec{Base: &data[sent]}
		vector.SetLen(len(data) - sent)
		return unix.Vmsplice(s.fd, []unix.Iovec{vector}, unix.SPLICE_F_NONBLOCK)
	})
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
