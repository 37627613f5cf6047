package cli

import (
	"fmt"
	"io"
	"strings"

	"kozo/internal/history"
	"kozo/internal/printable"
	"kozo/internal/show"
)

// workerStatus is a worker, and the attempts that it was given.
type workerStatus struct {
	history.Worker
	State     history.WorkerState `json:"state"`
	Attempts  int                 `json:"attempts"`
	Running   int                 `json:"running"`
	Succeeded int                 `json:"succeeded"`
	Failed    int                 `json:"failed"`
	reason    string
}

func workersOf(job *history.Job) []workerStatus {
	if job.Run == nil {
		return []workerStatus{}
	}
	workers, byName := make([]workerStatus, len(job.Run.Workers)), map[string]*workerStatus{}
	for i, worker := range job.Run.Workers {
		workers[i].Worker, byName[worker.Name] = worker, &workers[i]
		workers[i].State, workers[i].reason = worker.State(job.State)
	}
	for attempt := range job.Attempts(history.Map, history.Reduce) {
		if attempt.Facts == nil || byName[attempt.Facts.Worker] == nil {
			continue
		}
		worker := byName[attempt.Facts.Worker]
		switch worker.Attempts++; job.StateOf(attempt) {
		case history.Running:
			worker.Running++
		case history.Succeeded:
			worker.Succeeded++
		case history.Failed:
			worker.Failed++
		}
	}
	return workers
}

func printWorkers(w io.Writer, job *history.Job) {
	workers, table := workersOf(job), newTable(w)
	for i, worker := range workers {
		if i == 0 {
			fmt.Fprintln(table, "\nWORKER\tHOST\tSTATE\tSLOTS\tMEMORY\tATTEMPTS\tRUNNING\tSUCCEEDED\tFAILED")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%d\t%d\t%d\t%d\n", printable.Line(worker.Name), printable.Line(worker.Host), worker.State,
			worker.Slots, show.Bytes(worker.Memory), worker.Attempts, worker.Running, worker.Succeeded, worker.Failed)
	}
	_ = table.Flush() // w keeps the error.
	for _, worker := range workers {
		if worker.reason != "" {
			fmt.Fprintf(w, "%s was %s: %s\n", printable.Line(worker.Name), worker.State, strings.ReplaceAll(worker.reason, "\n", "\n  "))
		}
	}
}
