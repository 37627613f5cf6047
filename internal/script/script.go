// Package script runs one user program: it feeds its stdin, reads its stdout as lines and its stderr as Hadoop's
// reporter protocol, and leaves nothing of it running.
package script

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"kozo/internal/record"
)

// MaxUnread is how much of its input a script may leave unread and still succeed. Hadoop's buffers hide about as much.
const MaxUnread = 192 << 10

// ErrUnread says that a script ended with more than MaxUnread bytes of its input unread.
var ErrUnread = errors.New("the script stopped reading its input")

// ErrTimeout says that a script made no progress for longer than its time-out.
var ErrTimeout = errors.New("the script timed out")

// ErrExit says that a script ended with a status other than 0, or by a signal.
var ErrExit = errors.New("the script failed")

// StartError says that the program could not be started.
type StartError struct{ Err error }

func (e *StartError) Error() string { return "start the script: " + e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Spec is a program and its surroundings.
type Spec struct {
	Program   string
	Args, Env []string
	Dir       string
	// IgnoreExit lets the script end with any status.
	IgnoreExit bool
	// Timeout is how long the script may go without reading or writing; 0 is for ever.
	Timeout time.Duration
	// PipeSize is the capacity to ask for on stdin and stdout.
	PipeSize int
	// MaxLine bounds a line of stdout. A longer one fails the run with record.ErrTooLong.
	MaxLine int

	// Feed writes the script's input, and Take gets its output as whole lines. They run at the same time.
	Feed func(stdin *Stdin) error
	Take func(lines []byte) error
	// Stderr gets everything that the script writes there.
	Stderr io.Writer
	// Stalled is called when the script times out, before it is killed.
	Stalled func(group int)
	// Lingering is called when the script has exited but its stdout is still open: after a while, and again in place
	// of Stalled at the time-out.
	Lingering func(stdout *os.File)
}

// Result is how a script ended.
type Result struct {
	ExitCode int
	// Signal is 0 unless a signal ended the script.
	Signal syscall.Signal
	// Unread counts input that the script left, up to a little past MaxUnread.
	Unread int64
	CPU    time.Duration
	// PeakMemory is 0 if it is not known, as on Linux for a script that was both brief and smaller than kozo.
	PeakMemory int64
	// InputStall is how long Feed waited for the script to read.
	InputStall time.Duration
}

var lineBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// Run runs the script until it has exited and its stdout is closed, and then kills what is left of its process
// group. The error is a StartError, one of this package's others, or else comes from Feed, Take or ctx.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	p, err := start(&spec)
	if err != nil {
		return Result{}, &StartError{err}
	}
	defer p.closePipes()
	defer context.AfterFunc(ctx, func() { p.stop(context.Cause(ctx)) })()

	var helpers sync.WaitGroup
	var feedErr error
	helpers.Go(func() {
		// A script whose input failed is killed before its stdin closes, so it never takes a part for the whole.
		if feedErr = spec.Feed(p.stdin); feedErr != nil && !errors.Is(feedErr, ErrUnread) {
			p.stop(feedErr)
		}
		p.stdin.close()
	})
	helpers.Go(func() { p.drainStderr(spec.Stderr) })
	helpers.Go(p.watch)

	buf := lineBuffers.Get().(*[chunkSize]byte)
	defer lineBuffers.Put(buf)
	if err := record.ReadLines(p.stdout, buf[:], spec.MaxLine, p.take); err != nil {
		p.stop(err)
	}
	<-p.exited
	p.finish()
	helpers.Wait()
	if p.longest > 0 {
		debug.FreeOSMemory()
	}

	result, cause := p.outcome()
	result.Unread, result.InputStall = p.stdin.unread(buf[:]), p.stdin.stall
	if result.Unread > MaxUnread {
		feedErr = ErrUnread
	}
	return result, cmp.Or(cause, feedErr)
}
