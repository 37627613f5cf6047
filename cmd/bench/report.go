package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// report prints the results and the goals as Markdown.
func report(w io.Writer, ran []workload, field []contestant, all results) {
	var sorts, scriptJobs []workload
	for _, load := range ran {
		if load.isSort() {
			sorts = append(sorts, load)
		} else {
			scriptJobs = append(scriptJobs, load)
		}
	}
	section := func(title string, cell func(workload, contestant string, r result) string) {
		fmt.Fprintf(w, "\n## %s\n", title)
		printTable(w, resultRows("Sort", sorts, field, all, cell))
		printTable(w, resultRows("Script job", scriptJobs, field, all, cell))
	}
	section("Wall seconds, and times kozo's", func(workload, contestant string, r result) string {
		cell := figure(r.wall.Seconds())
		if ratio, ok := speedUp(contestant)(all, workload); ok && contestant != "kozo" {
			cell += " (" + figure(ratio) + "x)"
		}
		return cell
	})
	section("CPU seconds, scripts included", func(_, _ string, r result) string { return figure(r.cpu.Seconds()) })
	section("Peak resident MiB of the largest process", func(_, _ string, r result) string { return fmt.Sprint(r.peak >> 20) })
	section("Runs, with the warm-up", func(_, _ string, r result) string { return fmt.Sprint(r.runs) })
	printGoals(w, goals(), all)
}

func printGoals(w io.Writer, goals []goal, all results) {
	rows := [][]string{{"Goal (over several workloads, the geometric mean)", "Target", "Measured", "Verdict"}}
	for _, g := range goals {
		if row := g.judge(all); row != nil {
			rows = append(rows, row)
		}
	}
	if len(rows) > 1 {
		fmt.Fprintln(w, "\n## Goals")
		printTable(w, rows)
	}
}

// resultRows returns a heading and a row for each workload, with a column for each contestant that ran any of them.
func resultRows(corner string, loads []workload, field []contestant, all results, cell func(string, string, result) string) [][]string {
	field = slices.DeleteFunc(slices.Clone(field), func(c contestant) bool {
		return !slices.ContainsFunc(loads, func(w workload) bool { return all[w.name][c.name].runs > 0 })
	})
	if len(field) == 0 {
		return nil
	}
	rows := [][]string{{corner}}
	for _, c := range field {
		rows[0] = append(rows[0], c.title)
	}
	for _, w := range loads {
		row := []string{w.title}
		for _, c := range field {
			switch r := all[w.name][c.name]; {
			case r.runs == 0:
				row = append(row, "")
			case r.err != nil:
				row = append(row, "**failed**")
			default:
				row = append(row, cell(w.name, c.name, r))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// printTable prints a heading row and the rows below it, if there are any.
func printTable(w io.Writer, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	fmt.Fprintln(w)
	for i, row := range rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(w, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
}

// figure rounds to three significant digits, and never uses an exponent.
func figure(f float64) string {
	if f <= 0 {
		return "0"
	}
	return strconv.FormatFloat(f, 'f', max(0, 2-int(math.Floor(math.Log10(f)))), 64)
}
