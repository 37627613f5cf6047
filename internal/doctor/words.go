package doctor

import (
	"fmt"
	"math"
	"strings"
	"time"

	"kozo/internal/conf"
	"kozo/internal/history"
	"kozo/internal/show"
)

func took(seconds float64) string {
	return show.Duration(time.Duration(min(max(seconds, 0), 1e9) * float64(time.Second)))
}

func size(bytes float64) string { return show.Bytes(int64(min(max(bytes, 0), 1e18))) }

func many[N int | float64](n N, noun string) string {
	return show.Count(int64(min(float64(n), 1e18)), noun)
}

// percent is part as a share of whole, from 0% to 100%.
func percent(part, whole float64) string {
	if whole <= 0 {
		return "0%"
	}
	return fmt.Sprintf("%.0f%%", 100*min(max(part/whole, 0), 1))
}

func times(factor float64) string {
	if factor >= 10 {
		return show.Number(int64(math.Round(min(factor, 1e18)))) + " times"
	}
	return fmt.Sprintf("%.1f times", factor)
}

func often(n int) string {
	if n == 1 {
		return "once"
	}
	return many(n, "time")
}

// some joins the first few names.
func some(names []string) string {
	const shown = 3
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// clip cuts users' text to a length that suits one line. It masks first, since half a URI is not known for one.
func clip(text string, limit int) string { return show.Clip(conf.MaskLines(text), limit) }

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

// Text lays the finding out for a person, in a job that took elapsed: a heading, and indented lines.
func (f Finding) Text(elapsed time.Duration) string {
	var text strings.Builder
	if f.Cause == JobFailed {
		fmt.Fprintf(&text, "%s: %s", f.Cause, f.Summary)
	} else {
		fmt.Fprintf(&text, "%s, costing %s (%s of the job): %s", f.Cause, took(f.Seconds), percent(f.Seconds, elapsed.Seconds()), f.Summary)
	}
	for _, line := range f.Evidence {
		fmt.Fprintf(&text, "\n    %s", strings.ReplaceAll(line, "\n", "\n      "))
	}
	for _, detail := range []struct{ label, text string }{{"fix:", f.Advice}, {"add:", strings.Join(f.Fix, " ")}, {"try:", f.Try}} {
		if detail.text != "" {
			fmt.Fprintf(&text, "\n    %s %s", detail.label, detail.text)
		}
	}
	return text.String()
}
