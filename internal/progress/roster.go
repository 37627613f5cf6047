package progress

import (
	"fmt"
	"time"

	"kozo/internal/event"
	"kozo/internal/show"
)

// Roster follows a cluster job's workers, and puts what is worth telling of them into words. The zero value is ready.
type Roster struct {
	launch event.Launched
	// hosts has the host of each worker that is present.
	hosts map[string]string
	// told is when a join was last told.
	told time.Time
}

// joinInterval is the least time between two notices of workers joining, unless the last has come.
const joinInterval = 5 * time.Second

// Tell takes a job's events in order, and returns a notice for some of those about its workers.
func (r *Roster) Tell(e event.Event) (notice event.Notice, ok bool) {
	switch e := e.(type) {
	case event.Launched:
		r.launch, r.hosts = e, map[string]string{}
		notice = event.Notice{Time: e.Time, Text: fmt.Sprintf("asked %s for %s", e.Engine, show.Count(e.Workers, "worker"))}
	case event.Waiting:
		notice = event.Notice{Time: e.Time, Text: "waiting for workers: " + e.Reason}
	case event.WorkerJoined:
		if r.launch.Engine != "" {
			notice = r.joined(e)
		}
	case event.WorkerLost:
		notice = event.Notice{Time: e.Time, Warning: true, Text: fmt.Sprintf("%s on %s was lost", e.Name, r.hosts[e.Name])}
		if len(e.Outputs) > 0 {
			notice.Text += ", with the output of " + show.Count(len(e.Outputs), "map")
		}
		notice.Text += ": " + e.Reason
		delete(r.hosts, e.Name)
	case event.WorkerAvoided:
		notice = event.Notice{Time: e.Time, Warning: true, Text: fmt.Sprintf("%s on %s gets no more tasks: %s", e.Name, r.hosts[e.Name], e.Reason)}
	}
	return notice, notice.Text != "" && r.launch.Engine != ""
}

func (r *Roster) joined(e event.WorkerJoined) event.Notice {
	if r.hosts[e.Name] = e.Host; len(r.hosts) != r.launch.Workers && e.Time.Sub(r.told) < joinInterval {
		return event.Notice{}
	}
	r.told = e.Time
	return event.Notice{Time: e.Time, Text: fmt.Sprintf("%s joined on %s; the job has %d of %s", e.Name, e.Host, len(r.hosts), show.Count(r.launch.Workers, "worker"))}
}

// strength gives the workers present and asked for, and is empty for a run on this machine.
func (r *Roster) strength() string {
	if r.launch.Engine == "" {
		return ""
	}
	return fmt.Sprintf("%d/%d workers", len(r.hosts), r.launch.Workers)
}
