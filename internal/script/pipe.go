package script

import (
	"errors"
	"io"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// chunkSize is how much moves through a pipe at a time: few system calls, and still in the processor's cache.
	chunkSize = 256 << 10
	// A nap shorter than minNap is not worth its timer.
	minNap, maxNap = 100 * time.Microsecond, 4 * time.Millisecond
	// maxWait bounds a wait for an idle pipe, so that the end of the run is noticed even if a stray process holds it open.
	maxWait = time.Second
)

// pipe is kozo's end of a pipe, which never blocks in a read or a write.
//
// Most scripts read and write 4 KiB at a time, and waking for each of those would cost a good part of what the
// script itself does. So while bytes flow the pipe naps, for about as long as the script needs to get through a third
// of its buffer, and only a close wakes it early.
type pipe struct {
	process *process
	fd      int
	// size is 0 for a pipe too small to nap on.
	size      int
	nap, wait time.Duration
	yielded   time.Time
	// moved is how much has been transferred since the last pause.
	moved int
}

func openEnd(p *process, fd, size int) pipe {
	_ = unix.SetNonblock(fd, true) // cannot fail on a new pipe
	return pipe{process: p, fd: fd, size: enlarge(fd, size), nap: minNap, wait: maxNap, yielded: time.Now()}
}

func (p *pipe) transferred(n int) {
	p.moved += n
	p.process.beats.Add(1)
}

// await pauses after a transfer found the pipe not ready for events.
func (p *pipe) await(events int16) {
	switch {
	case p.moved == 0:
		p.wait = min(2*p.wait, maxWait)
	case p.moved < p.size/4:
		p.nap, p.wait = min(2*p.nap, maxNap), maxNap
	default:
		p.nap, p.wait = min(max(p.nap*time.Duration(p.size/3)/time.Duration(p.moved), minNap/2), maxNap), maxNap
	}
	// Go's monitor polls furiously for a while whenever a goroutine has kept its processor for 10 ms.
	if now := time.Now(); now.Sub(p.yielded) > maxNap {
		p.yielded = now
		runtime.Gosched()
	}
	if p.moved > 0 && p.nap >= minNap {
		poll(p.fd, 0, p.nap)
	} else {
		poll(p.fd, events, p.wait)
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
