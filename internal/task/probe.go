package task

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"kozo/internal/explain"
	"kozo/internal/id"
	"kozo/internal/input"
	"kozo/internal/job"
	"kozo/internal/record"
	"kozo/internal/script"
)

// Probe is called in place of each mapper, combiner and reducer, so that a debugging command can watch a stage,
// change its input, or run it any number of times. Attempts in different slots call it at once.
type Probe func(context.Context, *Call) error

// Records calls add with each record, until that fails. The slices are valid only during the call.
type Records func(ctx context.Context, add func(key, value []byte) error) error

// Call is a stage that an attempt is about to run.
type Call struct {
	Attempt id.Attempt
	Stage   *job.Stage
	// In can be read once, by the probe or by Run.
	In  Records
	Out record.Sink
	// Stderr, if the probe sets it, gets a copy of the script's stderr as it comes.
	Stderr io.Writer

	attempt *Attempt
	from    source
}

func (a *Attempt) probe(ctx context.Context, stage *job.Stage, from source, out record.Sink) error {
	return a.Probe(ctx, &Call{Attempt: a.Attempt, Stage: stage, In: from.each, Out: out, attempt: a, from: from})
}

// Run runs the stage on the attempt's own input.
func (c *Call) Run(ctx context.Context, out record.Sink) error { return c.run(ctx, c.from, out) }

// RunOn runs the stage on other records.
func (c *Call) RunOn(ctx context.Context, in Records, out record.Sink) error {
	var fed atomic.Int64
	feed := func(stdin *script.Stdin) error {
		return input.WriteRecords(stdin, c.Stage.OmitKey, c.Stage.InputSeparator, func(add func(key, value []byte) error) error {
			return in(ctx, func(key, value []byte) error {
				fed.Add(1)
				return add(key, value)
			})
		})
	}
	return c.run(ctx, source{each: in, feed: feed, records: fed.Load, ignored: c.from.ignored}, out)
}

func (c *Call) run(ctx context.Context, from source, out record.Sink) error {
	from.call = c
	return c.attempt.runStage(ctx, c.Stage, from, out)
}

// stderr adds the probe's copy to an attempt's log. c is nil where there is no probe.
func (c *Call) stderr(log io.Writer) io.Writer {
	if c == nil || c.Stderr == nil {
		return log
	}
	return io.MultiWriter(c.Stderr, log)
}

// FactsOf returns how the script ended, given the error of a Call that ran one.
func FactsOf(err error) (explain.Facts, bool) {
	if failed, ok := errors.AsType[*scriptError](err); ok {
		return failed.facts, true
	}
	return explain.Facts{}, false
}
