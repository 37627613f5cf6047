package progress

import (
	"fmt"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/show"
)

// shownCounters is how many of the scripts' own counters a summary lists, unless it is verbose.
const shownCounters = 12

func shuffled(counters counter.Set) int64 { return counters[counter.MapOutputBytes] }

func (p *Printer) summary(end event.Ended) string {
	head := fmt.Sprintf("%s %s", p.job.Job, strings.ToLower(string(end.State)))
	elapsed := show.Duration(end.Time.Sub(p.job.Time))
	if end.Failure != nil {
		return fmt.Sprintf("%s after %s: %s", head, elapsed, end.Failure.Text())
	}
	records := show.Number(end.Counters[counter.MapInputRecords]) + " in, "
	written := counter.MapOutputRecords
	if p.plan.Reduces > 0 {
		records, written = records+show.Number(end.Counters[counter.MapOutputRecords])+" mapped, ", counter.ReduceOutputRecords
	}
	lines := []string{
		fmt.Sprintf("%s in %s: %s over %s, %s", head, elapsed,
			show.Count(p.plan.Maps, "map"), show.Bytes(p.plan.InputBytes), show.Count(p.plan.Reduces, "reduce")),
		"  records: " + records + show.Number(end.Counters[written]) + " out",
		"  output:  " + strings.TrimPrefix(p.job.Output, "file:"),
	}
	if p.withStderr > 0 {
		lines = append(lines, fmt.Sprintf("  stderr:  from %s; read it with: kozo logs %s", show.Count(p.withStderr, "attempt"), p.job.Job))
	}
	return strings.Join(append(lines, p.counterLines(end.Counters)...), "\n")
}

func (p *Printer) counterLines(counters counter.Set) (lines []string) {
	for _, group := range counters.Groups() {
		if !p.verbose && group.Label != group.Name {
			continue
		}
		for _, c := range group.Counters {
			lines = append(lines, fmt.Sprintf("  counter: %s / %s = %s", strings.TrimSpace(group.Label), strings.TrimSpace(c.Label), show.Number(c.Value)))
		}
	}
	if more := len(lines) - shownCounters; more > 0 && !p.verbose {
		lines = append(lines[:shownCounters], fmt.Sprintf("  counter: and %d more; see: kozo status %s", more, p.job.Job))
	}
	return lines
}
