package report

import (
	"cmp"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/doctor"
	"kozo/internal/history"
)

// Bar is one attempt. Times are milliseconds from the view's Origin. A job may have 100,000, so the JSON leaves out
// what is usual.
type Bar struct {
	ID string `json:"id"`
	// Kind is empty for a map, and State for a success.
	Kind  history.Kind  `json:"kind,omitempty"`
	State history.State `json:"state,omitempty"`
	Start int64         `json:"from"`
	End   int64         `json:"to"`
	// Stages are where a reduce's wait, shuffle and sort end.
	Stages []int64 `json:"stages,omitempty"`
	// Unstarted marks an attempt that has no start. Its bar has no length.
	Unstarted   bool `json:"unstarted,omitempty"`
	Speculative bool `json:"speculative,omitempty"`
	// Local marks a map that ran on a host that holds its input.
	Local bool `json:"local,omitempty"`
	// Lost marks a map that succeeded at End, and whose output was lost afterwards.
	Lost bool `json:"lost,omitempty"`
	// Step is the place on the critical path, from 1. The job depended on the attempt from StepFrom.
	Step     int   `json:"step,omitempty"`
	StepFrom int64 `json:"step_from,omitempty"`

	RecordsIn  *int64 `json:"in,omitempty"`
	RecordsOut *int64 `json:"out,omitempty"`
	Input      string `json:"input,omitempty"`
	Part       string `json:"part,omitempty"`
	// Failure counts from 1 in the view's Failures.
	Failure int `json:"failure,omitempty"`

	attempt *history.Attempt
}

// Failure is why attempts failed or were killed. Those that say the same share one.
type Failure struct {
	// Kind is the same for summaries that differ only in ids and times.
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	// Detail is the rest of Hadoop's message, or the command, cause and fix.
	Detail string `json:"detail,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// barMaker holds what the bars of one job share.
type barMaker struct {
	view     *View
	job      *history.Job
	mapsEnd  history.Millis
	failures map[Failure]int
}

func (v *View) bars(job *history.Job) []*Bar {
	maker := barMaker{v, job, doctor.MapsEnd(job), map[Failure]int{}}
	if job.State != history.Succeeded && job.Done(history.Map) < job.Maps {
		maker.mapsEnd = v.Origin + history.Millis(v.Span) // The reduces waited to the last.
	} else {
		v.MapsEnd = v.offset(maker.mapsEnd)
	}
	path := doctor.CriticalPath(job)
	steps := make(map[*history.Attempt]int, len(path))
	for i, step := range path {
		steps[step.Attempt] = i + 1
	}
	var bars []*Bar
	for attempt := range job.Attempts() {
		bar := maker.bar(attempt)
		if bar.Step = steps[attempt]; bar.Step > 0 {
			bar.StepFrom = min(v.offset(path[bar.Step-1].From), bar.End)
		}
		bars = append(bars, bar)
	}
	return bars
}

func (v *View) offset(t history.Millis) int64 { return v.Origin.Until(t).Milliseconds() }

func (m barMaker) bar(attempt *history.Attempt) *Bar {
	v := m.view
	drawn := *attempt
	drawn.Finish = max(attempt.Start, cmp.Or(attempt.FirstFinish, attempt.Finish, v.Origin+history.Millis(v.Span)))
	drawn.Start = cmp.Or(attempt.Start, drawn.Finish)
	bar := &Bar{
		ID: attempt.ID, Start: v.offset(drawn.Start), End: v.offset(drawn.Finish), Unstarted: attempt.Start == 0,
		Local:       attempt.Locality == history.NodeLocal,
		Speculative: attempt.IsSpeculative(), Lost: attempt.FirstFinish > 0, Failure: m.failure(attempt), attempt: attempt,
	}
	if state := m.job.StateOf(attempt); state != history.Succeeded {
		bar.State = state
	}
	if attempt.Facts != nil {
		bar.Input = line(attempt.Facts.Input)
	}
	kind := attempt.Task.Kind
	switch kind {
	case history.Map:
		bar.RecordsIn, bar.RecordsOut = count(attempt, counter.MapInputRecords), count(attempt, counter.MapOutputRecords)
	case history.Reduce:
		bar.RecordsIn, bar.RecordsOut = count(attempt, counter.ReduceInputRecords), count(attempt, counter.ReduceOutputRecords)
		times := doctor.DivideReduce(&drawn, m.mapsEnd)
		waited := bar.Start + times.Wait.Milliseconds()
		shuffled := waited + times.Shuffle.Milliseconds()
		bar.Stages = []int64{waited, shuffled, shuffled + times.Sort.Milliseconds()}
		fallthrough
	default:
		bar.Kind = kind
	}
	if bar.State == "" {
		bar.Part = doctor.PartFile(m.job, attempt.Task)
	}
	return bar
}

// count falls back on the task's counters, which are all that some histories have.
func count(attempt *history.Attempt, key counter.Key) *int64 {
	n, ok := attempt.Counters.Get(key)
	if !ok && attempt.State == history.Succeeded {
		n, ok = attempt.Task.Counters.Get(key)
	}
	if !ok {
		return nil
	}
	return &n
}

// failure adds an attempt's error to the view unless it is there, and returns its number. It is 0 if there is none.
func (m barMaker) failure(attempt *history.Attempt) int {
	var f Failure
	f.Summary, f.Detail, _ = strings.Cut(strings.TrimSpace(attempt.Error), "\n")
	if facts := attempt.Facts; facts != nil && facts.Failure != nil {
		explained := *facts.Failure
		f.Stderr, explained.Stderr, explained.Attempt = cmp.Or(facts.StderrTail, explained.Stderr), "", ""
		f.Summary, f.Detail, _ = strings.Cut(explained.Text(), "\n")
	}
	if f.Summary == "" && attempt.State == history.Failed {
		f.Summary = "the history gives no reason"
	}
	if f.Summary == "" {
		return 0
	}
	if m.failures[f] == 0 {
		summary := CleanText(f.Summary)
		m.view.Failures = append(m.view.Failures, Failure{doctor.ErrorKind(summary), summary, CleanText(f.Detail), CleanText(f.Stderr)})
		m.failures[f] = len(m.view.Failures)
	}
	return m.failures[f]
}
