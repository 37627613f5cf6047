package trial

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kozo/internal/engine"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/output"
	"kozo/internal/show"
	"kozo/internal/split"
	"kozo/internal/task"
)

// plan is one way to run the job.
type plan struct {
	maps []mapInput
	// combines is how often the combiner runs, one pass after another.
	combines int
	// reorder, if set, rearranges each stretch of records that sort alike.
	reorder func([]row)
	// strict fails a grep that finds nothing, where it has all the input that it would really have.
	strict bool
	// idle runs the first reducer even with no input.
	idle bool
}

type mapInput struct {
	part   int
	offset int64
	rows   []row
	// mapped says that the rows are what the mapper printed earlier, so it need not run.
	mapped bool
}

func mapsOf(groups [][]row) (all []mapInput) {
	for _, rows := range groups {
		if len(rows) > 0 {
			all = append(all, mapInput{part: rows[0].part, offset: rows[0].offset, rows: rows})
		}
	}
	return all
}

func alreadyMapped(groups [][]row) []mapInput {
	all := mapsOf(groups)
	for i := range all {
		all[i].mapped = true
	}
	return all
}

// outcome is the records after each stage of one run.
type outcome struct {
	began                    time.Time
	mapped, combined, sorted []row
	// output is the lines of the part files.
	output  []string
	failure *event.Failure
	reached map[job.Role]bool
	// unfinished is the role of a script that was stopped, and grepped that of one whose grep found nothing.
	unfinished, grepped job.Role
}

// rehearsal is a run under way.
type rehearsal struct {
	*trial
	plan
	used atomic.Int64

	mu sync.Mutex
	outcome
	// printed is what each stage gave, and merged what the reducers were given.
	printed map[job.Role]byTask
	merged  byTask
}

// byTask has records by the number of their task.
type byTask map[int][]row

func (b byTask) inOrder() (rows []row) {
	for _, number := range slices.Sorted(maps.Keys(b)) {
		rows = append(rows, b[number]...)
	}
	return rows
}

// rehearse runs a plan with one reducer, which sees the most values and costs one process, unless the mapper itself
// chooses reducers. The outcome is never nil.
func (t *trial) rehearse(ctx context.Context, p plan) (*outcome, error) {
	variant := *t.job
	variant.MapAttempts, variant.ReduceAttempts, variant.Format = 1, 1, output.Settings{}
	if variant.Partitioning != job.Explicit {
		variant.Reduces, variant.Partitioning = min(variant.Reduces, 1), job.Hashed
	}
	if p.combines == 0 {
		variant.Combiner = nil
	}
	r := &rehearsal{
		trial: t, plan: p, outcome: outcome{began: time.Now(), reached: map[job.Role]bool{}},
		printed: map[job.Role]byTask{job.Mapper: {}, job.Combiner: {}, job.Reducer: {}}, merged: byTask{},
	}
	end, err := t.rig.Run(ctx, engine.Rehearsal{Job: &variant, Splits: t.splitsFor(p.maps), Probe: r.probe})
	if err == nil && r.used.Load() > maxCaptured {
		err = errFlood
	}
	o := &r.outcome
	o.mapped, o.combined, o.sorted = r.printed[job.Mapper].inOrder(), r.printed[job.Combiner].inOrder(), r.merged.inOrder()
	if variant.Reduces == 0 {
		o.output = joined(o.mapped, t.job.Format.Separator)
	} else {
		o.output = joined(r.printed[job.Reducer].inOrder(), t.job.Format.Separator)
	}
	if end.Failure != nil {
		o.failure = r.ofSample(*end.Failure)
	}
	return o, err
}

// splitsFor gives each map the environment of one that starts where its records do.
func (t *trial) splitsFor(all []mapInput) []split.Split {
	splits := make([]split.Split, len(all))
	for i, m := range all {
		piece := t.sample.parts[m.part].file
		piece.Start, piece.Length = m.offset, piece.FileSize-m.offset
		splits[i] = split.Split{Pieces: []split.Piece{piece}, Rank: i}
	}
	return splits
}

// ofSample rewords a failure for a task that read a sample, and that cannot be replayed.
func (r *rehearsal) ofSample(failure event.Failure) *event.Failure {
	attempt, err := id.ParseAttempt(failure.Attempt)
	failure.Attempt, failure.Replay, failure.Input = "", "", "what the maps made of the sample"
	switch {
	case r.idle:
		failure.Input = "none: no key goes to this reducer"
	case err == nil && attempt.Task.Phase == id.Map:
		m := r.maps[attempt.Task.Number]
		failure.Input = fmt.Sprintf("%s sampled from %s", show.Count(int64(len(m.rows)), "record"), r.sample.parts[m.part].file.URI)
	}
	return &failure
}

func (r *rehearsal) keep(in byTask, call *task.Call, rows []row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	number := call.Attempt.Task.Number
	r.reached[call.Stage.Role], in[number] = true, append(in[number], rows...)
}

func (r *rehearsal) probe(ctx context.Context, call *task.Call) error {
	stage := r.reduce
	switch call.Stage.Role {
	case job.Mapper:
		stage = r.mapRecords
	case job.Combiner:
		stage = r.combine
	}
	rows, err := stage(ctx, call)
	if r.keep(r.printed[call.Stage.Role], call, rows); err != nil {
		return err
	}
	return emit(rows, call.Stage.Output, call.Out)
}

func (r *rehearsal) mapRecords(ctx context.Context, call *task.Call) ([]row, error) {
	m := r.maps[call.Attempt.Task.Number]
	if m.mapped {
		return m.rows, nil
	}
	rows, err := r.pass(ctx, call, m.rows, r.sample.parts[m.part].exact)
	for i := range rows {
		rows[i].part, rows[i].offset = m.part, m.offset
	}
	return rows, err
}

func (r *rehearsal) combine(ctx context.Context, call *task.Call) ([]row, error) {
	rows, err := r.input(ctx, call)
	for pass := 0; pass < r.combines && err == nil && len(rows) > 0; pass++ {
		rows, err = r.pass(ctx, call, rows, r.sample.whole)
	}
	return rows, err
}

func (r *rehearsal) reduce(ctx context.Context, call *task.Call) ([]row, error) {
	rows, err := r.input(ctx, call)
	if err != nil || len(rows) == 0 && (!r.idle || call.Attempt.Task.Number > 0) {
		return nil, err
	}
	if r.keep(r.merged, call, rows); r.reorder != nil {
		for tied := range r.ties(rows) {
			r.reorder(tied)
		}
	}
	return r.pass(ctx, call, rows, r.sample.whole)
}

// ties yields each stretch of two or more sorted rows whose order the comparator leaves open.
func (t *trial) ties(rows []row) iter.Seq[[]row] {
	sortKey := func(i int) []byte {
		if t.job.Order.Plain() {
			return rows[i].key
		}
		return t.job.Order.AppendKey(nil, rows[i].key)
	}
	return func(yield func([]row) bool) {
		for start, end := 0, 0; start < len(rows); start = end {
			for key := sortKey(start); end < len(rows) && bytes.Equal(sortKey(end), key); {
				end++
			}
			if end-start > 1 && !yield(rows[start:end]) {
				return
			}
		}
	}
}

func (r *rehearsal) input(ctx context.Context, call *task.Call) ([]row, error) {
	in := capture{used: &r.used}
	err := call.In(ctx, in.Add)
	return in.rows, err
}

// pass runs a stage on rows, which are exact if a real task would have no more.
func (r *rehearsal) pass(ctx context.Context, call *task.Call, rows []row, exact bool) ([]row, error) {
	out := capture{used: &r.used}
	err := call.RunOn(ctx, recordsOf(rows), &out)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err == nil:
	case (!r.strict || !exact) && len(out.rows) == 0 && isFruitlessGrep(err):
		r.grepped, err = call.Stage.Role, nil
	default:
		r.unfinished = call.Stage.Role
	}
	return out.rows, err
}
