package doctor

import (
	"fmt"
	"strings"

	"kozo/internal/history"
)

// input describes how much a task read.
func (t *task) input() string {
	switch {
	case t.records >= 0 && t.bytes > 0:
		return fmt.Sprintf("%s (%s)", many(t.records, "record"), size(t.bytes))
	case t.records >= 0:
		return many(t.records, "record")
	case t.bytes >= 0:
		return size(t.bytes)
	}
	return "an unknown amount of input"
}

// split names the input of one of kozo's maps, and is empty for any other task.
func (t *task) split() string {
	if t.Facts == nil {
		return ""
	}
	return strings.TrimPrefix(t.Facts.Input, "file:")
}

// PartFile names the file that a task of the job's last stage writes, less any codec's suffix, and is empty for any
// other task. Java jobs on the newer API add the phase.
func PartFile(job *history.Job, task *history.Task) string {
	number := task.Number()
	api, phase := "mapred.reducer.new-api", "r-"
	switch {
	case number >= 0 && task.Kind == history.Map && job.Reduces == 0:
		api, phase = "mapred.mapper.new-api", "m-"
	case number < 0 || task.Kind != history.Reduce:
		return ""
	}
	if job.Settings[api] != "true" {
		phase = ""
	}
	return fmt.Sprintf("part-%s%05d", phase, number)
}

// account is one line about a task: where it ran, how long for how much, and which file it wrote.
func (e *exam) account(t *task) string {
	line := t.ID
	if t.Host != "" && e.hasHosts() {
		line += " on " + e.placeOf(t.Attempt).String()
	}
	line += fmt.Sprintf(" took %s for %s", took(lengthOf(t)), t.input())
	if t.groups > 0 {
		line += " under " + many(t.groups, "key")
	}
	if split := t.split(); split != "" {
		line += " from " + clip(split, 300)
	}
	if part := PartFile(e.job, t.Task); part != "" {
		line += ", and wrote " + part
	}
	return line + "."
}

// accounts describes the first few tasks.
func (e *exam) accounts(tasks []*task) []string {
	var lines []string
	for _, t := range tasks[:min(len(tasks), 3)] {
		lines = append(lines, e.account(t))
	}
	return lines
}

func (s *stage) accountOfTypical() string {
	return fmt.Sprintf("A typical %s took %s for %s.", s.kind, took(lengthOf(&s.typical)), s.typical.input())
}
