package task

import (
	"slices"
	"strconv"
	"strings"

	"kozo/internal/id"
	"kozo/internal/job"
)

// environment is the job's environment with the attempt's own variables.
func (a *Attempt) environment(workDir string) []string {
	if a.env != nil {
		return a.env
	}
	task := a.Attempt.Task
	own := slices.Concat(
		[]string{"PWD=" + workDir},
		job.Variables("mapreduce.job.id", string(task.Job)),
		job.Variables("mapreduce.task.id", task.String()),
		job.Variables("mapreduce.task.attempt.id", a.Attempt.String()),
		job.Variables("mapreduce.task.ismap", strconv.FormatBool(task.Phase == id.Map)),
		job.Variables("mapreduce.task.partition", strconv.Itoa(task.Number)),
		job.Variables("mapreduce.task.output.dir", a.draft.URI()),
	)
	if task.Phase == id.Map {
		piece := a.Split.Pieces[0]
		own = slices.Concat(own,
			job.Variables("mapreduce.map.input.file", piece.URI),
			job.Variables("mapreduce.map.input.start", strconv.FormatInt(piece.Start, 10)),
			job.Variables("mapreduce.map.input.length", strconv.FormatInt(piece.Length, 10)),
		)
	}
	a.env = Environment(a.Env, own, a.Job.Env)
	return a.env
}

// Environment joins lists of NAME=value pairs. Of two with one name, the later counts.
func Environment(lists ...[]string) []string {
	all := slices.Concat(lists...)
	places := make(map[string]int, len(all))
	joined := all[:0]
	for _, pair := range all {
		name, _, _ := strings.Cut(pair, "=")
		if place, ok := places[name]; ok {
			joined[place] = pair
			continue
		}
		places[name] = len(joined)
		joined = append(joined, pair)
	}
	return joined
}
