package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"

	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/preflight"
	"kozo/internal/reaper"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/task"
	"kozo/internal/workdir"
	"kozo/internal/worker"
)

// Rig runs a job, as often as asked, with the coordinator and the worker of a real run but with no output folder and
// no history.
type Rig struct {
	ID       id.Job
	Job      *job.Job
	Limits   worker.Limits
	Resolver store.Resolver
	// Notify is called from one goroutine at a time, once for each text or topic.
	Notify func(event.Notice)

	worker  *worker.Worker
	staging throwaway
	current atomic.Pointer[rehearsing]
	told    map[string]bool
}

// Rehearsal is one run on a Rig.
type Rehearsal struct {
	// Job is the rig's, or a copy that differs in neither its files nor its environment.
	Job    *job.Job
	Splits []split.Split
	Probe  task.Probe
	// Parts, if set, gets the bytes of the part files.
	Parts io.Writer
	// Only, if set, is the one attempt to make in its phase. For a map, Splits holds just its split.
	Only *id.Attempt
	// CountLines has a failure of Only name its input by line numbers, which takes a while to find.
	CountLines bool
}

// Use readies the rig, calls use, and clears up. A request to stop cancels the context.
func (r *Rig) Use(use func(context.Context) error) (err error) {
	ctx, stop := untilSignal("the job")
	defer stop()
	killStrays := reaper.Watch()
	defer killStrays()
	scratch, err := workdir.NewScratch(r.Limits.Scratch, r.ID)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scratch.Remove()) }()
	r.staging.dir, r.told = scratch.Dir, map[string]bool{}
	r.worker, err = worker.New(ctx, worker.Config{
		ID: r.ID, Job: r.Job, Limits: r.Limits, Resolver: r.Resolver, Drafts: &r.staging, Uplink: rigUplink{r},
		Files:  worker.Files(r.Job, rigUplink{r}),
		LogDir: func(attempt id.Attempt) string { return filepath.Join(scratch.Dir, "logs", attempt.String()) },
	})
	if err != nil {
		return err
	}
	err = use(ctx)
	killStrays()
	return errors.Join(err, r.worker.Close())
}

// Check makes the checks that come before a real run with so many maps.
func (r *Rig) Check(maps int) error {
	folder, env, err := r.worker.Sample()
	if err != nil {
		return err
	}
	return preflight.Check(r.Job, folder, env, maps)
}

// Run runs one rehearsal at a time. A script's failure is in the result; the error is ctx's or the rig's own.
func (r *Rig) Run(ctx context.Context, h Rehearsal) (event.Ended, error) {
	if err := errors.Join(r.worker.Reuse(h.Job, h.Probe), os.RemoveAll(filepath.Join(r.staging.dir, "logs"))); err != nil {
		return event.Ended{}, err
	}
	r.staging.parts = h.Parts
	run := &rehearsing{Rehearsal: h, Worker: r.worker}
	run.coordinator = coordinator.New(coordinator.Plan{
		ID: r.ID, Job: h.Job, Splits: h.Splits, Commit: func(context.Context, event.Ended) error { return nil },
	}, rigUplink{r})
	r.current.Store(run)
	run.coordinator.Join(coordinator.Identity{Name: "local"}, run)
	return run.coordinator.Run(ctx), ctx.Err()
}

// rehearsing stands between a coordinator and the worker, and keeps back the attempts that are not wanted.
type rehearsing struct {
	Rehearsal
	*worker.Worker
	coordinator *coordinator.Coordinator
	// alias is the coordinator's name for Only.
	alias id.Attempt
}

func (r *rehearsing) Start(a task.Assignment) {
	a.Last = false
	switch t := a.Attempt.Task; {
	case r.Only == nil, t.Phase == id.Map && r.Only.Task.Phase == id.Reduce:
	case t.Phase == id.Map, t == r.Only.Task:
		r.alias, a.Attempt, a.Last = a.Attempt, *r.Only, r.CountLines
	default:
		go r.coordinator.Report(task.Report{Attempt: a.Attempt, State: event.Succeeded})
		return
	}
	r.Worker.Start(a)
}

// Running tells nothing, since nobody shows a rehearsal's progress.
func (r *rehearsing) Running() []task.Status { return nil }

// rigUplink leads from the worker to the coordinator of the moment, and from there to the rig's caller.
type rigUplink struct{ rig *Rig }

func (u rigUplink) Report(report task.Report) {
	run := u.rig.current.Load()
	if run.Only != nil && report.Attempt == *run.Only {
		report.Attempt, report.Hopeless = run.alias, true
	}
	run.coordinator.Report(report)
}

func (u rigUplink) Notify(notice event.Notice) {
	if run := u.rig.current.Load(); run != nil {
		run.coordinator.Notify(notice)
	} else {
		u.Print(notice)
	}
}

func (u rigUplink) Print(e event.Event) {
	notice, ok := e.(event.Notice)
	// The files that an attempt leaves are not kept, so the notice of where they are would mislead.
	if told := u.rig.told; ok && notice.Topic != task.LeftFiles && !told[notice.Text] && (notice.Topic == "" || !told[notice.Topic]) {
		told[notice.Text], told[notice.Topic] = true, true
		u.rig.Notify(notice)
	}
}
