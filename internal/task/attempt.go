package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/output"
	"kozo/internal/record"
	"kozo/internal/script"
	"kozo/internal/store"
)

// LeftFiles is the topic of the notice that an attempt left files in its working folder.
const LeftFiles = "left files"

// Attempt is one try at a task, in a slot that nothing else uses meanwhile.
type Attempt struct {
	Assignment
	*Setup
	slot   *Slot
	draft  store.Draft
	log    Log
	env    []string
	report Report

	// done, size and reporter are read by Status.
	size     atomic.Int64
	done     atomic.Pointer[func() float64]
	reporter atomic.Pointer[script.Reporter]
}

// NewAttempt readies an attempt, which is then run by one call of Map or Reduce.
func (s *Slot) NewAttempt(assignment Assignment) *Attempt {
	a := &Attempt{Assignment: assignment, Setup: s.setup, slot: s, draft: s.setup.Drafts.Draft(assignment.Attempt.String())}
	a.log.Dir = s.setup.LogDir(assignment.Attempt)
	a.report.Attempt, a.report.Counters = assignment.Attempt, counter.Set{}
	return a
}

// Status may be called from any goroutine.
func (a *Attempt) Status() Status {
	status := Status{Attempt: a.Attempt, Size: a.size.Load()}
	if done := a.done.Load(); done != nil {
		status.Done = (*done)()
	}
	if reporter := a.reporter.Load(); reporter != nil {
		status.Message = reporter.Status()
	}
	return status
}

// writePart has produce fill the attempt's part file, and returns the number of records.
func (a *Attempt) writePart(ctx context.Context, produce func(record.Sink) error) (records int64, err error) {
	part, err := output.NewWriter(ctx, a.Job.Format, a.draft, a.Attempt.Task.Number)
	if err != nil {
		return 0, err
	}
	err = produce(part)
	err = cmp.Or(err, part.Close())
	a.report.Counters[counter.BytesWritten] = part.Bytes()
	return part.Records(), err
}

// conclude tidies up after an attempt whose work ended with err, and keeps its files if it succeeded.
func (a *Attempt) conclude(ctx context.Context, err error) Report {
	// The failure is explained first, while the working folder is as the script left it.
	a.judge(ctx, err)
	if tidyErr := a.tidy(); tidyErr != nil {
		if err == nil {
			a.judge(ctx, tidyErr)
		}
		a.report.Hopeless = true // other attempts may have read what the script damaged
	}
	if a.report.State == event.Succeeded {
		if err := a.draft.Keep(ctx); err != nil {
			a.judge(ctx, fmt.Errorf("keep the output: %w", err))
			a.report.Hopeless = true // some of its files may be in the output already
		}
	} else {
		_ = a.draft.Discard(context.WithoutCancel(ctx)) // a draft that was not kept is never published
	}
	a.report.Counters[counter.CPUMillis] = a.report.ScriptCPU.Milliseconds()
	return a.report
}

func (a *Attempt) judge(ctx context.Context, err error) {
	switch {
	case err == nil:
		a.report.State = event.Succeeded
	case ctx.Err() != nil, errors.As(err, &a.report.Unfetched):
		a.report.State = event.Killed
	default:
		a.report.State, a.report.Failure, a.report.Hopeless = event.Failed, a.explain(ctx, err), hopeless(err)
	}
}

// tidy readies the slot for the next attempt.
func (a *Attempt) tidy() error {
	a.log.Close()
	var tempErr error
	if a.slot.temp != nil {
		tempErr = a.slot.temp.Clear()
	}
	if a.slot.folder == nil {
		return tempErr
	}
	kept := filepath.Join(a.log.Dir, "files")
	left, err := a.slot.folder.Reset(kept)
	if len(left) > 0 {
		a.Notify(event.Notice{Topic: LeftFiles, Warning: true, Text: fmt.Sprintf(
			"%s left %s in its working folder, which is not part of the output; see %s", a.Attempt, strings.Join(left, ", "), kept)})
	}
	return errors.Join(tempErr, err)
}
