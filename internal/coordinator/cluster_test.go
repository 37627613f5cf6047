package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"kozo/internal/conf"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/task"
)

// A machine is a simulated remote worker. A task takes it 10 s, times its slowness.
type machine struct {
	joins, dies time.Duration
	slowness    float64
	// Its scripts all fail if it is broken. No map output gets in or out if it is cut off.
	broken, cutOff bool

	name    string
	sim     *simulation
	gone    bool
	outputs []id.Attempt
	kills   map[int]context.CancelFunc
	fetches []int
}

// A simulation is a cluster job in fake time. Its machines have two slots each.
type simulation struct {
	trial
	machines    []*machine
	hosts       [][]string
	noSpeculate bool

	t           *testing.T
	coordinator *Coordinator
	mu          sync.Mutex
	kept        map[id.Task]int
}

func (m *machine) Capacity() (int, int, int64)  { return 2, 0, 1 << 30 }
func (m *machine) Kill(slot int)                { m.kills[slot]() }
func (m *machine) Running() []task.Status       { return nil }
func (m *machine) Load() (event.HostLoad, bool) { return event.HostLoad{}, false }
func (m *machine) Prefetch(partition int)       { m.fetches = append(m.fetches, partition) }
func (m *machine) Forget(int)                   {}

func (m *machine) Dismiss(string) {
	m.sim.mu.Lock()
	defer m.sim.mu.Unlock()
	m.gone = true
}

func (m *machine) Start(a task.Assignment) {
	ctx, kill := context.WithCancel(context.Background())
	m.kills[a.Slot] = kill
	report := task.Report{Attempt: a.Attempt, State: event.Succeeded, Unfetched: m.fetch(a)}
	report.Counters = counter.Set{counter.SpilledRecords: 1}
	took := time.Duration(cmp.Or(m.slowness, 1) * float64(10*time.Second))
	switch {
	case m.broken:
		report.State, report.Failure, report.Unfetched, took = event.Failed, &event.Failure{Summary: "broken"}, nil, time.Second
	case report.Unfetched != nil:
		report.State = event.Killed
	default:
		report.Receipt = []byte("files")
	}
	go func() {
		select {
		case <-time.After(took):
		case <-ctx.Done():
			if a.Attempt.Task.Number%2 == 0 { // the others finish just as the order comes
				report.State, report.Receipt = event.Killed, nil
			}
		}
		m.sim.mu.Lock()
		defer m.sim.mu.Unlock()
		if report.State == event.Succeeded && a.Attempt.Task.Phase == id.Map {
			m.outputs = append(m.outputs, a.Attempt)
		}
		m.sim.coordinator.Report(report) // even if it is gone, as one that comes back might
	}()
}

// fetch checks that a reduce's manifest leads to each map's output exactly once.
func (m *machine) fetch(a task.Assignment) (unfetched *task.Unfetched) {
	sim := m.sim
	sim.mu.Lock()
	defer sim.mu.Unlock()
	if m.gone {
		sim.t.Errorf("%s starts on %s, which is gone", a.Attempt, m.name)
	}
	if a.Attempt.Task.Phase == id.Map {
		return nil
	}
	var found []int
	for _, source := range a.Manifest.Sources {
		holder := sim.machines[slices.IndexFunc(sim.machines, func(m *machine) bool { return m.name == source.Worker })]
		before := len(found)
		for _, output := range holder.outputs {
			if !holder.gone && output.Try == a.Manifest.Tries[output.Task.Number] {
				found = append(found, output.Task.Number)
			}
		}
		if len(found)-before != source.Maps {
			sim.t.Errorf("%s holds %d outputs that count, not %d", holder.name, len(found)-before, source.Maps)
		}
		if holder != m && (holder.cutOff || m.cutOff) {
			unfetched = &task.Unfetched{Workers: []string{holder.name}, Isolated: m.cutOff, Reason: "no route"}
		}
	}
	if slices.Sort(found); len(found) != sim.maps || len(slices.Compact(found)) != sim.maps {
		sim.t.Errorf("%s would read the maps %v", a.Attempt, found)
	}
	return unfetched
}

type simulatedDraft struct {
	store.Draft
	sim     *simulation
	attempt id.Attempt
}

func (d simulatedDraft) Discard(context.Context) error { return nil }

func (d simulatedDraft) Keep(context.Context) error {
	time.Sleep(time.Millisecond)
	d.sim.mu.Lock()
	defer d.sim.mu.Unlock()
	d.sim.kept[d.attempt.Task]++
	return nil
}

func (sim *simulation) plan() Plan {
	return Plan{
		ID: "job_1_0001", Workers: len(sim.machines), Hosts: sim.hosts,
		Job: &job.Job{
			Conf: conf.New(), Reduces: sim.reduces, MapAttempts: 4, ReduceAttempts: 4, WorkerFailures: 3,
			SpeculateMaps: !sim.noSpeculate, SpeculateReduces: !sim.noSpeculate,
		},
		Splits: slices.Repeat([]split.Split{{Pieces: []split.Piece{{URI: "file:/in", Length: 1}}}}, sim.maps),
		Received: func(name string, _ []byte) store.Draft {
			attempt, _ := id.ParseAttempt(name)
			return simulatedDraft{sim: sim, attempt: attempt}
		},
		Commit: func(context.Context, event.Ended) error {
			for task, times := range sim.kept {
				if times != 1 {
					sim.t.Errorf("the files of %s were kept %d times", task, times)
				}
			}
			if len(sim.kept) != sim.maps+sim.reduces {
				sim.t.Errorf("committed with the files of %d tasks", len(sim.kept))
			}
			return nil
		},
	}
}

func (sim *simulation) run(t *testing.T) *simulation {
	synctest.Test(t, func(t *testing.T) {
		sim.t, sim.kept = t, map[id.Task]int{}
		c := New(sim.plan(), sim)
		sim.coordinator = c
		var last time.Duration
		for i, m := range sim.machines {
			m.name, m.sim, m.kills, last = fmt.Sprint("w", i), sim, map[int]context.CancelFunc{}, max(last, m.joins)
			join := func() { c.Join(Identity{Name: m.name, Host: m.name, Aliases: []string{m.name}}, m) }
			if m.joins == 0 {
				join()
			} else {
				time.AfterFunc(m.joins, join)
			}
			if m.dies > 0 {
				time.AfterFunc(m.joins+m.dies, func() { c.Lose(m.name, "it died") })
			}
		}
		time.AfterFunc(last+time.Second, func() { c.Exhausted(errors.New("no more workers")) })
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Hour, errors.New("hung"))
		defer cancel()
		began := time.Now()
		sim.end = c.Run(ctx)
		sim.took = time.Since(began).Round(time.Second)
		time.Sleep(time.Hour) // for the attempts that were written off
	})
	if started, ended := len(eventsOf[event.AttemptStarted](&sim.trial)), len(eventsOf[event.AttemptEnded](&sim.trial)); started != ended {
		t.Errorf("%d attempts started and %d ended", started, ended)
	}
	if counted := sim.end.Counters[counter.SpilledRecords]; sim.end.State == event.Succeeded && counted != int64(sim.maps+sim.reduces) {
		t.Errorf("the counters are those of %d tasks", counted)
	}
	return sim
}

func simulate(maps, reduces int, machines ...*machine) *simulation {
	return &simulation{trial: trial{maps: maps, reduces: reduces}, machines: machines}
}

func TestWorkStartsWithTheFirstWorker(t *testing.T) {
	simulate(2, 1, &machine{joins: 5 * time.Second}, &machine{joins: time.Minute}).run(t).want(t, event.Succeeded, 25*time.Second, "")
}

func TestLostMapsRunAgain(t *testing.T) {
	sim := simulate(8, 1, &machine{}, &machine{dies: 15 * time.Second}).run(t)
	sim.want(t, event.Succeeded, 50*time.Second, "")
	if lost := eventsOf[event.WorkerLost](&sim.trial); len(lost) != 1 || len(lost[0].Outputs) != 2 || sim.end.Counters[counter.FailedMaps] != 0 {
		t.Errorf("lost %v, with counters %v", lost, sim.end.Counters)
	}
	if killed := sim.end.Counters[counter.KilledMaps]; killed != 4 {
		t.Errorf("%d maps count as killed, of two that were running and two that had succeeded", killed)
	}
}

func TestOutputThatNoReduceNeedsIsNotMadeAgain(t *testing.T) {
	sim := simulate(4, 1, &machine{}, &machine{dies: 15 * time.Second}).run(t)
	if sim.want(t, event.Succeeded, 20*time.Second, ""); sim.end.Counters[counter.LaunchedMaps] != 4 || sim.end.Counters[counter.KilledMaps] != 0 {
		t.Errorf("counters: %v", sim.end.Counters)
	}
}

func TestJobFailsWhenNoWorkerIsLeft(t *testing.T) {
	simulate(4, 1, &machine{dies: 15 * time.Second}).run(t).want(t, event.Failed, 15*time.Second, "no more workers")
}

func TestTaskThatTakesDownItsWorkersFailsTheJob(t *testing.T) {
	sim := simulate(1, 0)
	for i := range 20 {
		sim.machines = append(sim.machines, &machine{joins: time.Duration(i) * time.Minute, dies: time.Second})
	}
	sim.run(t).want(t, event.Failed, 7*time.Minute+time.Second, "8 workers were lost while they ran map 0; the last: it died")
}

func TestBrokenFirstWorkerLeavesAnAttemptForTheNext(t *testing.T) {
	if end := simulate(1, 0, &machine{broken: true}, &machine{joins: 8 * time.Second}).run(t).end; end.State != event.Succeeded {
		t.Errorf("%s: %v", end.State, end.Failure)
	}
}

func TestMapsRunNearTheirInput(t *testing.T) {
	sim := simulate(12, 0, &machine{}, &machine{}, &machine{})
	for number := range sim.maps {
		sim.hosts = append(sim.hosts, []string{fmt.Sprint("W", number/4), "elsewhere"})
	}
	if sim.run(t).want(t, event.Succeeded, 20*time.Second, ""); sim.end.Counters[counter.DataLocalMaps] != 12 {
		t.Errorf("counters: %v", sim.end.Counters)
	}
}

func TestReducesRunWhereTheirInputWasFetched(t *testing.T) {
	sim := simulate(6, 4, &machine{}, &machine{}, &machine{}).run(t)
	for _, e := range eventsOf[event.AttemptStarted](&sim.trial) {
		m := sim.machines[e.Worker[1]-'0']
		if len(m.fetches) == 0 || e.Attempt.Task.Phase == id.Reduce && !slices.Contains(m.fetches, e.Attempt.Task.Number) {
			t.Errorf("%s ran on %s, which had fetched %v", e.Attempt, m.name, m.fetches)
		}
	}
}

func TestFailingWorkerIsAvoided(t *testing.T) {
	sim := simulate(20, 2, &machine{broken: true}, &machine{}).run(t)
	avoided := eventsOf[event.WorkerAvoided](&sim.trial)
	if sim.end.State != event.Succeeded || len(avoided) != 1 || avoided[0].Name != "w0" || sim.end.Counters[counter.FailedMaps] > 4 {
		t.Errorf("%s, avoiding %v, with counters %v", sim.end.State, avoided, sim.end.Counters)
	}
	if sim = simulate(20, 2, &machine{broken: true}, &machine{broken: true}).run(t); sim.end.State != event.Failed || sim.end.Failure.Summary != "broken" {
		t.Errorf("with every worker broken: %v", sim.end)
	}
}

func TestWorkerThatIsCutOffIsGivenUp(t *testing.T) {
	sim := simulate(6, 3, &machine{}, &machine{cutOff: true}, &machine{}).run(t)
	if lost := eventsOf[event.WorkerLost](&sim.trial); sim.end.State != event.Succeeded || len(lost) != 1 || lost[0].Name != "w1" {
		t.Errorf("%s after losing %v", sim.end.State, lost)
	}
}

func TestFirewallBetweenAllWorkersIsNamed(t *testing.T) {
	sim := simulate(20, 10)
	for range 10 {
		sim.machines = append(sim.machines, &machine{cutOff: true})
	}
	if end := sim.run(t).end; end.State != event.Failed || !strings.Contains(end.Failure.Fix, "kozo.worker.ports") {
		t.Errorf("%s: %v", end.State, end.Failure)
	}
}

func TestSlowWorkerCostsLittle(t *testing.T) {
	for _, size := range [][2]int{{8, 8}, {14, 1}, {24, 6}, {50, 16}} {
		healthy := simulate(size[0], size[1], &machine{}, &machine{}, &machine{}).run(t)
		slowed := simulate(size[0], size[1], &machine{slowness: 5}, &machine{}, &machine{}, &machine{}).run(t)
		if slowed.end.State != event.Succeeded || slowed.took > healthy.took*13/10 {
			t.Errorf("%v: %s in %v, and %v without the slow worker", size, slowed.end.State, slowed.took, healthy.took)
		}
		if killed := healthy.end.Counters[counter.KilledMaps] + healthy.end.Counters[counter.KilledReduces]; killed > 0 {
			t.Errorf("%v: %d attempts of a healthy job were doubled", size, killed)
		}
	}
	off := simulate(4, 0, &machine{slowness: 5}, &machine{})
	off.noSpeculate = true
	off.run(t).want(t, event.Succeeded, 50*time.Second, "")
}

func TestRandomClustersKeepTheRules(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		sim := simulate(r.IntN(20), r.IntN(6), &machine{joins: time.Duration(r.IntN(3)) * 20 * time.Second})
		for i := range r.IntN(5) {
			sim.machines = append(sim.machines, &machine{
				joins: time.Duration(r.IntN(3)*r.IntN(20)) * time.Second, dies: time.Duration(r.IntN(2)*r.IntN(60)) * time.Second,
				slowness: 0.5 + r.ExpFloat64()*2, cutOff: i == 0 && r.IntN(2) == 0, broken: i == 1 && r.IntN(2) == 0,
			})
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			// Only a broken worker that is alone for a while can fail the job.
			if end := sim.run(t).end; end.State != event.Succeeded && (end.Failure.Summary != "broken" || sim.machines[0].joins == 0) {
				t.Errorf("%s: %v", end.State, end.Failure)
			}
		})
	}
}
