package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kozo/internal/history"
)

// The colours of bars.
const (
	mapFill     = 0x5B93E0
	waitFill    = 0xD9DEE6
	shuffleFill = 0xF0B13C
	sortFill    = 0xA07BDC
	reduceFill  = 0x2FAE8A
	otherFill   = 0x8794A8
	failedFill  = 0xE5484D
	killedFill  = 0xB4BAC4
)

// ruler divides a job's time among narrow columns, each a round number of milliseconds.
type ruler struct {
	step    int64
	columns int
}

// labelEvery is the number of columns under one label of the axis.
const labelEvery = 10

func newRuler(span int64, mostColumns int) ruler {
	steps := []int64{1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1e3, 1500, 2e3, 3e3, 6e3, 9e3, 12e3, 18e3, 30e3, 60e3, 90e3, 120e3, 180e3, 360e3}
	least := span/int64(mostColumns) + 1
	at, _ := slices.BinarySearch(steps, least)
	step := steps[min(at, len(steps)-1)]
	step *= (least + step - 1) / step
	return ruler{step, (int(span/step)/labelEvery + 1) * labelEvery}
}

// widths spreads the columns over a total width.
func (r ruler) widths(total float64) []float64 {
	return slices.Repeat([]float64{min(1.9, total/float64(r.columns))}, r.columns)
}

func (r ruler) writeAxis(b *book) {
	for column := range r.columns {
		label := ""
		if column%labelEvery == 0 {
			label = (time.Duration(int64(column)*r.step) * time.Millisecond).String()
			if strings.HasSuffix(label, "m0s") {
				label = strings.TrimSuffix(label, "0s")
			}
			label = "|" + label
		}
		b.cell(label, style{fill: paleFill, size: 8})
	}
}

// mark is a cell of the chart.
type mark struct {
	sign  string
	style style
}

// draw puts a bar into a row of marks. It takes one cell at least, and does not cover a failure or the critical path.
func (r ruler) draw(row []mark, bar *Bar) {
	first := min(int((bar.Start+r.step/2)/r.step), len(row)-1)
	for column := first; column == first || column < len(row) && int64(column)*r.step+r.step/2 < bar.End; column++ {
		if row[column].style.fill == failedFill {
			continue
		}
		at := min(max(int64(column)*r.step+r.step/2, bar.Start), bar.End)
		if bar.State != "" && at+r.step >= bar.End {
			at = bar.End // The last cell shows how it ended.
		}
		m := markAt(bar, at)
		m.style.gap, m.style.rule = column == first, true
		m.style.underline = row[column].style.underline || bar.Step > 0 && at >= bar.StepFrom
		if bar.Speculative && column == first {
			m.sign = "S"
		}
		row[column] = m
	}
}

func markAt(bar *Bar, at int64) mark {
	m := mark{style: style{fill: mapFill, size: 7, bold: true}}
	switch {
	case bar.Stages != nil:
		stage, _ := slices.BinarySearch(bar.Stages, min(at+1, bar.End))
		m.style.fill = [...]uint32{waitFill, shuffleFill, sortFill, reduceFill}[stage]
	case bar.Kind != "":
		m.style.fill = otherFill
	}
	switch {
	case bar.State == "", m.style.fill == waitFill && at < bar.End:
	case bar.State == history.Failed, bar.State == history.Errored:
		m.sign, m.style.fill = "x", failedFill
	case bar.State == history.Killed:
		m.sign, m.style.fill = "/", killedFill
	default:
		m.sign = ">"
	}
	return m
}

func writeMarks(b *book, row []mark, empty style) {
	for _, m := range row {
		if m.style.fill == 0 {
			b.cell(nil, empty)
		} else if m.sign == "" {
			b.cell(nil, m.style)
		} else {
			b.cell(m.sign, m.style)
		}
	}
	clear(row)
}

type column struct {
	title string
	width float64
	fill  uint32
}

// chartSheet puts the time axis between two sets of columns. Of the second, only the coloured ones are printed.
func chartSheet(b *book, name string, before []column, r ruler, chartWidth float64, after []column) sheet {
	s := sheet{name: name, frozenColumns: 2}
	for _, c := range before {
		s.widths = append(s.widths, c.width)
	}
	s.widths = append(s.widths, r.widths(chartWidth)...)
	s.printedColumns = len(s.widths)
	for _, c := range after {
		if s.widths = append(s.widths, c.width); c.fill != 0 {
			s.printedColumns = len(s.widths)
		}
	}
	titles := func(columns []column) {
		for _, c := range columns {
			b.cell(c.title, style{bold: true, fill: cmp.Or(c.fill, paleFill)})
		}
	}
	s.header = func() {
		titles(before)
		r.writeAxis(b)
		titles(after)
	}
	return s
}

func serverColumn(v *View) column {
	width := 10
	for _, server := range v.Servers {
		width = max(width, len(server.Name))
	}
	return column{title: "server", width: float64(min(width, 40) + 1)}
}

// writeAttemptSheet gives each attempt a row, by server and then by start.
func writeAttemptSheet(b *book, v *View) {
	r := newRuler(v.Span, 99)
	b.beginSheet(chartSheet(b, "Time chart", []column{
		serverColumn(v), {"attempt", 40, 0}, {"status", 13, 0}, {"total-time", 13, 0},
	}, r, 80, []column{
		{"shuffle-time", 15, shuffleFill}, {"sort-time", 13, sortFill}, {"reduce-time", 15, reduceFill}, {"wait-time", 13, waitFill},
		{"type", 9, 0}, {"slot", 10, 0}, {"start", 23, 0}, {"finish", 23, 0}, {"input records", 16, 0}, {"output records", 17, 0},
		{"part file", 13, 0}, {"critical path", 15, 0}, {"speculative", 14, 0}, {"input", 40, 0}, {"error", 100, 0},
	}))
	marks := make([]mark, r.columns)
	for _, server := range v.Servers {
		var bars []*Bar
		slots := map[*Bar]string{}
		for _, lane := range server.Lanes {
			for _, bar := range lane.Bars {
				bars, slots[bar] = append(bars, bar), lane.Name
			}
		}
		slices.SortStableFunc(bars, func(a, b *Bar) int { return cmp.Compare(a.Start, b.Start) })
		if len(bars) == 0 {
			b.beginRow(rowHeight)
			b.cell(server.Name, style{rule: true})
			b.cell("ran nothing", style{rule: true, ink: mutedInk})
		}
		for i, bar := range bars {
			b.beginRow(rowHeight)
			plain := style{rule: i == 0}
			status := plain
			if bar.State == history.Failed {
				status.bold, status.ink = true, badInk
			}
			b.cell(server.Name, plain)
			b.cell(bar.ID, plain)
			b.cell(string(cmp.Or(bar.State, history.Succeeded)), status)
			var total any
			if !bar.Unstarted {
				total = between(bar.Start, bar.End)
			}
			b.cell(total, plain)
			r.draw(marks, bar)
			writeMarks(b, marks, plain)
			for _, value := range v.attemptDetails(bar, slots[bar]) {
				b.cell(value, plain)
			}
		}
	}
	b.endSheet()
}

func between(from, to int64) time.Duration { return time.Duration(to-from) * time.Millisecond }

// attemptDetails are the values to the right of the chart. As in Hadoop, shuffle-time includes the wait.
func (v *View) attemptDetails(bar *Bar, slot string) []any {
	var shuffle, sort, reduce, wait, step any
	if bar.Stages != nil && !bar.Unstarted {
		wait = between(bar.Start, bar.Stages[0])
		if bar.State == "" {
			shuffle, sort, reduce = between(bar.Start, bar.Stages[1]), between(bar.Stages[1], bar.Stages[2]), between(bar.Stages[2], bar.End)
		}
	}
	if bar.Step > 0 {
		step = int64(bar.Step)
	}
	speculative, reason := "", ""
	if bar.Speculative {
		speculative = "yes"
	}
	if bar.Failure > 0 {
		f := v.Failures[bar.Failure-1]
		reason = strings.TrimSpace(f.Summary + "\n" + f.Detail + "\n" + f.Stderr)
	}
	return []any{
		shuffle, sort, reduce, wait, string(cmp.Or(bar.Kind, history.Map)), slot,
		clock(bar.attempt.Start), clock(cmp.Or(bar.attempt.FirstFinish, bar.attempt.Finish)),
		bar.RecordsIn, bar.RecordsOut, bar.Part, step, speculative, bar.Input, reason,
	}
}

// writeLaneSheet gives each slot a row, so that the whole job shows at once.
func writeLaneSheet(b *book, v *View) {
	r := newRuler(v.Span, 160)
	b.beginSheet(chartSheet(b, "Slots", []column{serverColumn(v), {"slot", 10, 0}, {"attempts", 11, 0}}, r, 140, nil))
	marks := make([]mark, r.columns)
	for _, server := range v.Servers {
		for i, lane := range server.Lanes {
			b.beginRow(rowHeight)
			plain := style{rule: i == 0}
			b.cell(server.Name, plain)
			b.cell(lane.Name, plain)
			b.cell(int64(len(lane.Bars)), plain)
			for _, bar := range lane.Bars {
				r.draw(marks, bar)
			}
			writeMarks(b, marks, plain)
		}
	}
	b.endSheet()
}

// legend explains the marks of both charts.
func (s jobSheet) legend() {
	s.heading("The charts on the next sheets", "", "")
	for _, entry := range []struct {
		label, sign string
		style       style
	}{
		{"map", "", style{fill: mapFill}}, {"reduce: waiting for maps", "", style{fill: waitFill}},
		{"reduce: shuffle", "", style{fill: shuffleFill}}, {"reduce: sort", "", style{fill: sortFill}},
		{"reduce: the reducer itself", "", style{fill: reduceFill}}, {"job setup or cleanup", "", style{fill: otherFill}},
		{"failed", "x x x", style{fill: failedFill}}, {"killed", "/ / /", style{fill: killedFill}},
		{"speculative", "S", style{fill: mapFill}}, {"not finished", "> > >", style{fill: mapFill}},
		{"on the critical path", "", style{fill: mapFill, underline: true}},
	} {
		s.styledRow(entry.label, entry.sign, "", style{}, entry.style)
	}
}
