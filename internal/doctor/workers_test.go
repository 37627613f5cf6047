package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/id"
)

// member is a worker of one slot in a made-up cluster run. Times are seconds from the job's submission.
type member struct {
	host string
	// It is lost at leaves, unless that is 0. Its maps take 2 s, times slowness if that is set.
	joins, leaves, slowness float64
	// A broken worker fails three maps at once, and is avoided.
	broken bool
}

// clusterRun records a map-only job in which each map goes to the first free worker, and reads its history.
func clusterRun(t *testing.T, asked, maps int, members ...member) *history.Job {
	t.Helper()
	const job id.Job = "job_1_0001"
	type timed struct {
		at float64
		event.Event
	}
	clock := func(seconds float64) time.Time { return time.UnixMilli(at(seconds)) }
	events := []timed{
		{0, event.Submitted{Time: clock(0), Job: job}}, {0, event.Planned{Time: clock(0), Maps: maps}},
		{0, event.Launched{Time: clock(0), Engine: "slurm", Workers: asked}}, {0, event.Waiting{Time: clock(0), Reason: "Resources"}},
	}
	const never = 1e9
	name := func(i int) string { return fmt.Sprint("worker-", i+1) }
	free, failures, end := make([]float64, len(members)), 0, 0.0
	for i, m := range members {
		free[i] = m.joins
		events = append(events, timed{m.joins, event.WorkerJoined{Time: clock(m.joins), Name: name(i), Host: cmp.Or(m.host, "a"), Slots: 1}})
	}
	for next, notBefore := (id.Attempt{Task: id.Task{Job: job, Phase: id.Map}}), 0.0; next.Task.Number < maps; {
		i := slices.Index(free, slices.Min(free))
		m, start := members[i], max(free[i], notBefore)
		ended := event.AttemptEnded{Attempt: next, State: event.Succeeded, Outcome: event.Outcome{Counters: counter.Set{counter.MapInputRecords: 1000}}}
		finish := start + 2*cmp.Or(m.slowness, 1)
		var then event.Event
		switch {
		case m.broken:
			finish, ended.State, ended.Failure = start+0.01, event.Failed, &event.Failure{Summary: "no such module"}
			if failures++; failures == 3 {
				then = event.WorkerAvoided{Time: clock(finish), Name: name(i), Reason: "3 attempts failed"}
			}
		case m.leaves > 0 && finish > m.leaves:
			finish, ended.State, ended.Reason = m.leaves, event.Killed, "its worker was lost"
			then = event.WorkerLost{Time: clock(finish), Name: name(i), Reason: "it fell silent"}
		}
		ended.Time, free[i], end = clock(finish), finish, max(end, finish)
		events = append(events, timed{start, event.AttemptStarted{Time: clock(start), Attempt: next, Worker: name(i)}}, timed{finish, ended})
		if then != nil {
			events, free[i] = append(events, timed{finish, then}), never
		}
		if next.Try, notBefore = next.Try+1, finish; ended.State == event.Succeeded {
			next.Task.Number, next.Try, notBefore = next.Task.Number+1, 0, 0
		}
	}
	slices.SortStableFunc(events, func(a, b timed) int { return cmp.Compare(a.at, b.at) })
	dir := t.TempDir()
	recorder := history.NewRecorder(dir)
	for _, e := range append(events, timed{end, event.Ended{Time: clock(end), State: event.Succeeded}}) {
		recorder.Print(e.Event)
	}
	closeErr := recorder.Close()
	jobs, err := history.ReadFile(filepath.Join(dir, string(job)+".jhist"))
	if err = cmp.Or(closeErr, err); err != nil {
		t.Fatal(err)
	}
	return jobs[0]
}

func TestTheUsualWaitForWorkersIsNoFinding(t *testing.T) {
	says(t, healthy(t, clusterRun(t, 3, 12, member{joins: 4}, member{joins: 4.5}, member{joins: 8})), "3 of 3 workers asked for joined")
	healthy(t, clusterRun(t, 3, 2, member{joins: 1}))
}

func TestAQueue(t *testing.T) {
	job := clusterRun(t, 2, 8, member{joins: 60}, member{joins: 60})
	only(t, job, SlowStart, 59)
	says(t, Diagnose(job), "waited 1m", "told: Resources.", "--partition")
}

func TestWorkersThatComeLateOrNever(t *testing.T) {
	f := only(t, clusterRun(t, 2, 20, member{}, member{host: "b", joins: 20}), IdleHost, 10)
	same(t, append(f.Hosts, f.Workers...), "b", "worker-2")
	job := clusterRun(t, 4, 20, member{}, member{})
	only(t, job, IdleHost, 10)
	says(t, Diagnose(job), "2 workers never joined")
}

func TestASlowWorkerOrHost(t *testing.T) {
	f := only(t, clusterRun(t, 3, 18, member{}, member{}, member{slowness: 4}), SlowHost, 4)
	same(t, append(f.Hosts, f.Workers...), "a", "worker-3")
	slow := member{host: "c", slowness: 8}
	f = only(t, clusterRun(t, 6, 24, member{}, member{}, member{host: "b"}, member{host: "b"}, slow, slow), SlowHost, 8)
	same(t, append(f.Hosts, f.Workers...), "c")
}

func TestALostWorkerCostsItsSlotsToo(t *testing.T) {
	job := clusterRun(t, 2, 20, member{}, member{leaves: 3})
	same(t, only(t, job, FailedAttempts, 18).Workers, "worker-2")
	says(t, Diagnose(job), "the job lost worker-2 (a)", "it fell silent", "kozo logs job_1_0001 worker-2")
	says(t, healthy(t, clusterRun(t, 2, 39, member{}, member{leaves: 2.1}, member{joins: 2.2})), "worker-2 (a) was lost after 2.1s")
}

func TestAFailingWorker(t *testing.T) {
	job := clusterRun(t, 3, 24, member{}, member{}, member{host: "b", broken: true})
	same(t, only(t, job, FailedAttempts, 8).Hosts, "b")
	says(t, Diagnose(job), "kept failing on worker-3 (b)", "no such module")
}

func TestComparingEnginesLeavesOutHadoopsDefaults(t *testing.T) {
	ours := set(clusterRun(t, 1, 1, member{}), "mapreduce.job.reduces=2", "mine=1", "kozo.job.dir=/d")
	c := Compare(yarn(t, waves(1, 5), "mapreduce.job.reduces=1", "dfs.replication=3"), ours)
	if len(c.Settings) != 2 || c.Settings[0].Name != "mapreduce.job.reduces" || c.Settings[1].Name != "mine" || c.SettingsOmitted != 2 {
		t.Errorf("%+v, and %d omitted", c.Settings, c.SettingsOmitted)
	}
}
