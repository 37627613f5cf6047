package doctor

import (
	"fmt"
	"slices"
	"strings"

	"kozo/internal/history"
	"kozo/internal/show"
)

func placeOfWorker(w history.Worker) place { return place{strings.ToLower(w.Host), w.Name} }

// slotsOf bounds what a damaged history can claim.
func slotsOf(workers []history.Worker) int {
	const most = 1 << 20
	slots := 0
	for _, worker := range workers {
		slots += min(max(worker.Slots, 0), most)
	}
	return min(max(slots, 1), most)
}

// workerSlots is the slots that a job of kozo's had at its fullest.
func (e *exam) workerSlots() int { return slotsOf(e.job.Run.Seats()) }

// staffed returns the schedule as it would be if so many slots had been at work throughout.
func (s schedule) staffed(slots int, n norms) schedule {
	for _, p := range []*phase{&s.maps, &s.reduces} {
		if len(p.slots) == 0 {
			continue
		}
		*p = p.change(func(t *turn) { t.gap = min(t.gap, n.gap/2) })
		first := p.slots[0]
		first.lag = shorten(first.lag, n.gap)
		p.slots = slices.Clone(p.slots)
		for i, o := range p.slots {
			if o.lag > n.joining {
				p.slots[i] = first
			}
		}
		p.slots = append(p.slots, slices.Repeat([]opening{first}, max(slots-len(p.slots), 0))...)
	}
	return s
}

// lateWorkers is idleHost for kozo's cluster runs, in which a worker that has joined is never left idle. It looks for
// workers that came long after the first, or not at all.
func (e *exam) lateWorkers() {
	seats := e.job.Run.Seats()
	if len(seats) == 0 {
		return
	}
	since := func(t history.Millis) float64 { return seats[0].Joined.Until(t).Seconds() }
	late := filter(seats, func(w history.Worker) bool { return since(w.Joined) > e.joining })
	missing := max(e.asked.Workers-len(seats), 0)
	if len(late)+missing == 0 || since(lastRecord(e.job)) <= e.joining {
		return
	}
	slots := min(e.workerSlots()*(len(seats)+min(missing, 1<<20))/len(seats), len(e.maps.tasks)+len(e.reduces.tasks))
	seconds, ok := e.adopt(e.plan.staffed(slots, e.norms), imbalance)
	if !ok {
		return
	}
	f := Finding{
		Cause: IdleHost, Seconds: seconds,
		Summary: fmt.Sprintf("tasks waited for a slot while %d of %s came late or not at all", len(late)+missing, many(e.asked.Workers, "worker")),
		Advice:  e.queueAdvice(),
	}
	var places []place
	for i, worker := range late {
		if places = append(places, placeOfWorker(worker)); i < 3 {
			f.Evidence = append(f.Evidence, fmt.Sprintf("%s joined %s after the first.", places[i], took(since(worker.Joined))))
		}
	}
	if missing > 0 {
		f.Evidence = append(f.Evidence, many(missing, "worker")+" never joined.")
	}
	f.Evidence = append(f.Evidence, e.accountOfWaits())
	f.blame(places)
	e.report(f)
}

// accountOfWaits gives what the engine said that it was waiting for, if anything.
func (e *exam) accountOfWaits() string {
	var reasons []string
	for _, wait := range e.job.Run.Waits {
		if reason := strings.TrimSuffix(firstLine(wait.Reason), "."); len(reasons) < 3 && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if reasons == nil {
		return ""
	}
	return "While it waited, the job was told: " + strings.Join(reasons, "; ") + "."
}

func (e *exam) queueAdvice() string {
	if len(e.job.Run.Waits) == 0 {
		return "The engine named no queue, so it or its nodes were slow to start a worker. Look at its log: " +
			show.Command("kozo", "logs", string(e.job.ID), history.LauncherLog)
	}
	where := map[string]string{"yarn": "a --queue", "slurm": "a --partition"}[e.asked.Engine]
	if where == "" {
		where = "a --namespace"
	}
	return fmt.Sprintf("If the cluster was full, ask for less with --worker-memory or --worker-cpus, or use %s with room.", where)
}

// casualties are the workers that were lost or avoided.
func (e *exam) casualties() []history.Worker {
	if e.job.Run == nil {
		return nil
	}
	return filter(e.job.Run.Workers, func(w history.Worker) bool { return w.Lost != nil || w.Avoided != nil })
}

// accountOfCasualties tells of the first few.
func (e *exam) accountOfCasualties() []string {
	const shown = 3
	var lines []string
	casualties := e.casualties()
	for _, worker := range casualties[:min(len(casualties), shown)] {
		state, reason := worker.State(e.job.State)
		incident := worker.Lost
		if incident == nil {
			incident = worker.Avoided
		}
		lines = append(lines, fmt.Sprintf("%s was %s after %s: %s", placeOfWorker(worker), state, took(e.job.Submit.Until(incident.Time).Seconds()), firstLine(reason)))
	}
	if more := len(casualties) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("So were %s more.", show.Number(more)))
	}
	return lines
}

// blameCasualties puts a failed-attempts finding down to the workers that were lost or avoided, if most of the lost
// attempts were theirs.
func (e *exam) blameCasualties(f *Finding, lost []*history.Attempt) {
	casualties := e.casualties()
	_, counts := placesOf(lost, e.placeOf)
	var places []place
	theirs := 0
	for _, worker := range casualties {
		places, theirs = append(places, placeOfWorker(worker)), theirs+counts[placeOfWorker(worker)]
	}
	if f.Evidence = append(e.accountOfCasualties(), f.Evidence...); len(casualties) == 0 || 2*theirs < len(lost) {
		return
	}
	f.Hosts, f.Workers = nil, nil
	f.blame(places)
	if first := casualties[0]; first.Avoided != nil {
		f.Summary = fmt.Sprintf("tasks kept failing on %s, and %s", some(namesOf(places)), f.Summary)
		f.Advice = "They succeeded elsewhere, so look for what that host lacks: " + e.logsCommand(lost[0])
	} else {
		f.Summary = fmt.Sprintf("the job lost %s, and the work of %s was done again", some(namesOf(places)), many(len(lost), "attempt"))
		f.Advice = "A worker is lost if its host fails, or if the engine ends it for its memory, its time or another job. Look at its log: " +
			show.Command("kozo", "logs", string(e.job.ID), first.Name)
	}
}

// localityNote is empty unless some map ran beside its input, as only on HDFS one can.
func (e *exam) localityNote() string {
	local := len(filter(e.maps.tasks, func(t *task) bool { return t.Locality == history.NodeLocal }))
	if local == 0 {
		return ""
	}
	return fmt.Sprintf("%s of the maps ran on a host that holds their input.", percent(float64(local), float64(len(e.maps.tasks))))
}
