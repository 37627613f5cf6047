package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"kozo/internal/counter"
	"kozo/internal/doctor"
	"kozo/internal/history"
	"kozo/internal/show"
)

// The workbook's colours.
const (
	white     = 0xFFFFFF
	darkFill  = 0x27303F
	paleFill  = 0xE9ECF1
	mutedInk  = 0x5B6575
	goodInk   = 0x17734A
	badInk    = 0xC0262D
	rowHeight = 14
)

// WriteWorkbook writes a job as an .xlsx file.
func WriteWorkbook(w io.Writer, view *View) error { return writeWorkbook(w, view, sheetRows) }

func writeWorkbook(w io.Writer, view *View, mostRows int) error {
	b := newBook(w, mostRows)
	jobSheet{b, view}.write()
	writeAttemptSheet(b, view)
	writeLaneSheet(b, view)
	return b.close()
}

// jobSheet has a label, a value and a remark in each row.
type jobSheet struct {
	book *book
	view *View
}

const labelWidth, valueWidth, remarkWidth = 46, 28, 100

func (s jobSheet) write() {
	v := s.view
	s.book.beginSheet(sheet{name: "Job", widths: []float64{labelWidth, valueWidth, remarkWidth}})
	s.book.beginRow(28)
	s.book.cell(cmp.Or(v.Name, string(v.ID)), style{bold: true, size: 16})

	s.heading("Job", "", "")
	s.row("Id", string(v.ID), "")
	s.row("Name", v.Name, "")
	s.row("User", v.User, "")
	s.verdictRow("Status", string(v.State), "", v.State == history.Succeeded, v.State.Ended() || v.State == history.Died)
	s.row("Submitted", clock(v.Submit), "All times are in "+v.Origin.Time().Format("MST (-07:00)"))
	s.row("Launched", clock(v.Launch), "")
	s.row("Finished", clock(v.Finish), "")
	s.row("Elapsed", between(0, v.Time), "")
	if v.Launch > 0 {
		s.row("Maps", int64(v.Maps), "")
		s.row("Reduces", int64(v.Reduces), "")
	}
	if v.Output != "" {
		s.row("Output", "", v.Output)
	}

	s.heading("Checks", "verdict", "")
	for _, check := range v.Checks {
		s.verdictRow(check.Name, string(check.Verdict), check.Summary, check.Verdict == doctor.Fine, check.Verdict == doctor.Problem)
	}
	s.findings()
	s.workers()
	s.counters()
	s.legend()
	s.book.endSheet()
}

func (s jobSheet) findings() {
	s.heading("Findings", "time lost", "")
	if len(s.view.Findings) == 0 {
		s.row("none", "", "")
	}
	for _, f := range s.view.Findings {
		var lost any
		if f.Seconds > 0 {
			lost = time.Duration(f.Seconds * float64(time.Second))
		}
		s.styledRow(string(f.Cause), lost, f.Summary, style{bold: true}, style{bold: true})
		for _, detail := range [][2]string{
			{"evidence", strings.Join(f.Evidence, "\n")}, {"advice", f.Advice}, {"fix", strings.Join(f.Fix, " ")},
			{"try", f.Try}, {"attempts", strings.Join(f.Attempts[:min(len(f.Attempts), 10)], ", ")},
		} {
			if detail[1] != "" {
				s.styledRow("", detail[0], detail[1], style{}, style{ink: mutedInk})
			}
		}
	}
	for _, note := range s.view.Notes {
		s.row("note", "", note)
	}
}

func (s jobSheet) workers() {
	cluster := s.view.Cluster
	if cluster == nil {
		return
	}
	s.heading("Workers", "state", "")
	s.row("Asked of "+line(cluster.Engine), int64(cluster.Workers), s.view.Waiting)
	for _, server := range s.view.Servers {
		if w := server.Worker; w != nil {
			remark := fmt.Sprintf("%s; joined after %s", show.Count(w.Slots, "slot"), show.Duration(s.view.Submit.Until(w.Joined)))
			troubled := server.State == history.WorkerLost || server.State == history.WorkerAvoided
			s.verdictRow(server.Name, string(server.State), strings.TrimSuffix(remark+"; "+server.Reason, "; "), false, troubled)
		}
	}
}

func (s jobSheet) counters() {
	v := s.view
	s.heading("Key counters", "", "")
	s.row("FAILED_MAPS", int64(v.Tallies[history.Map].Failed), "Map attempts that failed. Killed ones are not counted.")
	s.row("FAILED_REDUCES", int64(v.Tallies[history.Reduce].Failed), "Reduce attempts that failed.")
	s.row("KILLED_MAPS", int64(v.Tallies[history.Map].Killed), "")
	s.row("KILLED_REDUCES", int64(v.Tallies[history.Reduce].Killed), "")
	totals := v.job.Totals()
	total := func(label string, key counter.Key, remark string) {
		if n, ok := totals.Get(key); ok {
			s.row(label, n, remark)
		} else {
			s.row(label, nil, "Not in the history.")
		}
	}
	total("Map output records", counter.MapOutputRecords, "")
	total("Map output bytes", counter.MapOutputBytes, "")
	total("Spilled Records", counter.SpilledRecords, "By maps and reduces together. The check above counts the maps' alone.")
	for _, group := range v.Counters {
		s.heading(group.Label, "", "")
		for _, c := range group.Counters {
			s.row(c.Label, c.Value, "")
		}
	}
}

func (s jobSheet) heading(titles ...string) {
	s.book.beginRow(8)
	s.book.beginRow(18)
	for _, title := range titles {
		s.book.cell(title, style{bold: true, fill: darkFill, ink: white})
	}
}

func (s jobSheet) row(label string, value any, remark string) {
	s.styledRow(label, value, remark, style{}, style{})
}

func (s jobSheet) verdictRow(label, verdict, remark string, good, bad bool) {
	look := style{bold: true, ink: mutedInk}
	if good {
		look.ink = goodInk
	} else if bad {
		look.ink = badInk
	}
	s.styledRow(label, verdict, remark, style{}, look)
}

func (s jobSheet) styledRow(label string, value any, remark string, textStyle, valueStyle style) {
	const tallest = 29 // A row may have 409 points.
	s.book.beginRow(2 + rowHeight*min(tallest, max(wrappedLines(label, labelWidth), wrappedLines(remark, remarkWidth))))
	textStyle.wrap, textStyle.rule, valueStyle.rule, valueStyle.left = true, label != "", label != "", true
	s.book.cell(label, textStyle)
	s.book.cell(value, valueStyle)
	if remark != "" || !overflows(value) { // Long text may run on into the next column.
		s.book.cell(remark, textStyle)
	}
}

func overflows(value any) bool {
	text, _ := value.(string)
	return len(text) > valueWidth
}

// wrappedLines estimates the lines that text takes in a column. Counting bytes leaves room for wide characters.
func wrappedLines(text string, width int) int {
	lines := 0
	for part := range strings.SplitSeq(text, "\n") {
		lines += 1 + len(part)/(width+1)
	}
	return lines
}

// clock is a time as a cell's value.
func clock(t history.Millis) any {
	if t == 0 {
		return nil
	}
	return t.Time()
}
