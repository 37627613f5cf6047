// Package id names jobs, tasks and attempts as Hadoop does.
package id

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Job is an id such as job_1798883545408_0001.
type Job string

// Application is the id that YARN would give the job.
func (j Job) Application() string { return "application_" + j.serial() }

func (j Job) serial() string { return strings.TrimPrefix(string(j), "job_") }

// Phase is Map or Reduce, spelt as in an id.
type Phase string

// The phases of a job.
const (
	Map    Phase = "m"
	Reduce Phase = "r"
)

// Word is "map" or "reduce".
func (p Phase) Word() string {
	if p == Map {
		return "map"
	}
	return "reduce"
}

// Task is one map or reduce of a job, numbered from 0.
type Task struct {
	Job    Job
	Phase  Phase
	Number int
}

func (t Task) String() string {
	return fmt.Sprintf("task_%s_%s_%06d", t.Job.serial(), t.Phase, t.Number)
}

// Attempt is one try at a task, numbered from 0.
type Attempt struct {
	Task Task
	Try  int
}

func (a Attempt) String() string {
	return fmt.Sprintf("attempt_%s_%s_%06d_%d", a.Task.Job.serial(), a.Task.Phase, a.Task.Number, a.Try)
}

var attemptPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^attempt_(\d+_\d+)_([mr])_(\d{1,9})_(\d{1,9})$`)
})

// ParseAttempt reverses Attempt.String.
func ParseAttempt(s string) (Attempt, error) {
	m := attemptPattern().FindStringSubmatch(s)
	if m == nil {
		return Attempt{}, fmt.Errorf("%q is not an attempt id such as attempt_1798883545408_0001_m_000000_0", s)
	}
	number, _ := strconv.Atoi(m[3])
	try, _ := strconv.Atoi(m[4])
	return Attempt{Task{Job("job_" + m[1]), Phase(m[2]), number}, try}, nil
}

// MarshalText writes the id as Hadoop spells it.
func (a Attempt) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reverses MarshalText.
func (a *Attempt) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAttempt(string(text))
	return err
}
