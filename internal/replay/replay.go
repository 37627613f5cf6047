// Package replay runs one task of an earlier job again, and finds the input line on which a map fails.
package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"kozo/internal/engine"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/output"
	"kozo/internal/problem"
	"kozo/internal/record"
	"kozo/internal/replay/spec"
	"kozo/internal/show"
	"kozo/internal/split"
	"kozo/internal/store/resolve"
	"kozo/internal/task"
	"kozo/internal/worker"
)

// Request is one replay.
type Request struct {
	// Name is an attempt's id. A job's id, or nothing for the latest job, means the attempt that failed it.
	Name string
	// Changes are options of kozo run, such as -mapper and -D, that take the place of the job's.
	Changes []string
	Find    bool
	// Output gets the task's output as text, and Stderr its scripts' stderr. Find writes to neither.
	Output, Stderr io.Writer
	// Note is told how the replay differs from the run, and what it is doing.
	Note func(text string)
}

// Result is how the task ended this time.
type Result struct {
	Attempt  id.Attempt         `json:"attempt"`
	State    event.State        `json:"state"`
	Failure  *event.Failure     `json:"failure,omitempty"`
	Counters history.CounterMap `json:"counters,omitempty"`
	// ChangedFiles and ChangedInputs are not as they were in the run. MissingSecrets were not given again.
	ChangedFiles   []string `json:"changed_files,omitempty"`
	ChangedInputs  []string `json:"changed_inputs,omitempty"`
	MissingSecrets []string `json:"missing_secrets,omitempty"`
	Culprit        *Culprit `json:"find,omitempty"`
}

type replay struct {
	Request
	Result
	entry home.Entry
	job   *job.Job
	rig   *engine.Rig
	// splits are a map's one split, or for a reduce all of them.
	splits []split.Split
}

// Run replays the task. An error says that it could not be; the task's own failure is in the result.
func Run(request Request) (*Result, error) {
	r := &replay{Request: request}
	saved, err := r.load()
	if err != nil {
		return nil, err
	}
	if r.job, err = r.rebuild(saved); err != nil {
		return nil, err
	}
	if err := r.selectTask(saved.Splits); err != nil {
		return nil, err
	}
	for _, script := range saved.Scripts {
		if script.Changed() {
			r.ChangedFiles = append(r.ChangedFiles, script.Path)
			r.Note(script.Path + " has changed since the run, and is taken as it is now")
		}
	}
	newResolver := resolve.Native
	if r.job.Face == job.Hadoop {
		newResolver = resolve.Hadoop
	}
	resolver := newResolver(r.job.Conf, r.job.Dir)
	defer resolver.Close()
	r.rig = &engine.Rig{
		ID: r.entry.ID, Job: r.job, Resolver: resolver, Limits: worker.Limits{Memory: saved.Memory, Slots: saved.Slots, Scratch: saved.Scratch},
		Notify: func(notice event.Notice) {
			if notice.Warning && !r.Find {
				r.Note("warning: " + notice.Text)
			}
		},
	}
	return &r.Result, r.rig.Use(func(ctx context.Context) error {
		if err := r.checkInput(ctx); err != nil {
			return err
		}
		if r.Find {
			return r.find(ctx)
		}
		return r.run(ctx)
	})
}

func (r *replay) load() (_ *spec.Spec, err error) {
	if r.Name == "" || home.IsID(r.Name) {
		if r.entry, err = home.Find(r.Name); err != nil {
			return nil, err
		}
		failure := history.Load(r.entry).Failure()
		if failure == nil || failure.Attempt == "" {
			return nil, problem.New(problem.Failure, "%s was not ended by a failed task", r.entry.ID).
				WithFix("name an attempt, such as %s", id.Attempt{Task: id.Task{Job: r.entry.ID, Phase: id.Map}})
		}
		r.Name = failure.Attempt
	}
	if r.Attempt, err = id.ParseAttempt(r.Name); err != nil {
		return nil, &problem.Error{Kind: problem.Usage, Err: err}
	}
	if r.entry, err = home.Find(string(r.Attempt.Task.Job)); err != nil {
		return nil, err
	}
	saved, err := spec.Load(r.entry.SpecPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Failure, "%s left nothing to replay", r.entry.ID).WithFix("`kozo status %s` says how far it got", r.entry.ID)
	}
	return saved, err
}

func (r *replay) selectTask(splits []split.Split) error {
	t, tasks := r.Attempt.Task, len(splits)
	if t.Phase == id.Reduce {
		tasks = r.job.Reduces
	}
	switch {
	case t.Number >= tasks:
		return problem.New(problem.Usage, "%s has no %s %d: it has %s, numbered from 0", t.Job, t.Phase.Word(), t.Number, show.Count(int64(tasks), t.Phase.Word()))
	case t.Phase == id.Map:
		r.splits = splits[t.Number : t.Number+1]
	case r.Find:
		return problem.New(problem.Usage, "--find searches the input of a map, and %s is a reduce", r.Attempt).
			WithFix("to see what the reducer reads: kozo replay %s -reducer cat", r.Attempt)
	default:
		r.splits = splits
	}
	return nil
}

// checkInput plans the input afresh if it has changed, and takes the split that now covers the start of the map's.
func (r *replay) checkInput(ctx context.Context) error {
	checked := map[string]bool{}
	for _, s := range r.splits {
		for _, piece := range s.Pieces {
			if checked[piece.URI] {
				continue
			}
			checked[piece.URI] = true
			loc, err := r.rig.Resolver.Resolve(ctx, piece.URI)
			if err == nil {
				err = piece.Verify(ctx, loc)
			}
			if errors.Is(err, split.ErrChanged) {
				r.ChangedInputs = append(r.ChangedInputs, piece.URI)
			} else if err != nil {
				return err
			}
		}
	}
	if r.ChangedInputs == nil {
		return nil
	}
	changed := fmt.Sprintf("the input %s has changed since the run", r.ChangedInputs[0])
	if more := len(r.ChangedInputs) - 1; more > 0 {
		changed += fmt.Sprintf(", and so have %d more", more)
	}
	now, err := split.Plan(ctx, r.rig.Resolver, r.job.Inputs, r.job.Split)
	if err != nil {
		return problem.New(problem.Failure, "%s: %w", changed, err)
	}
	if r.Attempt.Task.Phase == id.Map {
		old := r.splits[0].Pieces[0]
		covers := func(p split.Piece) bool {
			return p.URI == old.URI && p.Start <= old.Start && old.Start < p.Start+max(p.Length, 1)
		}
		at := slices.IndexFunc(now, func(s split.Split) bool { return slices.ContainsFunc(s.Pieces, covers) })
		if at < 0 {
			return problem.New(problem.Failure, "%s, and nothing is left where this map began", changed).WithFix("run the job again")
		}
		now = now[at : at+1]
	}
	r.splits = now
	r.Note(changed + "; it is read as it is now, so the task may get other records")
	return nil
}

func (r *replay) run(ctx context.Context) error {
	plain := *r.job
	plain.Format = output.Settings{Separator: r.job.Format.Separator}
	isMap, last := r.Attempt.Task.Phase == id.Map, job.Mapper
	if plain.Combiner != nil {
		last = job.Combiner
	}
	if !isMap {
		r.Note(fmt.Sprintf("running %s again to rebuild the reducer's input", show.Count(int64(len(r.splits)), "map")))
	}
	end, err := r.rig.Run(ctx, engine.Rehearsal{
		Job: &plain, Splits: r.splits, Only: &r.Attempt, CountLines: true, Parts: r.Output,
		Probe: func(ctx context.Context, call *task.Call) error {
			if call.Attempt == r.Attempt {
				call.Stderr = r.Stderr
			}
			if isMap && plain.Reduces > 0 && call.Stage.Role == last {
				return call.Run(ctx, &echo{Sink: call.Out, to: r.Output, separator: call.Stage.Output.Separator})
			}
			return call.Run(ctx, call.Out)
		},
	})
	r.State, r.Failure, r.Counters = end.State, end.Failure, history.NewCounterMap(end.ReduceCounters)
	if isMap {
		r.Counters = history.NewCounterMap(end.MapCounters)
	}
	return err
}

// echo copies, as lines, the records that are bound for the reducers.
type echo struct {
	record.Sink
	to        io.Writer
	separator string
	line      []byte
}

func (e *echo) Add(key, value []byte) error {
	e.line = append(append(append(append(e.line[:0], key...), e.separator...), value...), '\n')
	if _, err := e.to.Write(e.line); err != nil {
		return err
	}
	return e.Sink.Add(key, value)
}

func (e *echo) AddLines(lines []byte, fields record.Fields) error {
	if _, err := e.to.Write(lines); err != nil {
		return err
	}
	return e.Sink.AddLines(lines, fields)
}
