package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kozo/internal/conf"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/split"
	"kozo/internal/task"
)

// A fate is how an attempt ends, and after how long, unless it is killed first. The zero fate is success in a second.
type fate struct {
	state    event.State
	after    time.Duration
	hopeless bool
}

// A trial is a job on fake workers, in fake time.
type trial struct {
	maps, reduces int
	// workers has each worker's slots and spare slots.
	workers   [][2]int
	fate      func(id.Attempt) fate
	killAfter time.Duration
	commit    func(context.Context) error

	events  []event.Event
	commits int
	end     event.Ended
	took    time.Duration
}

func (tr *trial) Print(e event.Event) { tr.events = append(tr.events, e) }

type fakeWorker struct {
	trial        *trial
	coordinator  *Coordinator
	slots, spare int
	kills        map[int]context.CancelFunc
}

func (w *fakeWorker) Capacity() (int, int, int64)  { return w.slots, w.spare, 1 << 30 }
func (w *fakeWorker) Kill(slot int)                { w.kills[slot]() }
func (w *fakeWorker) Running() []task.Status       { return nil }
func (w *fakeWorker) Load() (event.HostLoad, bool) { return event.HostLoad{}, false }

func (w *fakeWorker) Start(a task.Assignment) {
	f := fate{}
	if w.trial.fate != nil {
		f = w.trial.fate(a.Attempt)
	}
	report := task.Report{Attempt: a.Attempt, State: cmp.Or(f.state, event.Succeeded), Hopeless: f.hopeless}
	report.Counters = counter.Set{counter.SpilledRecords: 1}
	ctx, kill := context.WithCancel(context.Background())
	w.kills[a.Slot] = kill
	go func() {
		select {
		case <-ctx.Done():
			report.State = event.Killed
		case <-time.After(cmp.Or(f.after, time.Second)):
		}
		if report.State == event.Failed {
			report.Failure = &event.Failure{Summary: fmt.Sprintf("task %d, try %d, last %t", a.Attempt.Task.Number, a.Attempt.Try, a.Last)}
		}
		w.coordinator.Report(report)
	}()
}

func (tr *trial) run(t *testing.T) *trial {
	synctest.Test(t, func(t *testing.T) {
		j := &job.Job{Conf: conf.New(), Reduces: tr.reduces, MapAttempts: 3, ReduceAttempts: 2}
		splits := slices.Repeat([]split.Split{{Pieces: []split.Piece{{URI: "file:/in", Length: 1}}}}, tr.maps)
		c := New(Plan{ID: "job_1_0001", Job: j, Splits: splits, Commit: func(ctx context.Context, _ event.Ended) error {
			if tr.commits++; tr.commit != nil {
				return tr.commit(ctx)
			}
			return nil
		}}, tr)
		for i, w := range tr.workers {
			c.Join(Identity{Name: fmt.Sprint(i)}, &fakeWorker{tr, c, w[0], w[1], map[int]context.CancelFunc{}})
		}
		ctx, cancel := context.WithTimeoutCause(t.Context(), cmp.Or(tr.killAfter, 24*time.Hour), errors.New("stopped"))
		defer cancel()
		began := time.Now()
		tr.end = c.Run(ctx)
		tr.took = time.Since(began)
		c.Notify(event.Notice{Text: "too late"})
	})
	tr.checkStream(t)
	return tr
}

// checkStream holds the events to the order that package event promises, and the schedule to its rules.
func (tr *trial) checkStream(t *testing.T) {
	t.Helper()
	_, opens := tr.events[0].(event.Submitted)
	_, plans := tr.events[1].(event.Planned)
	_, closes := tr.events[len(tr.events)-1].(event.Ended)
	if !opens || !plans || !closes || len(eventsOf[event.Ended](tr)) != 1 {
		t.Errorf("the stream is not Submitted, Planned, ..., Ended: %v", tr.events)
	}
	places, tries, done := map[id.Attempt]string{}, map[id.Task]int{}, map[id.Task]bool{}
	doomed := false
	for _, e := range tr.events {
		switch e := e.(type) {
		case event.AttemptStarted:
			place := fmt.Sprint(e.Worker, "/", e.Slot)
			early := e.Attempt.Task.Phase == id.Reduce && len(done) < tr.maps
			if early || doomed || done[e.Attempt.Task] || e.Attempt.Try != tries[e.Attempt.Task] || slices.Contains(slices.Collect(maps.Values(places)), place) {
				t.Errorf("%s should not start in %s while %v run", e.Attempt, place, places)
			}
			places[e.Attempt] = place
			tries[e.Attempt.Task]++
		case event.AttemptEnded:
			if places[e.Attempt] == "" {
				t.Errorf("%s ends without running", e.Attempt)
			}
			delete(places, e.Attempt)
			if doomed = doomed || e.Final; e.State == event.Succeeded {
				done[e.Attempt.Task] = true
			}
		}
	}
	if len(places) > 0 || tr.end.Counters[counter.SpilledRecords] != int64(len(done)) {
		t.Errorf("ends while %v run, with the counters of %d tasks for %d", places, tr.end.Counters[counter.SpilledRecords], len(done))
	}
	if tr.commits > 1 || tr.commits == 1 && len(done) != tr.maps+tr.reduces || tr.end.State == event.Succeeded && tr.commits == 0 {
		t.Errorf("%s after %d commits and %d tasks", tr.end.State, tr.commits, len(done))
	}
}

func eventsOf[E event.Event](tr *trial) (list []E) {
	for _, e := range tr.events {
		if e, ok := e.(E); ok {
			list = append(list, e)
		}
	}
	return list
}

func (tr *trial) want(t *testing.T, state event.State, took time.Duration, summary string) {
	t.Helper()
	got := ""
	if tr.end.Failure != nil {
		got = tr.end.Failure.Summary
	}
	if tr.end.State != state || tr.took != took || got != summary {
		t.Errorf("%s after %v (%s), want %s after %v (%s)", tr.end.State, tr.took, got, state, took, summary)
	}
}

var twoSlots = [][2]int{{2, 0}}

// firstMap gives map 0 the fates in turn, and then success. Other tasks take so long.
func firstMap(others time.Duration, fates ...fate) func(id.Attempt) fate {
	return func(a id.Attempt) fate {
		if a.Task.Phase == id.Map && a.Task.Number == 0 && a.Try < len(fates) {
			return fates[a.Try]
		}
		return fate{after: others}
	}
}

var failed, lost = fate{state: event.Failed}, fate{state: event.Killed}

func TestRetriesAreToldOnce(t *testing.T) {
	tr := (&trial{maps: 2, reduces: 1, workers: twoSlots, fate: firstMap(0, failed, failed)}).run(t)
	tr.want(t, event.Succeeded, 4*time.Second, "")
	notices := eventsOf[event.Notice](tr)
	if len(notices) != 2 || !strings.Contains(notices[1].Text, "2 failed attempts") || !strings.Contains(notices[1].Text, "try 0") {
		t.Errorf("notices: %v", notices)
	}
	if c := tr.end.Counters; c[counter.LaunchedMaps] != 4 || c[counter.FailedMaps] != 2 {
		t.Errorf("counters: %v", c)
	}
}

func TestFinalFailureKillsTheRest(t *testing.T) {
	tr := (&trial{maps: 5, reduces: 1, workers: twoSlots, fate: firstMap(time.Hour, failed, failed, failed)}).run(t)
	tr.want(t, event.Failed, 3*time.Second, "task 0, try 2, last true")
	if killed := tr.end.Counters[counter.KilledMaps]; killed != 1 {
		t.Errorf("%d maps killed", killed)
	}
}

func TestHopelessFailureIsNotRetried(t *testing.T) {
	(&trial{maps: 1, workers: twoSlots, fate: firstMap(0, fate{state: event.Failed, hopeless: true})}).run(t).
		want(t, event.Failed, time.Second, "task 0, try 0, last false")
}

func TestLostAttemptsUseUpNone(t *testing.T) {
	(&trial{maps: 1, workers: twoSlots, fate: firstMap(0, lost, lost, lost, failed, failed)}).run(t).want(t, event.Succeeded, 6*time.Second, "")
}

func TestKill(t *testing.T) {
	const at = 1500 * time.Millisecond
	(&trial{maps: 9, reduces: 1, workers: twoSlots, killAfter: at}).run(t).want(t, event.Killed, at, "stopped")
}

func TestCommitIsSeenThrough(t *testing.T) {
	slow := func(ctx context.Context) error {
		time.Sleep(time.Minute)
		return ctx.Err()
	}
	(&trial{workers: twoSlots, killAfter: time.Second, commit: slow}).run(t).want(t, event.Succeeded, time.Minute, "")
	broken := func(context.Context) error { return errors.New("disk gone") }
	(&trial{workers: twoSlots, commit: broken}).run(t).want(t, event.Failed, 0, "publish the output: disk gone")
}

func TestJobWithNoSlotsIsNotPublished(t *testing.T) {
	(&trial{maps: 1}).run(t).want(t, event.Failed, 0, "no worker has a slot for the job's tasks")
}

func TestSpareSlotsTakeOnlyALastThinWave(t *testing.T) {
	for tasks, waves := range map[int]int{2: 1, 3: 1, 4: 2, 5: 2, 6: 3, 7: 3} {
		(&trial{maps: tasks, workers: [][2]int{{2, 1}}}).run(t).want(t, event.Succeeded, time.Duration(waves)*time.Second, "")
	}
}

func TestRandomJobsKeepTheRules(t *testing.T) {
	ends := map[event.State]int{}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		tr := &trial{maps: r.IntN(12), reduces: r.IntN(5), killAfter: time.Duration(r.IntN(20_000)) * time.Millisecond}
		for range 1 + r.IntN(3) {
			tr.workers = append(tr.workers, [2]int{1 + r.IntN(3), r.IntN(2)})
		}
		tr.fate = func(id.Attempt) fate {
			states := []event.State{event.Succeeded, event.Succeeded, event.Succeeded, event.Failed, event.Killed}
			return fate{state: states[r.IntN(len(states))], after: time.Duration(r.IntN(4)) * 300 * time.Millisecond, hopeless: r.IntN(20) == 0}
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { ends[tr.run(t).end.State]++ })
	}
	if len(ends) != 3 {
		t.Errorf("the jobs ended only as %v", ends)
	}
}
