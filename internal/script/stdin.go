package script

import (
	"time"

	"golang.org/x/sys/unix"
)

// Stdin is a script's input. Once the script is gone it counts what it is given, and fails with ErrUnread past
// MaxUnread. kozo holds the pipe's other end too, so the count never depends on when a broken pipe is noticed.
type Stdin struct {
	pipe
	readEnd int
	dropped int64
	stall   time.Duration
}

// Write implements io.Writer.
func (s *Stdin) Write(p []byte) (int, error) {
	err := s.send(len(p), func(sent int) (int, error) { return unix.Write(s.fd, p[sent:]) })
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// send calls transfer, with how much has been sent so far, until size bytes are in the pipe.
func (s *Stdin) send(size int, transfer func(sent int) (int, error)) error {
	for sent := 0; sent < size; {
		if s.process.ended.Load() {
			if s.dropped += int64(size - sent); s.dropped > MaxUnread {
				return ErrUnread
			}
			return nil
		}
		n, err := transfer(sent)
		switch {
		case err == nil:
			sent += n
			s.transferred(n)
		case notReady(err):
			began := time.Now()
			s.await(unix.POLLOUT)
			s.stall += time.Since(began)
		default:
			return err
		}
	}
	return nil
}

func (s *Stdin) close() { closeAll(s.fd) }

// unread is what the script left in the pipe, and what it was not sent. It empties the pipe, which must be closed.
func (s *Stdin) unread(buf []byte) int64 {
	left := s.dropped
	_ = unix.SetNonblock(s.readEnd, true) // another task's fork may hold the write end for a moment
	for n, _ := unix.Read(s.readEnd, buf); n > 0; n, _ = unix.Read(s.readEnd, buf) {
		left += int64(n)
	}
	return left
}
