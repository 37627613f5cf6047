package main

import (
	"fmt"
	"math"
	"slices"
)

// results holds each race's results by workload, then by contestant.
type results map[string]map[string]result

// A goal bounds one figure, taken over some workloads.
type goal struct {
	title     string
	workloads []string
	figure    func(all results, workload string) (float64, bool)
	summarise func([]float64) float64
	atLeast   float64
	atMost    float64 // applies instead if not 0
}

func goals() []goal {
	var (
		sorts      = []string{"random", "urls", "words", "fields", "ordered"}
		scriptJobs = []string{"awk", "perl", "python", "gzip"}
		tiny       = []string{"tiny"}
		files      = []string{"files"}
		large      = []string{"budget10"}
		fastest    = speedUp("sort", "duckdb", "clickhouse", "polars")
	)
	return []goal{
		{"sorts: speed-up over the fastest peer of each", sorts, fastest, geometricMean, 2, 0},
		{"sorts: the least of those speed-ups", sorts, fastest, slices.Min[[]float64], 1, 0},
		{"sorts: speed-up over tuned Hadoop", sorts, speedUp("hadoop"), geometricMean, 15, 0},
		{"script jobs: time over the floor", scriptJobs, overFloor, geometricMean, 0, 1.2},
		{"script jobs: speed-up over the pipeline", scriptJobs, speedUp("pipeline"), geometricMean, 2, 0},
		{"script jobs: speed-up over tuned Hadoop", scriptJobs, speedUp("hadoop"), geometricMean, 4, 0},
		{"167 KB: speed-up over madoop", tiny, speedUp("madoop"), geometricMean, 3, 0},
		{"167 KB: speed-up over untuned Hadoop", tiny, speedUp("untuned"), geometricMean, 50, 0},
		{"2,000 files: speed-up over madoop", files, speedUp("madoop"), geometricMean, 2, 0},
		{"2,000 files: speed-up over tuned Hadoop", files, speedUp("hadoop"), geometricMean, 15, 0},
		{"10 GB: peak memory over the budget", large, overBudget, geometricMean, 0, 1.2},
		{"10 GB: time per byte over that of 1 GB", large, overTenth, geometricMean, 0, 1.5},
		{"10 GB: speed-up over GNU sort", large, speedUp("sort"), geometricMean, 1, 0},
	}
}

// valid returns a result if the contestant ran and was right.
func (all results) valid(workload, contestant string) (result, bool) {
	r, ok := all[workload][contestant]
	return r, ok && r.err == nil
}

// speedUp gives the time of the fastest of the peers over kozo's.
func speedUp(peers ...string) func(results, string) (float64, bool) {
	return func(all results, workload string) (float64, bool) {
		fastest := math.Inf(1)
		for _, name := range peers {
			if peer, ok := all.valid(workload, name); ok {
				fastest = min(fastest, peer.wall.Seconds())
			}
		}
		kozo, ok := all.valid(workload, "kozo")
		return fastest / kozo.wall.Seconds(), ok && !math.IsInf(fastest, 1)
	}
}

func overFloor(all results, workload string) (float64, bool) {
	ratio, ok := speedUp("floor")(all, workload)
	return 1 / ratio, ok
}

// overBudget takes the largest process for kozo itself, since its only children here are cats.
func overBudget(all results, workload string) (float64, bool) {
	kozo, ok := all.valid(workload, "kozo")
	return float64(kozo.peak) / (budget << 20), ok
}

func overTenth(all results, workload string) (float64, bool) {
	whole, ok := all.valid(workload, "kozo")
	tenth, okTenth := all.valid("budget1", "kozo")
	return whole.wall.Seconds() / (10 * tenth.wall.Seconds()), ok && okTenth
}

func geometricMean(figures []float64) float64 {
	var logs float64
	for _, f := range figures {
		logs += math.Log(f)
	}
	return math.Exp(logs / float64(len(figures)))
}

// judge returns the goal's title, target, figure and verdict, or nil if nothing was measured for it.
func (g goal) judge(all results) []string {
	var figures []float64
	for _, workload := range g.workloads {
		if f, ok := g.figure(all, workload); ok {
			figures = append(figures, f)
		}
	}
	if len(figures) == 0 {
		return nil
	}
	value := g.summarise(figures)
	target, met := fmt.Sprint("at least ", g.atLeast), value >= g.atLeast
	if g.atMost != 0 {
		target, met = fmt.Sprint("at most ", g.atMost), value <= g.atMost
	}
	verdict := "**missed**"
	if met {
		verdict = "met"
	}
	if len(figures) < len(g.workloads) {
		verdict += fmt.Sprintf(" (%d of %d workloads measured)", len(figures), len(g.workloads))
	}
	return []string{g.title, target, figure(value), verdict}
}
