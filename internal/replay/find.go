package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"kozo/internal/engine"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/input"
	"kozo/internal/job"
	"kozo/internal/output"
	"kozo/internal/show"
	"kozo/internal/task"
)

const (
	// firstPatience stands in for a longer time-out, since a search meets a hang some twenty times.
	firstPatience = 2 * time.Second
	// chances is how often the whole map may pass before it is taken for sound, and repeats how often it must fail.
	chances, repeats = 3, 8
	maxShownRecord   = 4 << 10
)

// Culprit is the result of a search.
type Culprit struct {
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"`
	// Place is the record to blame, and Needs the other one that takes part, or the first of many.
	*Place
	Needs *Place `json:"needs,omitempty"`
	Runs  int    `json:"runs"`
}

// Place is a record of a map's input.
type Place struct {
	File string `json:"file"`
	// Line counts from the start of the file, and is 0 where the format has no lines. Record counts within the map.
	Line   int64 `json:"line,omitempty"`
	Record int64 `json:"record"`
	// Text is the start of the record.
	Text string `json:"text"`
}

func (p *Place) String() string {
	if p.Line == 0 {
		return fmt.Sprintf("%s, record %d of this map", p.File, p.Record)
	}
	return fmt.Sprintf("%s, line %d", p.File, p.Line)
}

var errEnough = errors.New("no more records are wanted")

// finder runs a map on selections of its records.
type finder struct {
	*replay
	ctx     context.Context
	variant job.Job
	runs    int
	// err is the first error of the rig. Every run after it passes at once.
	err error
	// fed is how far the last run read, and timedOut says whether that is how it ended.
	fed      int64
	timedOut bool
}

func (r *replay) find(ctx context.Context) error {
	f := &finder{replay: r, ctx: ctx, variant: *r.job}
	f.variant.Format = output.Settings{Separator: "\t"}
	f.shortenTimeout()
	verdict, at, needs := f.search()
	if f.err != nil {
		return f.err
	}
	r.State, r.Culprit = event.Failed, &Culprit{Verdict: verdict, Summary: summaryOf(verdict), Runs: f.runs}
	if r.Failure == nil {
		r.State = event.Succeeded
	}
	var err error
	if at > 0 {
		r.Culprit.Place, err = f.locate(at)
	}
	if needs > 0 && err == nil {
		r.Culprit.Needs, err = f.locate(needs)
	}
	return err
}

func summaryOf(verdict Verdict) string {
	return map[Verdict]string{
		Alone:       "the map fails on this record alone",
		AfterHeader: "the map fails on this record once it has read its first",
		Pair:        "the map fails on this record once it has read the earlier one",
		Together:    "no one record is to blame: the map fails here only after all the records from the earlier one on",
		AnyInput:    "no record is to blame: the map fails on each part of its input that was tried, and on none at all",
		Flaky:       "no record is to blame: on the same records the map fails one time and not the next",
		NotScript:   "no record is to blame: it is not a script that fails",
		NoFailure:   fmt.Sprintf("there is nothing to find: the map succeeded %d times out of %d", chances, chances),
	}[verdict]
}

// shortenTimeout spares the user a long time-out over and over, if that is how the job ended and they set no other.
// The shorter one is still long enough for the script to start.
func (f *finder) shortenTimeout() {
	failure := history.Load(f.entry).Failure()
	if failure == nil || failure.Timeout != f.job.Timeout {
		return
	}
	for patience := firstPatience; patience < f.job.Timeout; patience *= 4 {
		f.variant.Timeout = patience
		if f.attempt(nil); !f.timedOut {
			f.Note(fmt.Sprintf("the search takes %s without progress for a time-out; for longer, add -D mapreduce.task.timeout=MILLISECONDS", show.Duration(patience)))
			return
		}
	}
	f.variant.Timeout = f.job.Timeout
}

func (f *finder) search() (verdict Verdict, at, needs int64) {
	tries := 0
	for ; f.Failure == nil && tries < chances; tries++ {
		f.Failure = f.rehearse(prefix(math.MaxInt64), true)
	}
	switch {
	case f.Failure == nil:
		return NoFailure, 0, 0
	case f.Failure.Command == "":
		return NotScript, 0, 0
	case tries > 1:
		return Flaky, 0, 0
	}
	f.Note(fmt.Sprintf("the map fails within its first %s; searching them", show.Count(f.fed, "record")))
	wanted := signature(f.Failure)
	s := search{repeats: repeats, run: func(records selection) outcome {
		switch failure := f.attempt(records); {
		case failure == nil:
			return passes
		case signature(failure) == wanted:
			return failsAlike
		}
		return failsOtherwise
	}}
	if f.timedOut {
		s.repeats = 1
	}
	return s.narrow(f.fed)
}

// signature tells one failure from another: by how the script ended and its last words, less any numbers.
func signature(failure *event.Failure) string {
	last := failure.Stderr[strings.LastIndexByte(failure.Stderr, '\n')+1:]
	return failure.Summary + "\n" + strings.Join(strings.FieldsFunc(last, unicode.IsDigit), "")
}

func (f *finder) attempt(records selection) *event.Failure { return f.rehearse(records, false) }

func (f *finder) rehearse(records selection, countLines bool) *event.Failure {
	if f.err != nil {
		return nil
	}
	var last int64
	for _, s := range records {
		last = max(last, s.last)
	}
	f.runs, f.fed, f.timedOut = f.runs+1, 0, false
	probe := func(ctx context.Context, call *task.Call) (err error) {
		defer func() {
			facts, _ := task.FactsOf(err)
			f.timedOut = facts.TimedOut
		}()
		if call.Stage.Role != job.Mapper {
			return call.Run(ctx, call.Out)
		}
		return call.RunOn(ctx, func(ctx context.Context, add func(key, value []byte) error) error {
			return unlessEnough(call.In(ctx, func(key, value []byte) error {
				if f.fed == last {
					return errEnough
				}
				if f.fed++; !records.has(f.fed) {
					return nil
				}
				return add(key, value)
			}))
		}, call.Out)
	}
	var end event.Ended
	end, f.err = f.rig.Run(f.ctx, engine.Rehearsal{Job: &f.variant, Splits: f.splits, Only: &f.Attempt, CountLines: countLines, Probe: probe})
	return end.Failure
}

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (f *finder) locate(n int64) (*Place, error) {
	s, settings := f.splits[0], f.job.Input
	uri, line, err := input.LineOf(f.ctx, f.rig.Resolver, settings, s, n)
	if err != nil && !errors.Is(err, input.ErrNoLines) {
		return nil, err
	}
	place := &Place{File: strings.TrimPrefix(cmp.Or(uri, s.Pieces[0].URI), "file:"), Line: line, Record: n}
	err = input.NewReader(f.rig.Resolver, settings, s).Each(f.ctx, func(key, value []byte) error {
		if n--; n > 0 {
			return nil
		}
		switch {
		case settings.Format == input.Text || settings.Format == input.NLine:
		case len(value) == 0:
			value = key
		default:
			value = slices.Concat(key, []byte(cmp.Or(settings.KeySeparator, "\t")), value)
		}
		place.Text = string(value[:min(len(value), maxShownRecord)])
		return errEnough
	})
	return place, unlessEnough(err)
}
