package doctor

import (
	"fmt"
	"math"
	"strings"
	"time"

	"kozo/internal/conf"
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

// Causes lists the findings' causes on one line.
func Causes(findings []Finding) string {
	causes := make([]string, len(findings))
	for i, f := range findings {
		causes[i] = string(f.Cause)
	}
	return strings.Join(causes, ", ")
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
