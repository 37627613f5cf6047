// Package engine takes a job from its description to its end. Both faces call it.
package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/replay/spec"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
	"kozo/internal/worker"
)

// Resolver finds the job's stores.
type Resolver interface {
	store.Resolver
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
	// stop ends the workers, and fails if the scratch folder is left.
	stop() error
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
	if s.splits, err = split.Plan(ctx, r.Resolver, r.Request.Job.Inputs, r.Request.Job.Split); err != nil {
		return event.Ended{}, err
	}
	plan := coordinator.Plan{User: resolve.UserName(), Job: r.Request.Job, Splits: s.splits, Output: s.output.String()}
	if err := site.prepare(ctx, &plan); err != nil {
		return event.Ended{}, err
	}
	if s.entry, err = home.NewJob(); err != nil {
		return event.Ended{}, problem.New(problem.Launch, "register the job: %w", err)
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
	defer func() {
		if err := site.stop(); err != nil {
			s.warn("the scratch folder is left for the next job to remove", err)
		}
	}()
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

func (r Run) limits() worker.Limits {
	return worker.Limits{Memory: r.Request.Memory, Slots: r.Request.Slots, Scratch: r.Request.Scratch}
}

// warn tells of what went wrong in clearing up. The stream of events and the history have ended by then.
func (r Run) warn(what string, err error) {
	r.Printer.Print(event.Notice{Time: time.Now(), Warning: true, Text: what + ": " + err.Error()})
}
