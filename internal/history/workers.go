package history

import (
	"slices"
	"strings"
)

// Cluster is what a job asked of an engine, and when.
type Cluster struct {
	Engine  string `json:"engine"`
	Workers int    `json:"workers"`
	Asked   Millis `json:"asked_ms"`
}

// Worker is a process that offered the job slots. Several may share a host.
type Worker struct {
	Name    string    `json:"name"`
	Host    string    `json:"host"`
	Slots   int       `json:"slots"`
	Memory  int64     `json:"memory_bytes"`
	Joined  Millis    `json:"joined_ms"`
	Lost    *Incident `json:"lost,omitempty"`
	Avoided *Incident `json:"avoided,omitempty"`
}

// Incident is something that held a job up, and why.
type Incident struct {
	Time   Millis `json:"time_ms"`
	Reason string `json:"reason"`
}

// WorkerState is what has become of a worker.
type WorkerState string

// A worker that lasted until its job was over is Done.
const (
	WorkerLive    WorkerState = "live"
	WorkerDone    WorkerState = "done"
	WorkerLost    WorkerState = "lost"
	WorkerAvoided WorkerState = "avoided"
)

// State gives the worker's state in a job that is in the given one, and the reason if it is lost or avoided.
func (w *Worker) State(job State) (state WorkerState, reason string) {
	switch {
	case w.Lost != nil:
		return WorkerLost, w.Lost.Reason
	case w.Avoided != nil:
		return WorkerAvoided, w.Avoided.Reason
	case job == Running:
		return WorkerLive, ""
	}
	return WorkerDone, ""
}

// Present counts the workers that have joined and are not lost.
func (r *Run) Present() int {
	present := 0
	for _, worker := range r.Workers {
		if worker.Lost == nil {
			present++
		}
	}
	return present
}

// Waiting says why a running job has fewer workers than it asked for. It is empty if it has them all.
func (r *Run) Waiting() string {
	if r.State != Running || r.Cluster == nil || r.Present() >= r.Cluster.Workers {
		return ""
	}
	if len(r.Waits) > 0 {
		// What the engine said before the job last had all its workers is out of date.
		if last := r.Waits[len(r.Waits)-1]; !r.wasWholeSince(last.Time) {
			return last.Reason
		}
	}
	return r.Cluster.Engine + " to start workers"
}

func (r *Run) wasWholeSince(t Millis) bool {
	seats := r.Seats()
	return len(seats) >= r.Cluster.Workers && len(seats) > 0 && seats[len(seats)-1].Joined >= t
}

// Seats lists the workers that added to the most that the job had at once, which leaves out replacements.
func (r *Run) Seats() []Worker {
	var losses []Millis
	for _, worker := range r.Workers {
		if worker.Lost != nil {
			losses = append(losses, worker.Lost.Time)
		}
	}
	slices.Sort(losses)
	var seats []Worker
	for _, worker := range r.Workers {
		if len(losses) > 0 && losses[0] <= worker.Joined {
			losses = losses[1:]
		} else {
			seats = append(seats, worker)
		}
	}
	return seats
}

// LauncherLog names the log of an engine's client, as a worker's name does the worker's.
const LauncherLog = "launcher"

// IsProcessLog reports whether name has the form of a cluster worker's, or is LauncherLog.
func IsProcessLog(name string) bool {
	number, isWorker := strings.CutPrefix(name, "worker-")
	return name == LauncherLog || isWorker && number != "" && strings.Trim(number, "0123456789") == ""
}
