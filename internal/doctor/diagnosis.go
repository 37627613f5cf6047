// Package doctor says why a job failed or was slow, from its history alone.
//
// It lays the job's attempts out as a schedule, and each cause proposes the schedule that its fix would give. The
// difference between two replays is the finding's seconds. docs/findings.md explains each cause.
package doctor

import (
	"time"

	"kozo/internal/conf"
	"kozo/internal/history"
	"kozo/internal/id"
)

// Diagnosis is the doctor's account of one job. Its JSON is a stable interface, in which nil stands for unknown.
type Diagnosis struct {
	ID       id.Job                         `json:"id"`
	Name     string                         `json:"name"`
	User     string                         `json:"user"`
	Status   *history.State                 `json:"status"`
	Submit   *history.Millis                `json:"submit_ms"`
	Launch   *history.Millis                `json:"launch_ms"`
	Finish   *history.Millis                `json:"finish_ms"`
	Maps     *int                           `json:"maps"`
	Reduces  *int                           `json:"reduces"`
	Attempts map[history.Kind]history.Tally `json:"attempts"`
	// Checks are always the same five, in the same order.
	Checks []Check `json:"checks"`
	// Findings has why the job failed first, and then the most seconds first.
	Findings []Finding `json:"findings"`
	// Notes are facts that cost the job nothing that can be counted, and files that were damaged.
	Notes []string `json:"notes"`
	// History is the file that was read.
	History string `json:"history"`

	// Elapsed is the time from submission to the end, or to the last record of a job with no end.
	Elapsed time.Duration `json:"-"`
}

// Lost is the time that all the findings cost together.
func (d *Diagnosis) Lost() time.Duration {
	seconds := 0.0
	for _, f := range d.Findings {
		seconds += f.Seconds
	}
	return min(time.Duration(seconds*float64(time.Second)), d.Elapsed)
}

// Check is the answer to one of five questions that are asked of every job.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"`
}

// Verdict is a check's answer.
type Verdict string

// The verdicts.
const (
	Fine       Verdict = "fine"
	Problem    Verdict = "problem"
	CannotTell Verdict = "cannot tell"
)

// Finding is one cause of lost time. Its texts may hold users' own, with control characters.
type Finding struct {
	Cause Cause `json:"cause"`
	// Seconds is how much sooner the job would end with this cause removed.
	Seconds float64 `json:"seconds"`
	// Summary is one sentence, and Evidence a few more.
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	// Attempts names the worst attempts first, and at most 100.
	Attempts []string `json:"attempts"`
	Hosts    []string `json:"hosts"`
	// Workers are named only in a cluster run of kozo's.
	Workers []string `json:"workers"`
	Keys    []string `json:"keys"`
	// Fix has options to add to the job's command, each ready for a shell. It is empty where no option helps.
	Fix []string `json:"fix"`
	// Advice says what to do, in words.
	Advice string `json:"advice"`
	// Try is a command that tests the advice or repeats the trouble, if there is one.
	Try string `json:"try"`
}

// Cause names a kind of finding.
type Cause string

// The causes.
const (
	JobFailed        Cause = "job-failed"
	IdleHost         Cause = "idle-host"
	LastWave         Cause = "last-wave"
	SlowStart        Cause = "slow-start"
	FailedAttempts   Cause = "failed-attempts"
	SlowHost         Cause = "slow-host"
	SlowMap          Cause = "slow-map"
	SlowReduce       Cause = "slow-reduce"
	BigInput         Cause = "big-input"
	SmallFiles       Cause = "small-files"
	HotKey           Cause = "hot-key"
	UnevenPartitions Cause = "uneven-partitions"
	TooFewReducers   Cause = "too-few-reducers"
	SlowShuffle      Cause = "slow-shuffle"
	NoCombiner       Cause = "no-combiner"
	ExcessSpills     Cause = "excess-spills"
)

// describe fills in what the history states outright.
func describe(job *history.Job) *Diagnosis {
	d := &Diagnosis{
		ID: job.ID, Name: job.Name, User: job.User, History: job.Path,
		Submit: known(job.Submit), Launch: known(job.Launch), Finish: known(job.Finish),
		Attempts: job.Tallies(),
		Checks:   []Check{}, Findings: []Finding{}, Notes: []string{},
		Elapsed: job.Submit.Until(lastRecord(job)),
	}
	if job.State != history.Unfinished {
		d.Status = new(job.State)
	}
	if job.Launch > 0 {
		d.Maps, d.Reduces = new(job.Maps), new(job.Reduces)
	}
	for _, stop := range job.Stops {
		d.Notes = append(d.Notes, stop.String())
	}
	return d
}

// maskSecrets covers the texts that may quote a script or a setting. Fix and Try are left as they must be typed.
func (d *Diagnosis) maskSecrets() {
	mask := func(texts []string) {
		for i, text := range texts {
			texts[i] = conf.MaskLines(text)
		}
	}
	d.Name = conf.MaskLines(d.Name)
	mask(d.Notes)
	for i := range d.Checks {
		d.Checks[i].Summary = conf.MaskLines(d.Checks[i].Summary)
	}
	for i := range d.Findings {
		f := &d.Findings[i]
		f.Summary, f.Advice = conf.MaskLines(f.Summary), conf.MaskLines(f.Advice)
		mask(f.Evidence)
		mask(f.Keys)
	}
}

func known(t history.Millis) *history.Millis {
	if t == 0 {
		return nil
	}
	return &t
}

func lastRecord(job *history.Job) history.Millis {
	if job.Finish > 0 {
		return job.Finish
	}
	last := job.Launch
	if job.Run != nil {
		last = max(last, job.Run.Updated)
	}
	for attempt := range job.Attempts(history.Map, history.Reduce) {
		last = max(last, attempt.Start, attempt.Finish)
	}
	return last
}
