// Package engine takes a job from its description to its end. Both faces call it.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/replay/spec"
	"kozo/internal/show"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
	"kozo/internal/worker"
)

// Resolver finds the job's stores.
type Resolver interface {
	store.Resolver
	// LocalHint is the fix for a missing input whose name is that of a local file, or else empty.
	LocalHint(ctx context.Context, name string) string
	// Lend returns what workers on other machines need to open the stores that have been named so far.
	Lend(context.Context) (resolve.Grant, error)
}

// Run is one run of a job.
type Run struct {
	Request  *job.Request
	Resolver Resolver
	Printer  event.Printer
	// HistoryInOutput copies the history to _logs/history in the output, as Hadoop did before version 2.
	HistoryInOutput bool
}

// submission is a job that is on its way to run.
type submission struct {
	Run
	output  store.Location
	tag     string
	staging store.Staging
	splits  []split.Split
	entry   *home.Job
}

// site is where a job's tasks run.
type site interface {
	// prepare adds to the plan, or refuses the job.
	prepare(context.Context, *coordinator.Plan) error
	// start sends workers the coordinator's way, and returns the local paths of the shipped files.
	start(context.Context, *coordinator.Coordinator) (shipped map[string]string, err error)
	// quiesce sees to it that no script writes to the output any more.
	quiesce()
	stop()
}

// Do runs the job until it ends or a signal kills it. An error says that it was refused, and then no event was printed.
func (r Run) Do() (_ event.Ended, err error) {
	ctx, stop := untilSignal("the job")
	defer stop()
	s := &submission{Run: r, tag: rand.Text()}
	var site site = &afar{submission: s}
	if r.Request.Cluster.Engine == "" {
		site = newHere(s)
	}
	defer site.quiesce()
	if s.output, s.staging, err = r.stage(ctx, s.tag); err != nil {
		return event.Ended{}, err
	}
	defer func() {
		if err := s.staging.Abort(context.WithoutCancel(ctx)); err != nil {
			r.warn("unfinished output is left for the next job to remove", err)
		}
	}()
	if s.splits, err = r.plan(ctx); err != nil {
		return event.Ended{}, err
	}
	plan := coordinator.Plan{User: resolve.UserName(), Job: r.Request.Job, Splits: s.splits, Output: s.output.String()}
	if err := site.prepare(ctx, &plan); err != nil {
		return event.Ended{}, err
	}
	if s.entry, err = home.NewJob(); err != nil {
		return event.Ended{}, problem.New(problem.Launch, "register the job: %w", err).WithFix("set KOZO_HOME to a folder that you can write to")
	}
	return s.see(ctx, plan, site), nil
}

// see sees a registered job through to its end.
func (s *submission) see(ctx context.Context, plan coordinator.Plan, site site) event.Ended {
	recorder := history.NewRecorder(s.entry.Dir)
	defer func() {
		if err := errors.Join(recorder.Close(), s.entry.Close()); err != nil {
			s.warn("the job's history is incomplete", err)
		}
	}()
	plan.ID, plan.Commit = s.entry.ID, func(ctx context.Context, end event.Ended) error {
		site.quiesce()
		return s.commit(ctx, recorder, end)
	}
	c := coordinator.New(plan, event.Printers{recorder, s.Printer})
	defer site.stop()
	shipped, err := site.start(ctx, c)
	if err != nil {
		return c.Fail(ctx, err)
	}
	if err := spec.Save(s.entry.SpecPath(), s.Request, s.splits, shipped); err != nil {
		c.Notify(event.Notice{Warning: true, Text: "the job's tasks cannot be replayed: " + err.Error()})
	}
	if s.Request.Background {
		detach()
	}
	return c.Run(ctx)
}

func (s *submission) commit(ctx context.Context, recorder *history.Recorder, end event.Ended) error {
	if s.HistoryInOutput {
		if err := copyHistory(ctx, s.staging, recorder, end); err != nil {
			return err
		}
	}
	err := s.staging.Commit(ctx, s.Request.Job.MarkSuccess)
	if errors.Is(err, fs.ErrExist) {
		return problem.New(problem.Failure, "%s was made by something else while this job ran, and is left as it is", s.output).
			WithFix("give each job an -output of its own")
	}
	return err
}

func (r Run) limits() worker.Limits {
	return worker.Limits{Memory: r.Request.Memory, Slots: r.Request.Slots, Scratch: r.Request.Scratch}
}

func (r Run) warn(what string, err error) {
	r.Printer.Print(event.Notice{Time: time.Now(), Warning: true, Text: what + ": " + err.Error()})
}

func (r Run) stage(ctx context.Context, tag string) (store.Location, store.Staging, error) {
	output, err := r.Resolver.Resolve(ctx, r.Request.Job.Output)
	if err != nil {
		return output, nil, problem.New(problem.Launch, "output: %w", err).WithFix("%s", problem.FixOf(err))
	}
	staging, err := output.Store.Stage(ctx, output.Path, tag)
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
