package task

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kozo/internal/conf"
	"kozo/internal/event"
	"kozo/internal/explain"
	"kozo/internal/id"
	"kozo/internal/input"
	"kozo/internal/problem"
	"kozo/internal/record"
	"kozo/internal/script"
	"kozo/internal/shuffle"
	"kozo/internal/split"
)

// FewerCounters is the fix for script.ErrTooManyCounters.
const FewerCounters = "keep data out of the counters' names: print it as records and count it in the reducer"

const (
	// shownLines is how much of a script's stderr a failure shows.
	shownLines = 20
	// countingTime bounds the search for a split's line numbers, which reads the file from its start.
	countingTime = 5 * time.Second
)

// scriptError is an error met while a script ran, whether or not the script was at fault.
type scriptError struct {
	err   error
	facts explain.Facts
}

// newScriptError adds to the facts how the script ended, and where a merge that fed it had got to.
func newScriptError(err error, facts explain.Facts, result script.Result, merge *shuffle.Reader) *scriptError {
	facts.UnreadBytes, facts.PeakMemory, facts.TimedOut = result.Unread, result.PeakMemory, errors.Is(err, script.ErrTimeout)
	if notStarted, ok := errors.AsType[*script.StartError](err); ok {
		facts.StartErr = notStarted.Err
	}
	if errors.Is(err, script.ErrExit) { // any other signal was kozo's own
		facts.ExitCode, facts.Signal = result.ExitCode, result.Signal
	}
	if merge != nil {
		facts.LastKey = string(merge.Key())
		if heavy := merge.HeavyKeys(); len(heavy) > 0 {
			facts.HeavyKey, facts.HeavyRecords = string(heavy[0].Key), heavy[0].Records
		}
	}
	return &scriptError{err, facts}
}

func (e *scriptError) Error() string { return e.err.Error() }
func (e *scriptError) Unwrap() error { return e.err }

// hopeless reports whether another attempt would meet the same error.
func hopeless(err error) bool {
	return errors.Is(err, split.ErrChanged) || errors.Is(err, input.ErrTooLong) || errors.Is(err, record.ErrTooLong) ||
		errors.Is(err, script.ErrTooManyCounters)
}

func (a *Attempt) explain(ctx context.Context, err error) *event.Failure {
	name := fmt.Sprintf("%s %d", a.Attempt.Task.Phase.Word(), a.Attempt.Task.Number)
	failure := &event.Failure{Summary: name + ": " + err.Error(), Attempt: a.Attempt.String(), Fix: problem.FixOf(err)}
	failure.Input = a.describeInput(ctx, a.Last || hopeless(err))
	switch {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		failure.Fix = "free some space on the output's disk, or name another with -output"
		if path, ok := errors.AsType[*fs.PathError](err); ok && strings.HasPrefix(path.Path, a.Scratch) {
			failure.Fix = "free some space, name a larger disk with --scratch, or spill less with a larger --memory"
		}
	case errors.Is(err, syscall.EFBIG):
		failure.Fix = "raise the limit on a file's size with ulimit -f, or use a file system that allows larger files"
	case errors.Is(err, syscall.EMFILE):
		failure.Fix = "raise the limit on open files with ulimit -n, or run fewer tasks at once with --slots"
	case errors.Is(err, shuffle.ErrDamaged):
		failure.Fix = "run the job again; if it happens again, the disk may be failing, so name another with --scratch"
	case errors.Is(err, script.ErrTooManyCounters):
		failure.Fix = FewerCounters
	}
	if failed, ok := errors.AsType[*scriptError](err); ok {
		if what := a.misdeed(failed); what != "" {
			failure.Summary = fmt.Sprintf("%s: the %s %s", name, failed.facts.Role, what)
			failure.Command, failure.Stderr = conf.MaskText(failed.facts.Command), lastLines(failed.facts.Stderr, shownLines)
			failure.Cause, failure.Fix = explain.Script(failed.facts)
			if failure.Replay = "kozo replay " + a.Attempt.String(); failed.facts.TimedOut {
				failure.Timeout = failed.facts.Timeout
			}
		}
	}
	if errors.Is(err, record.ErrTooLong) {
		failure.Cause, failure.Fix = "", "end each record with a line feed; the limit is a sixteenth of --memory, from 16 to 256 MiB"
	}
	return failure
}

// misdeed says what the script did wrong, or nothing if the error is not its doing.
func (a *Attempt) misdeed(failed *scriptError) string {
	switch facts := &failed.facts; {
	case facts.StartErr != nil:
		return "could not be started: " + facts.StartErr.Error()
	case facts.TimedOut:
		return fmt.Sprintf("timed out after %s without progress", facts.Timeout)
	case facts.Signal != 0:
		return fmt.Sprintf("was killed by signal %d (%s)", facts.Signal, unix.SignalName(facts.Signal))
	case errors.Is(failed, script.ErrExit):
		return fmt.Sprintf("exited with status %d", facts.ExitCode)
	case errors.Is(failed, script.ErrUnread):
		return fmt.Sprintf("exited with more than %d KiB of its input unread", script.MaxUnread>>10)
	case errors.Is(failed, record.ErrTooLong):
		return fmt.Sprintf("printed a line longer than the limit of %d MiB", a.MaxRecord>>20)
	}
	return ""
}

func (a *Attempt) describeInput(ctx context.Context, countLines bool) string {
	if a.Attempt.Task.Phase == id.Reduce {
		return fmt.Sprintf("partition %d of the maps' sorted output", a.Attempt.Task.Number)
	}
	piece := a.Split.Pieces[0]
	if more := len(a.Split.Pieces) - 1; more > 0 {
		return fmt.Sprintf("%s and %d more files", piece.URI, more)
	}
	if countLines {
		ctx, cancel := context.WithTimeout(ctx, countingTime)
		defer cancel()
		if first, last, err := input.Lines(ctx, a.Resolver, a.inputSettings(), a.Split); err == nil {
			return fmt.Sprintf("%s, lines %d to %d", piece.URI, first, last)
		}
	}
	return fmt.Sprintf("%s, %d bytes from byte %d", piece.URI, piece.Length, piece.Start)
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}
