// Package progress prints a job's events for a person: a bar on a terminal, warnings as they come, and a few lines at
// the end.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"kozo/internal/event"
	"kozo/internal/printable"
	"kozo/internal/show"
)

// quietStart is how long a job runs before its progress is worth showing, and lineInterval how often a log gets it.
const (
	quietStart   = 300 * time.Millisecond
	lineInterval = 30 * time.Second
)

// Printer is an event.Printer.
type Printer struct {
	out io.Writer
	// width is the terminal's, and nil if out is not one, or is to get no escape sequences.
	width   func() int
	verbose bool

	job      event.Submitted
	plan     event.Planned
	roster   Roster
	drawn    bool
	lastLine time.Time
	// mapping is when the first attempt started, and reducing is when the last map ended.
	mapping, reducing time.Time
	withStderr        int64
}

// MayRedraw reports whether out is a terminal whose user has not asked for plain lines.
func MayRedraw(out *os.File) bool {
	return term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("NO_COLOR") == ""
}

// New returns a printer to out. A verbose one also tells of each attempt, and ends with all the counters.
func New(out *os.File, verbose bool) *Printer {
	p := &Printer{out: out, verbose: verbose}
	if MayRedraw(out) {
		p.width = func() int {
			if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return p
}

// Print implements event.Printer.
func (p *Printer) Print(e event.Event) {
	if notice, ok := p.roster.Tell(e); ok {
		p.notify(notice)
	}
	switch e := e.(type) {
	case event.Submitted:
		p.job, p.lastLine = e, e.Time
	case event.Planned:
		p.plan = e
	case event.WorkerJoined:
		if p.verbose {
			p.say("worker %s: %s, %s of memory", e.Name, show.Count(e.Slots, "slot"), show.Bytes(e.Memory))
		}
	case event.AttemptStarted:
		if p.mapping = cmp.Or(p.mapping, e.Time); p.verbose {
			p.say("%s started%s %s", e.Attempt, p.placement(e), e.Input)
		}
	case event.AttemptEnded:
		if e.StderrTail != "" {
			p.withStderr++
		}
		if p.verbose {
			p.say("%s %s", e.Attempt, strings.TrimSuffix(strings.ToLower(string(e.State))+": "+e.Reason, ": "))
		}
	case event.Notice:
		p.notify(e)
	case event.Progress:
		p.progress(e)
	case event.Ended:
		p.say("%s", p.summary(e))
	}
}

func (p *Printer) notify(notice event.Notice) {
	if notice.Warning {
		notice.Text = "warning: " + notice.Text
	}
	p.say("%s", notice.Text)
}

func (p *Printer) placement(e event.AttemptStarted) string {
	switch {
	case p.roster.launch.Engine == "":
		return ""
	case e.Speculative:
		return " on " + e.Worker + ", to race a slow attempt"
	}
	return " on " + e.Worker
}

// say prints lines in the bar's place.
func (p *Printer) say(format string, args ...any) {
	erase := ""
	if p.drawn {
		erase, p.drawn = "\r\x1b[K", false
	}
	fmt.Fprintf(p.out, "%s%s\n", erase, printable.Text(fmt.Sprintf(format, args...)))
}

func (p *Printer) progress(e event.Progress) {
	if p.reducing = cmp.Or(p.reducing, e.Time); e.MapsDone < p.plan.Maps { // Lost maps take a job back to its first phase.
		p.reducing = time.Time{}
	}
	switch {
	case p.width != nil && e.Time.Sub(p.job.Time) > quietStart:
		// With wrapping off, a line too long for the terminal is cut and can still be redrawn.
		fmt.Fprintf(p.out, "\r\x1b[?7l%s\x1b[K\x1b[?7h", p.status(e, min(p.width()/4, 30)))
		p.drawn = true
	case p.width == nil && e.Time.Sub(p.lastLine) > lineInterval:
		p.lastLine = e.Time
		p.say("%s", p.status(e, 0))
	}
}

// status describes the current phase in one line, with a bar of so many cells.
func (p *Printer) status(e event.Progress, cells int) string {
	if p.mapping.IsZero() && p.roster.launch.Engine != "" {
		return fmt.Sprintf("waiting  %s  %s", p.roster.strength(), e.Time.Sub(p.job.Time).Round(time.Second))
	}
	phase, share, done, tasks, elapsed := "map", e.Map, e.MapsDone, p.plan.Maps, e.Time.Sub(cmp.Or(p.mapping, p.job.Time))
	rate := show.Bytes(int64(float64(e.InputBytes)/max(elapsed.Seconds(), 0.1))) + "/s"
	if !p.reducing.IsZero() && p.plan.Reduces > 0 {
		phase, share, done, tasks, elapsed = "reduce", e.Reduce, e.ReducesDone, p.plan.Reduces, e.Time.Sub(p.reducing)
		rate = show.Bytes(int64(share*float64(shuffled(e.Counters))/max(elapsed.Seconds(), 0.1))) + "/s"
	}
	parts := []string{phase}
	if cells > 0 {
		full := int(share * float64(cells))
		parts = append(parts, "["+strings.Repeat("=", full)+strings.Repeat(" ", cells-full)+"]")
	}
	parts = append(parts, fmt.Sprintf("%3.0f%%", 100*share), fmt.Sprintf("%d/%d", done, tasks), rate)
	if share > 0.01 && elapsed > time.Second {
		left := time.Duration(float64(elapsed) * (1 - share) / share)
		parts = append(parts, left.Round(time.Second).String()+" left")
	}
	if strength := p.roster.strength(); strength != "" {
		parts = append(parts, strength)
	}
	return strings.TrimSpace(strings.Join(append(parts, printable.Text(e.Status)), "  "))
}
