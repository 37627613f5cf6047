package doctor

import (
	"cmp"
	"math"
	"slices"
	"time"

	"kozo/internal/history"
)

// shortest is kozo's jitter. A job that takes less has nothing worth saving.
const shortest = 500 * time.Millisecond

// exam is the state of one diagnosis.
type exam struct {
	job *history.Job
	platform
	// cluster is the hosts that the user says could have run tasks.
	cluster []string
	// elapsed is the job's time. Like every float64 time in this package, it is in seconds.
	elapsed       float64
	maps, reduces stage
	startup       startup

	// plan is the job's schedule with the causes found so far removed. It ends at end, and they cost saved.
	plan       schedule
	end, saved float64
	findings   []Finding
}

func newExam(job *history.Job) *exam {
	e := &exam{job: job, platform: platformOf(job), elapsed: job.Submit.Until(lastRecord(job)).Seconds()}
	e.measure()
	return e
}

// Diagnose examines one job, which it does not change. A history names only the hosts that did something, so to find
// one that did nothing, pass the names of all the cluster's workers.
func Diagnose(job *history.Job, cluster ...string) *Diagnosis {
	d, e := describe(job), newExam(job)
	e.cluster = cluster
	if job.State == history.Succeeded && len(e.maps.tasks)+len(e.reduces.tasks) > 0 {
		e.plan = e.layOut()
		e.end, e.maps.slots, e.reduces.slots = e.plan.replay(), len(e.plan.maps.slots), len(e.plan.reduces.slots)
		e.removeCauses()
	}
	slices.SortStableFunc(e.findings, func(a, b Finding) int { return cmp.Compare(b.Seconds, a.Seconds) })
	if job.State.Ended() && job.State != history.Succeeded || job.State == history.Died {
		e.jobFailed()
	}
	d.Findings, d.Checks, d.Notes = append(d.Findings, e.findings...), e.checks(), append(d.Notes, e.notes()...)
	d.maskSecrets()
	return d
}

// removeCauses goes from the causes with the most direct evidence to those that are a matter of the job's shape. Each
// sees the schedule that the ones before it left, so no second is counted twice, and a symptom goes with its cause.
func (e *exam) removeCauses() {
	e.failedAttempts()
	e.slowHost()
	e.idleHost()
	e.slowStart()
	e.slowTasks(&e.maps)
	e.slowTasks(&e.reduces)
	e.excessSpills()
	e.bigInput()
	e.smallFiles()
	e.slowShuffle(crawlingCopy)
	e.skew()
	e.noCombiner()
	e.slowShuffle(math.Inf(1))
	e.tooFewReducers()
	e.lastWave(&e.maps)
	e.lastWave(&e.reduces)
}

// stakes is what a fix must save to be worth a finding: so many times the scheduler's jitter, and a share of the job.
type stakes struct{ jitters, share float64 }

var (
	// Counters prove a waste, so only its size is in question.
	provenWaste = stakes{0.1, 0.02}
	// A fault that shows in the records or the counters did not come by chance.
	plainFault = stakes{0.5, 0.05}
	// Other faults show only in times, which vary by chance as well.
	fault = stakes{1, 0.05}
	// Some imbalance and some waiting are in the nature of any job.
	imbalance = stakes{1, 0.10}
	// Nearly every job would gain a little from another shape.
	redesign = stakes{1, 0.20}
)

func (e *exam) least(s stakes) float64 { return s.jitters*e.jitter + s.share*e.elapsed }

// adopt makes fixed the plan if it saves enough, and returns the seconds that it saves.
func (e *exam) adopt(fixed schedule, s stakes) (seconds float64, ok bool) {
	return e.adoptFrom(e.end, fixed, s)
}

// adoptFrom is adopt for a fix that is credited only with the time before the given end.
func (e *exam) adoptFrom(from float64, fixed schedule, s stakes) (seconds float64, ok bool) {
	end := fixed.replay()
	if seconds = min(from-end, e.elapsed-e.saved); seconds <= 0 || seconds < e.least(s) {
		return 0, false
	}
	e.plan, e.end, e.saved = fixed, end, e.saved+seconds
	return seconds, true
}

// maxNamed is how many attempts a finding lists.
const maxNamed = 100

// report adds a finding. The same cause in the maps and in the reduces is one finding.
func (e *exam) report(f Finding) {
	f.Attempts = f.Attempts[:min(len(f.Attempts), maxNamed)]
	if earlier := e.finding(f.Cause); earlier != nil {
		f.Evidence = slices.Concat(earlier.Evidence, []string{f.Summary}, f.Evidence)
		f.Seconds, f.Summary = f.Seconds+earlier.Seconds, earlier.Summary
		f.Attempts, f.Fix = append(earlier.Attempts, f.Attempts...), append(earlier.Fix, f.Fix...)
		e.findings = slices.DeleteFunc(e.findings, func(other Finding) bool { return other.Cause == f.Cause })
	}
	f.Seconds = math.Round(f.Seconds*1000) / 1000
	for _, list := range []*[]string{&f.Evidence, &f.Attempts, &f.Hosts, &f.Workers, &f.Keys, &f.Fix} {
		*list = append([]string{}, slices.DeleteFunc(*list, func(text string) bool { return text == "" })...)
	}
	e.findings = append(e.findings, f)
}

// finding returns the first finding with one of the causes, or nil.
func (e *exam) finding(causes ...Cause) *Finding {
	for i := range e.findings {
		if slices.Contains(causes, e.findings[i].Cause) {
			return &e.findings[i]
		}
	}
	return nil
}
