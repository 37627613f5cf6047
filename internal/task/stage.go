package task

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"kozo/internal/event"
	"kozo/internal/explain"
	"kozo/internal/job"
	"kozo/internal/record"
	"kozo/internal/script"
	"kozo/internal/shuffle"
	"kozo/internal/workdir"
)

// source is a stage's input, which is read once: as records by a built-in class, or as bytes by a script.
type source struct {
	each func(ctx context.Context, add func(key, value []byte) error) error
	feed func(*script.Stdin) error
	// records says how far the reading got. merge is nil for a mapper.
	records func() int64
	merge   *shuffle.Reader
	// ignored drops what the script prints and counts, as Hadoop does for a reducer with no input.
	ignored bool
	// call is set once a probe has had its say.
	call *Call
}

// runStage passes records through a mapper, a combiner or a reducer.
func (a *Attempt) runStage(ctx context.Context, stage *job.Stage, from source, out record.Sink) error {
	switch {
	case a.Probe != nil && from.call == nil:
		return a.probe(ctx, stage, from, out)
	case stage.Args != nil:
		return a.runScript(ctx, stage, from, out)
	case stage.Builtin == nil:
		return from.each(ctx, out.Add)
	}
	filter := stage.Builtin(out)
	if err := from.each(ctx, filter.Add); err != nil {
		return err
	}
	return filter.Close()
}

func (a *Attempt) runScript(ctx context.Context, stage *job.Stage, from source, out record.Sink) error {
	folder, err := a.slot.Folder()
	if err != nil {
		return err
	}
	var activity, holders string
	reporter := script.NewReporter(stage.ReporterPrefix, from.call.stderr(&a.log))
	a.reporter.Store(reporter)
	spec := script.Spec{
		Env: a.environment(folder.Dir), Dir: folder.Dir, IgnoreExit: stage.IgnoreExit, Timeout: a.Job.Timeout,
		PipeSize: a.PipeSize, MaxLine: a.MaxRecord, Feed: from.feed, Stderr: reporter,
		Take: func(lines []byte) error {
			if from.ignored {
				return nil
			}
			return out.AddLines(lines, stage.Output)
		},
		Stalled: func(group int) { activity = explain.Activity(group) },
		Lingering: func(stdout *os.File) {
			holders = cmp.Or(explain.Holders(stdout), "a child")
			a.Notify(event.Notice{Topic: "lingering", Warning: true, Text: fmt.Sprintf(
				"the %s of %s has exited, but %s still holds its stdout, so the task waits. Send a background command's output to /dev/null",
				stage.Role, a.Attempt, holders)})
		},
	}
	var result script.Result
	if spec.Program, spec.Args, err = folder.Command(stage.Args, workdir.SearchPath(spec.Env)); err != nil {
		err = &script.StartError{Err: err}
	} else {
		result, err = script.Run(ctx, spec)
	}
	err = cmp.Or(err, reporter.Close())
	a.account(stage.Role, result, reporter, from.ignored)
	if err != nil {
		facts := explain.NewFacts(a.Job, stage, folder, spec.Env)
		facts.Program, facts.Stderr, facts.NoInput = spec.Program, reporter.Tail(), from.records() == 0
		facts.Activity, facts.Holders = activity, holders
		return newScriptError(err, facts, result, from.merge)
	}
	if result.Unread > 0 {
		a.Notify(event.Notice{Topic: "unread " + string(stage.Role), Warning: true, Text: fmt.Sprintf(
			"the %s of %s ended with %d bytes of its input unread. Past %d KiB that fails a task; if it is meant, end the script with: cat >/dev/null",
			stage.Role, a.Attempt, result.Unread, script.MaxUnread>>10)})
	}
	return nil
}

// account adds one script's figures to the attempt's.
func (a *Attempt) account(role job.Role, result script.Result, reporter *script.Reporter, ignored bool) {
	outcome := &a.report.Outcome
	outcome.ScriptCPU += result.CPU
	outcome.ScriptPeakMemory = max(outcome.ScriptPeakMemory, result.PeakMemory)
	outcome.InputStall += result.InputStall
	outcome.Status, outcome.StderrTail = cmp.Or(reporter.Status(), outcome.Status), cmp.Or(reporter.Tail(), outcome.StderrTail)
	if !ignored {
		reporter.AddCounters(outcome.Counters)
	}
	if reporter.BadLine != "" {
		a.Notify(event.Notice{Topic: "bad reporter line", Warning: true, Text: fmt.Sprintf(
			"the %s's line %.200q was dropped: the forms are reporter:counter:GROUP,NAME,INTEGER, with no comma in a name, and reporter:status:TEXT",
			role, reporter.BadLine)})
	}
}
