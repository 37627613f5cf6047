package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// standing is a row's figures. One that was not measured is NaN.
type standing struct {
	// tenTimes is the large input's time over the medium one's, and perByte its time per byte over the near row's.
	tenTimes, perByte float64
	// tightPeak is the peak memory over a tight budget.
	tightPeak float64
	// hadoop and pipeline are their times over kozo's, less the time that it takes to start its scripts for the pipeline.
	hadoop, pipeline float64
}

func (all results) seconds(workload, contestant string) float64 {
	if r, ok := all.valid(workload, contestant); ok {
		return r.wall.Seconds()
	}
	return math.NaN()
}

func (r row) standing(ran []row, all results, scale float64) standing {
	perByte := func(r row) float64 {
		in := r.inputAt(large, scale)
		return all.seconds(r.name, "kozo") / float64(in.size*int64(in.files))
	}
	own := all.seconds(r.name, "kozo")
	s := standing{own / all.seconds(r.key(medium), "kozo"), math.NaN(), math.NaN(), math.NaN(), math.NaN()}
	if near := slices.IndexFunc(ran, func(other row) bool { return other.name == r.near }); near >= 0 {
		s.perByte = perByte(r) / perByte(ran[near])
	}
	if run, ok := all.valid(r.name, "tight"); ok {
		s.tightPeak = float64(run.peak) / (tight << 20)
	}
	if r.hadoopAt != never {
		s.hadoop = all.seconds(r.key(r.hadoopAt), "hadoop") / all.seconds(r.key(r.hadoopAt), "kozo")
	}
	if starts, ok := all.valid(r.name, "starts"); !r.untimed && (ok || r.starts == 0) {
		s.pipeline = (all.seconds(r.name, "pipeline") + starts.wall.Seconds()) / own
	}
	return s
}

// A wideGoal bounds one figure of every row that has it.
type wideGoal struct {
	name, title string
	figure      func(row, standing) float64
	misses      func(float64) bool
}

func wideGoals() []wideGoal {
	under := func(limit float64) func(float64) bool { return func(f float64) bool { return f < limit } }
	over := func(limit float64) func(float64) bool { return func(f float64) bool { return f > limit } }
	return []wideGoal{
		{"Hadoop", "at least 3 times as fast as tuned Hadoop", func(_ row, s standing) float64 { return s.hadoop }, under(3)},
		{"pipeline", "no slower than the pipeline, apart from starting scripts", func(_ row, s standing) float64 { return s.pipeline }, under(1)},
		{"per byte", "at most twice the time per byte of its tuned row, unless the work gives a reason", func(r row, s standing) float64 {
			if r.reason != "" {
				return math.NaN()
			}
			return s.perByte
		}, over(2)},
		{"ten times", "ten times the input takes at most 12 times as long", func(_ row, s standing) float64 { return s.tenTimes }, over(12)},
		{"memory", fmt.Sprint("peak memory is at most 1.2 times a budget of ", tight, " MiB"), func(_ row, s standing) float64 { return s.tightPeak }, over(1.2)},
	}
}

// reportWide prints the rows and the goals as Markdown.
func reportWide(w io.Writer, ran []row, all results, scale float64) {
	table := [][]string{{
		"Row", "MB", "Small, ms", "Wall s", "CPU s", "Peak MiB", fmt.Sprint("Peak in ", tight, " MiB"), "Ten times", "Per byte",
		"Pipeline", "Other peer", "Hadoop", "Misses",
	}}
	goals := wideGoals()
	judged, missed := make([]int, len(goals)), make([][]string, len(goals))
	for _, r := range ran {
		s := r.standing(ran, all, scale)
		var misses []string
		for i, g := range goals {
			if f := g.figure(r, s); !math.IsNaN(f) {
				if judged[i]++; g.misses(f) {
					misses, missed[i] = append(misses, "**"+g.name+"**"), append(missed[i], r.name)
				}
			}
		}
		table = append(table, append(r.cells(s, all, scale), strings.Join(append(misses, r.failures(all)...), ", ")))
	}
	verdicts := [][]string{{"Goal for each row", "Rows measured", "Verdict"}}
	for i, g := range goals {
		if verdict := "met"; judged[i] > 0 {
			if missed[i] != nil {
				verdict = "**missed** by " + strings.Join(missed[i], ", ")
			}
			verdicts = append(verdicts, []string{g.title, fmt.Sprint(judged[i]), verdict})
		}
	}
	printTable(w, verdicts)
	printTable(w, table)
}

func (r row) cells(s standing, all results, scale float64) []string {
	cell := func(f float64, suffix string) string {
		if math.IsNaN(f) {
			return ""
		}
		return figure(f) + suffix
	}
	in, own := r.inputAt(large, scale), all[r.name]["kozo"]
	times := func(contestant string) float64 { return all.seconds(r.name, contestant) / own.wall.Seconds() }
	perByte, pipeline, hadoop := cell(s.perByte, "x "+r.near), "", cell(s.hadoop, "x")
	if s.perByte > 2 && r.reason != "" {
		perByte += ": " + r.reason
	}
	if !r.untimed {
		pipeline = cell(times("pipeline"), "x")
	}
	if hadoop != "" && r.hadoopAt == medium {
		hadoop += " on a tenth"
	}
	return []string{
		r.title, figure(float64(in.size) * float64(in.files) / mB), cell(1000*all.seconds(r.key(small), "kozo"), ""),
		cell(all.seconds(r.name, "kozo"), ""), figure(own.cpu.Seconds()), fmt.Sprint(own.peak >> 20),
		cell(s.tightPeak*tight, ""), cell(s.tenTimes, "x"), perByte, pipeline,
		cell(times("duckdb"), "x DuckDB") + cell(times("floor"), "x floor") + cell(times("starts"), "x starts"), hadoop,
	}
}

func (r row) failures(all results) (failed []string) {
	for _, at := range []size{small, medium, large} {
		for name, run := range all[r.key(at)] {
			if run.err != nil {
				failed = append(failed, "**"+name+" failed**")
			}
		}
	}
	slices.Sort(failed)
	return slices.Compact(failed)
}
