package script

import (
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// chunkSize is how much moves through a pipe at a time: few system calls, and still in the processor's cache.
	chunkSize = 256 << 10
	// A transfer smaller than trickle means that the script is the slower side.
	trickle = 32 << 10
	// recheck bounds a wait on a pipe, so that the end of the run is noticed even if a stray process holds it open.
	recheck = 20 * time.Millisecond
)

// pipe is kozo's end of a pipe, which never blocks in a read or a write.
//
// Most scripts read and write 4 KiB at a time, and waking for each of those would cost a good part of what the
// script itself does. So after a small transfer the pipe naps while its buffer absorbs the script's work, and only
// a close wakes it early.
type pipe struct {
	process *process
	fd      int
	nap     time.Duration
	// moved is how much has been transferred since the last wait.
	moved int
}

func openEnd(p *process, fd, size int) pipe {
	_ = unix.SetNonblock(fd, true) // cannot fail on a new pipe
	// Even at 1 GB/s the script gets through only half of the buffer in a nap.
	return pipe{process: p, fd: fd, nap: time.Duration(enlarge(fd, size) / 2)}
}

func (p *pipe) transferred(n int) {
	p.moved += n
	p.process.beats.Add(1)
}

// await pauses after a transfer found the pipe not ready for events.
func (p *pipe) await(events int16) {
	if p.nap > 0 && p.moved > 0 && p.moved < trickle {
		poll(p.fd, 0, p.nap)
	} else {
		poll(p.fd, events, recheck)
	}
	p.moved = 0
}

func notReady(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) }

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd) // a pipe has nothing to flush
	}
}

// output is the script's stdout or stderr.
type output struct {
	pipe
	// late counts what was read after the run ended.
	late int
}

// maxLate is more than a pipe holds, so reading stops there only if a stray process keeps writing.
const maxLate = 4 << 20

// Read reports the end of the stream also when the run has ended and the pipe is empty.
func (o *output) Read(p []byte) (int, error) {
	for {
		ended := o.process.ended.Load()
		n, err := unix.Read(o.fd, p)
		switch {
		case err == nil && (n == 0 || o.late > maxLate), ended && errors.Is(err, unix.EAGAIN):
			return 0, io.EOF
		case err == nil:
			if o.transferred(n); ended {
				o.late += n
			}
			return n, nil
		case !notReady(err):
			return 0, err
		}
		o.await(unix.POLLIN)
	}
}
