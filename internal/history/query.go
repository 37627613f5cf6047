package history

import (
	"iter"
	"slices"
	"strings"

	"kozo/internal/event"
)

// Attempts yields the attempts of the tasks of the given kinds, or with none of all kinds, task by task.
func (j *Job) Attempts(kinds ...Kind) iter.Seq[*Attempt] {
	return func(yield func(*Attempt) bool) {
		for _, task := range j.Tasks {
			if len(kinds) > 0 && !slices.Contains(kinds, task.Kind) {
				continue
			}
			for _, attempt := range task.Attempts {
				if !yield(attempt) {
					return
				}
			}
		}
	}
}

// Attempt returns the attempt with an id, or nil.
func (j *Job) Attempt(id string) *Attempt {
	for attempt := range j.Attempts() {
		if attempt.ID == id {
			return attempt
		}
	}
	return nil
}

// Tally counts attempts by their last state.
type Tally struct {
	Succeeded  int `json:"succeeded"`
	Failed     int `json:"failed"`
	Killed     int `json:"killed"`
	Unfinished int `json:"unfinished"`
}

// Tally counts the attempts of one kind.
func (j *Job) Tally(kind Kind) Tally {
	var tally Tally
	for attempt := range j.Attempts(kind) {
		switch attempt.State {
		case Succeeded:
			tally.Succeeded++
		case Failed, Errored:
			tally.Failed++
		case Killed:
			tally.Killed++
		default:
			tally.Unfinished++
		}
	}
	return tally
}

// Tallies counts the attempts of the maps and of the reduces.
func (j *Job) Tallies() map[Kind]Tally {
	return map[Kind]Tally{Map: j.Tally(Map), Reduce: j.Tally(Reduce)}
}

// Done counts the tasks of one kind that have succeeded.
func (j *Job) Done(kind Kind) int {
	done := 0
	for _, task := range j.Tasks {
		if task.Kind == kind && task.State == Succeeded {
			done++
		}
	}
	return done
}

// Hosts lists the hosts that ran a map or a reduce, sorted.
func (j *Job) Hosts() []string {
	seen := map[string]bool{"": true}
	var hosts []string
	for attempt := range j.Attempts(Map, Reduce) {
		if !seen[attempt.Host] {
			seen[attempt.Host] = true
			hosts = append(hosts, attempt.Host)
		}
	}
	slices.Sort(hosts)
	return hosts
}

// Sum adds up the counters of the succeeded tasks of the given kinds.
func (j *Job) Sum(kinds ...Kind) Counters {
	var sum adder
	for _, task := range j.Tasks {
		if task.State == Succeeded && slices.Contains(kinds, task.Kind) {
			sum.add(task.Counters)
		}
	}
	return sum.total
}

// Totals is the job's counters, or if its end has none, the sum of the tasks that have succeeded.
func (j *Job) Totals() Counters {
	if j.Counters.Len() > 0 {
		return j.Counters
	}
	return j.Sum(Map, Reduce)
}

// Summary is the job in brief. Without a side file, progress counts whole tasks.
func (j *Job) Summary() Summary {
	if j.Run != nil {
		return j.Run.Summary
	}
	progress := Progress{
		State: j.State, Updated: j.Finish, Launch: j.Launch, Finish: j.Finish,
		Maps: j.Maps, Reduces: j.Reduces, MapsDone: j.Done(Map), ReducesDone: j.Done(Reduce),
	}
	progress.Map = min(1, float64(progress.MapsDone)/float64(max(1, j.Maps)))
	progress.Reduce = min(1, float64(progress.ReducesDone)/float64(max(1, j.Reduces)))
	if j.State == Succeeded {
		progress.Map, progress.Reduce = 1, 1
	}
	return Summary{Identity{ID: j.ID, Name: j.Name, User: j.User, Submit: j.Submit}, progress}
}

// StateOf is an attempt's state. One with no end is Running or Died if its job is.
func (j *Job) StateOf(attempt *Attempt) State {
	if attempt.State == Unfinished && !j.State.Ended() {
		return j.State
	}
	return attempt.State
}

// Failure says why the job did not succeed. It is nil if the job did, or still may, or if nothing says.
func (j *Job) Failure() *event.Failure {
	switch {
	case j.State == Died:
		return &event.Failure{
			Summary: "the job's process ended without finishing the job",
			Cause:   "it got SIGKILL, perhaps for lack of memory, or the machine went down",
			Fix:     "run the job again",
		}
	case j.State == Succeeded || !j.State.Ended():
		return nil
	case j.Run != nil && j.Run.Failure != nil:
		return j.Run.Failure
	case j.Error != "":
		return &event.Failure{Summary: strings.TrimSpace(j.Error)}
	}
	// In older versions a job's end gives no reason.
	for attempt := range j.Attempts() {
		if j.State == Failed && attempt.State == Failed && attempt.Task.State == Failed {
			return &event.Failure{Summary: "a task failed", Attempt: attempt.ID, Cause: strings.TrimSpace(attempt.Error)}
		}
	}
	return nil
}
