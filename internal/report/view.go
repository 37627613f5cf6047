// Package report lays one job out as a View, and draws that as a workbook or as a page.
//
// All that is shown is decided here, so the workbook, the one-file page and the live pages agree. Every text in a
// View has its secrets masked and its control characters escaped.
package report

import (
	"cmp"
	"strings"
	"time"

	"kozo/internal/conf"
	"kozo/internal/doctor"
	"kozo/internal/history"
	"kozo/internal/printable"
)

// View is a job, ready to draw. Its JSON is read by assets/view.js, and is no stable interface.
type View struct {
	history.Summary
	// Origin is the time from which bars are measured, and Span reaches the last record, or the present.
	Origin history.Millis `json:"origin_ms"`
	Span   int64          `json:"span"`
	// Time is from the submission to the end, or without one, the span.
	Time     int64 `json:"time"`
	Redacted bool  `json:"redacted"`
	// Cluster is nil unless kozo ran the job on one. Waiting is why it has too few workers now.
	Cluster *history.Cluster `json:"cluster,omitempty"`
	Waiting string           `json:"waiting,omitempty"`

	Tallies  map[history.Kind]history.Tally `json:"tallies"`
	Checks   []doctor.Check                 `json:"checks"`
	Findings []doctor.Finding               `json:"findings"`
	Notes    []string                       `json:"notes,omitempty"`
	// MapsEnd is when the last map ended, counted from Origin. It is 0 unless they all did.
	MapsEnd  int64          `json:"maps_end"`
	Servers  []*Server      `json:"servers,omitempty"`
	Reducers []Reducer      `json:"reducers,omitempty"`
	Keys     []Key          `json:"keys,omitempty"`
	Failures []Failure      `json:"failures,omitempty"`
	Counters []CounterGroup `json:"counters,omitempty"`
	Settings [][2]string    `json:"settings,omitempty"`
	// Differences are rows of a name, this job's value and that of the job against which it is drawn.
	Differences [][3]string `json:"differences,omitempty"`

	job *history.Job
}

// New builds the view of a job, which it does not change.
func New(job *history.Job) *View {
	diagnosis := doctor.Diagnose(job)
	v := &View{
		Summary: CleanSummary(job.Summary()), Tallies: diagnosis.Attempts, Checks: diagnosis.Checks, Findings: diagnosis.Findings,
		Notes: diagnosis.Notes, job: job,
	}
	v.State = job.State
	v.measure(job, diagnosis.Elapsed)
	v.layOut(job)
	v.addReducers(job)
	v.addCounters(job)
	v.addSettings(job.Settings)
	if job.Run != nil {
		v.Cluster, v.Waiting = job.Run.Cluster, line(job.Run.Waiting())
		for _, notice := range job.Run.Notices {
			note, _, _ := strings.Cut(notice.Text, "\n") // The rest repeats a failure.
			v.Notes = append(v.Notes, note)
		}
	}
	v.cleanProse()
	return v
}

// measure finds the stretch of time that holds every attempt, even where hosts' clocks disagree.
func (v *View) measure(job *history.Job, elapsed time.Duration) {
	first, last := job.Submit, job.Submit+history.Millis(elapsed.Milliseconds())
	if job.State == history.Running {
		last = max(last, history.Millis(time.Now().UnixMilli()))
	}
	for attempt := range job.Attempts() {
		for _, t := range []history.Millis{attempt.Start, attempt.Finish} {
			if t > 0 {
				first, last = min(cmp.Or(first, t), t), max(last, t)
			}
		}
	}
	v.Origin, v.Span = first, max(1, int64(last-first))
	v.Time = cmp.Or(v.Submit.Until(v.Finish).Milliseconds(), v.Span)
}

// CleanSummary makes a summary's texts fit to show.
func CleanSummary(s history.Summary) history.Summary {
	s.Name, s.User, s.Output, s.Status = line(s.Name), line(s.User), line(s.Output), line(s.Status)
	return s
}

func (v *View) cleanProse() {
	cleanAll(v.Notes, CleanText)
	for i := range v.Checks {
		v.Checks[i].Summary = CleanText(v.Checks[i].Summary)
	}
	for i := range v.Findings {
		f := &v.Findings[i]
		f.Summary, f.Advice, f.Try = CleanText(f.Summary), CleanText(f.Advice), CleanText(f.Try)
		cleanAll(f.Evidence, CleanText)
		cleanAll(f.Fix, CleanText)
		cleanAll(f.Keys, line)
		cleanAll(f.Hosts, line)
		cleanAll(f.Workers, line)
	}
}

func cleanAll(texts []string, clean func(string) string) {
	for i := range texts {
		texts[i] = clean(texts[i])
	}
}

// line makes users' text fit to show on one line.
func line(s string) string { return printable.Line(conf.MaskText(s)) }

// CleanText masks the secrets in text, and escapes all controls but tabs and line ends.
func CleanText(s string) string {
	return printable.Text(conf.MaskLines(strings.ReplaceAll(strings.TrimRight(s, "\r\n"), "\r\n", "\n")))
}
