package kozotest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"kozo/internal/show"
)

// A Result is how a program ended and what it printed.
type Result struct {
	Status         int
	Stdout, Stderr string
}

var (
	counterHeading = regexp.MustCompile(`(?m)Counters: \d+$`)
	counterLine    = regexp.MustCompile(`(?m)^\t\t(.+)=(-?\d+)$`)
	recordCounter  = regexp.MustCompile(`^(Map|Combine|Reduce) (input|output) (records|groups)$`)
	findingLines   = regexp.MustCompile(`(?m)^finding: .*\n(    .*\n)*|^.* INFO kozo\.Doctor: .*\n`)
)

// Counters returns, by label, the last block of counters in the log of a job that was run by one of Hadoop's names.
func (r Result) Counters() map[string]int64 {
	counters := map[string]int64{}
	blocks := counterHeading.Split(r.Stderr, -1)
	for _, line := range counterLine.FindAllStringSubmatch(blocks[len(blocks)-1], -1) {
		counters[line[1]], _ = strconv.ParseInt(line[2], 10, 64)
	}
	return counters
}

// RecordCounters returns those counters that count the records and groups of each stage, unless they are 0.
func (r Result) RecordCounters() map[string]int64 {
	counters := r.Counters()
	for label, n := range counters {
		if n == 0 || !recordCounter.MatchString(label) {
			delete(counters, label)
		}
	}
	return counters
}

// WithoutFindings drops the doctor's findings from what a job printed. On a busy machine, any job may have some.
func WithoutFindings(log string) string { return findingLines.ReplaceAllString(log, "") }

// CommandLine quotes a command so that it can be pasted into a shell.
func CommandLine(name string, args ...string) string {
	return show.Command(append([]string{name}, args...)...)
}

// Difference describes the first line at which two texts differ, or returns "" if they are equal.
func Difference(got, want string) string {
	if got == want {
		return ""
	}
	gotLines, wantLines := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	i := 0
	for gotLines[i] == wantLines[i] { // only a last element lacks a newline, so neither list runs out
		i++
	}
	return fmt.Sprintf("line %d is %.200q, want %.200q (%d lines, want %d)",
		i+1, gotLines[i], wantLines[i], len(gotLines)-1, len(wantLines)-1)
}
