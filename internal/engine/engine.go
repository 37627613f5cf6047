// Package engine takes a job from its description to its end. Both faces call it.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/job"
	"kozo/internal/preflight"
	"kozo/internal/problem"
	"kozo/internal/reaper"
	"kozo/internal/replay/spec"
	"kozo/internal/show"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
	"kozo/internal/worker"
)

// taskMemory is about what a job keeps for each map, apart from its output.
const taskMemory = 1 << 10

// Resolver finds the job's stores.
type Resolver interface {
	store.Resolver
	// LocalHint is the fix for a missing input whose name is that of a local file, or else empty.
	LocalHint(ctx context.Context, name string) string
}

// Run is one run of a job.
type Run struct {
	Request  *job.Request
	Resolver Resolver
	Printer  event.Printer
	// HistoryInOutput copies the history to _logs/history in the output, as Hadoop did before version 2.
	HistoryInOutput bool
}

// Do runs the job until it ends or a signal kills it. An error says that it was refused, and then no event was printed.
func (r Run) Do() (event.Ended, error) {
	ctx, stop := untilSignal()
	defer stop()
	killStrays := reaper.Watch()
	defer killStrays()
	j := r.Request.Job
	output, staging, err := r.stage(ctx)
	if err != nil {
		return event.Ended{}, err
	}
	defer func() {
		if err := staging.Abort(context.WithoutCancel(ctx)); err != nil {
			r.warn("unfinished output is left for the next job to remove", err)
		}
	}()
	splits, err := r.plan(ctx)
	if err != nil {
		return event.Ended{}, err
	}
	entry, err := home.NewJob()
	if err != nil {
		return event.Ended{}, problem.New(problem.Launch, "register the job: %w", err).WithFix("set KOZO_HOME to a folder that you can write to")
	}
	recorder := history.NewRecorder(entry.Dir)
	defer func() {
		if err := errors.Join(recorder.Close(), entry.Close()); err != nil {
			r.warn("the job's history is incomplete", err)
		}
	}()

	c := coordinator.New(coordinator.Plan{
		ID: entry.ID, User: resolve.UserName(), Job: j, Splits: splits, Output: output.String(),
		Commit: func(ctx context.Context, end event.Ended) error {
			killStrays() // none may write to the output once it is published
			if r.HistoryInOutput {
				if err := copyHistory(ctx, staging, recorder, end); err != nil {
					return err
				}
			}
			err := staging.Commit(ctx, j.MarkSuccess)
			if errors.Is(err, fs.ErrExist) {
				return problem.New(problem.Failure, "%s was made by something else while this job ran, and is left as it is", output).
					WithFix("give each job an -output of its own")
			}
			return err
		},
	}, event.Printers{recorder, r.Printer})
	w, err := worker.New(ctx, worker.Config{
		ID: entry.ID, Job: j, Resolver: r.Resolver, Staging: staging, LogDir: entry.LogDir, Maps: len(splits), Uplink: c,
		Limits: worker.Limits{Memory: r.Request.Memory, Slots: r.Request.Slots, Scratch: r.Request.Scratch},
	})
	if err != nil {
		return c.Fail(ctx, err), nil
	}
	defer func() {
		killStrays() // none may write to the scratch folder while it is removed
		if err := w.Close(); err != nil {
			r.warn("the scratch folder is left for the next job to remove", err)
		}
	}()
	if _, _, memory := w.Capacity(); int64(len(splits))*taskMemory > memory/4 {
		debug.SetGCPercent(25) // by default garbage may take as much room as what is kept
	}
	folder, env, err := w.Sample()
	if err == nil {
		err = preflight.Check(j, folder, env, len(splits))
	}
	if err != nil {
		return c.Fail(ctx, err), nil
	}
	if err := spec.Save(entry.SpecPath(), r.Request, splits, folder.Sources()); err != nil {
		r.warn("the job's tasks cannot be replayed", err)
	}
	host, _ := os.Hostname() // the history does without one
	c.Join("local", host, w)
	if r.Request.Background {
		detach()
	}
	return c.Run(ctx), nil
}

func (r Run) warn(what string, err error) {
	r.Printer.Print(event.Notice{Time: time.Now(), Warning: true, Text: what + ": " + err.Error()})
}

func (r Run) stage(ctx context.Context) (store.Location, store.Staging, error) {
	output, err := r.Resolver.Resolve(ctx, r.Request.Job.Output)
	if err != nil {
		return output, nil, problem.New(problem.Launch, "output: %w", err).WithFix("%s", problem.FixOf(err))
	}
	staging, err := output.Store.Stage(ctx, output.Path, rand.Text())
	switch {
	case errors.Is(err, fs.ErrExist):
		err = problem.New(problem.Launch, "Output directory %s already exists", output).
			WithFix("name another with -output, or remove it: %s", removal(output))
	case err != nil:
		err = problem.New(problem.Launch, "cannot write the output %s: %w", output, err).WithFix("%s", problem.FixOf(err))
	}
	return output, staging, err
}

func removal(output store.Location) string {
	if output.IsLocal() {
		return "rm -r " + show.Command(output.Path)
	}
	return "kozo fs -rm -r " + show.Command(output.String())
}

func (r Run) plan(ctx context.Context) ([]split.Split, error) {
	j := r.Request.Job
	splits, err := split.Plan(ctx, r.Resolver, j.Inputs, j.Split)
	if err == nil {
		return splits, nil
	}
	for _, name := range j.Inputs {
		if hint := r.Resolver.LocalHint(ctx, name); hint != "" {
			return nil, problem.New(problem.Launch, "%w", err).WithFix("%s", hint)
		}
	}
	return nil, err
}

func copyHistory(ctx context.Context, staging store.Staging, recorder *history.Recorder, end event.Ended) error {
	draft := staging.Draft("history")
	file, err := draft.Create(ctx, "_logs/history/"+recorder.OutputName())
	if err == nil {
		err = errors.Join(recorder.WriteFinished(file, end), file.Close())
	}
	if err != nil {
		return fmt.Errorf("copy the history: %w", err)
	}
	return draft.Keep(ctx)
}
