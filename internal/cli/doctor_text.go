package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"kozo/internal/doctor"
	"kozo/internal/history"
	"kozo/internal/printable"
	"kozo/internal/show"
)

func (r doctorReport) print(w io.Writer) {
	if len(r.Jobs) > 1 {
		printRanking(w, r.Jobs)
		// Jobs that share an id cannot be told apart by --id.
		if !slices.ContainsFunc(r.Jobs, func(d *doctor.Diagnosis) bool { return d.ID != r.Jobs[0].ID }) {
			for _, d := range r.Jobs {
				fmt.Fprintln(w)
				printDiagnosis(w, d)
			}
		} else if len(r.Jobs[0].Findings) > 0 {
			fmt.Fprintln(w, "For one job's findings, add its id, as in: --id", printable.Line(string(r.Jobs[0].ID)))
		}
		return
	}
	printDiagnosis(w, r.Jobs[0])
	if r.Against != nil {
		printComparison(w, r.Against)
	}
}

func stateOf(d *doctor.Diagnosis) history.State {
	if d.Status == nil {
		return history.Unfinished
	}
	return *d.Status
}

// brief puts users' text on one line of limited length.
func brief(text string, limit int) string {
	return printable.Line(show.Clip(strings.Join(strings.Fields(text), " "), limit))
}

func printDiagnosis(w io.Writer, d *doctor.Diagnosis) {
	fmt.Fprintf(w, "%s  %s  %s", printable.Line(string(d.ID)), stateOf(d), show.Duration(d.Elapsed))
	if d.Maps != nil {
		fmt.Fprintf(w, "  %s, %s", show.Count(*d.Maps, "map"), show.Count(*d.Reduces, "reduce"))
	}
	fmt.Fprintf(w, "  %s\n", brief(d.Name, 60))
	if len(d.Findings) == 0 && stateOf(d) == history.Succeeded {
		fmt.Fprintln(w, "\nNo findings: nothing cost this job enough time to be worth changing.")
	}
	for i, f := range d.Findings {
		fmt.Fprintf(w, "\n%d. %s\n", i+1, f.Text(d.Elapsed))
	}
	fmt.Fprintln(w)
	table := newTable(w)
	for _, check := range d.Checks {
		fmt.Fprintf(table, "%s\t%s\t%s\n", check.Name, check.Verdict, strings.ReplaceAll(printable.Line(check.Summary), "; ", "\n\t\t"))
	}
	_ = table.Flush() // w keeps the error.
	for i, note := range d.Notes {
		if i == 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintln(w, "note:", printable.Line(note))
	}
}

func printRanking(w io.Writer, jobs []*doctor.Diagnosis) {
	table, troubled := newTable(w), 0
	fmt.Fprintln(table, "JOB\tSTATE\tTIME\tLOST\tFINDINGS\tNAME")
	for _, d := range jobs {
		lost := "-"
		if len(d.Findings) > 0 {
			lost, troubled = show.Duration(d.Lost()), troubled+1
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", printable.Line(string(d.ID)), stateOf(d), show.Duration(d.Elapsed), lost, cmp.Or(doctor.Causes(d.Findings), "-"), brief(d.Name, 40))
	}
	_ = table.Flush() // w keeps the error.
	fmt.Fprintf(w, "\n%s, %s with findings.\n", show.Count(len(jobs), "job"), show.Number(troubled))
}

func printComparison(w io.Writer, c *doctorAgainst) {
	fmt.Fprintf(w, "\nAgainst %s (%s; findings: %s)\n\n", printable.Line(string(c.Before)), stateOf(c.Diagnosis), cmp.Or(doctor.Causes(c.Diagnosis.Findings), "none"))
	table := newTable(w)
	fmt.Fprintln(table, "MEASURE\tBEFORE\tNOW\tCHANGE")
	for _, m := range c.Measures {
		before, after, change := m.Texts()
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", m.Name, before, after, change)
	}
	_ = table.Flush() // w keeps the error.
	switch {
	case c.Settings == nil:
		fmt.Fprintln(w, "\nThe settings cannot be compared: a history has no _conf.xml beside it.")
	case c.SettingsOmitted > 0:
		fmt.Fprintf(w, "\nSettings that changed, apart from %s that only one of the two engines records:\n", show.Number(c.SettingsOmitted))
	case len(c.Settings) == 0:
		fmt.Fprintln(w, "\nThe settings are the same.")
	default:
		fmt.Fprintln(w, "\nSettings that changed:")
	}
	for _, s := range c.Settings {
		before, after := s.Texts()
		fmt.Fprintf(w, "  %s\n", printable.Line(s.Name+": "+before+" -> "+after))
	}
	if len(c.HostsGone) > 0 {
		fmt.Fprintln(w, "Hosts used only before:", brief(strings.Join(c.HostsGone, ", "), 200))
	}
	if len(c.HostsNew) > 0 {
		fmt.Fprintln(w, "Hosts used only now:", brief(strings.Join(c.HostsNew, ", "), 200))
	}
}
