package history

import (
	"fmt"
	"reflect"
	"runtime"
	"testing"

	"kozo/internal/event"
	"kozo/internal/home"
	"kozo/internal/id"
)

func (p *play) join(name, host string) {
	p.Print(event.WorkerJoined{Time: p.tick(), Name: name, Host: host, Slots: 2})
}

func (p *play) startOn(worker string, phase id.Phase, number, try int, marks event.AttemptStarted) id.Attempt {
	marks.Time, marks.Worker, marks.Attempt = p.tick(), worker, id.Attempt{Task: id.Task{Job: p.job, Phase: phase, Number: number}, Try: try}
	p.Print(marks)
	return marks.Attempt
}

func (p *play) succeed(attempt id.Attempt) id.Attempt {
	p.Print(event.AttemptEnded{Time: p.tick(), Attempt: attempt, State: event.Succeeded, Outcome: event.Outcome{Counters: typicalCounters()}})
	return attempt
}

func TestALostWorkersMapsAreKilledOnlyIfTheyRunAgain(t *testing.T) {
	p, plain := begin(t.TempDir(), testJob, "losses", 4, 1), event.AttemptStarted{}
	p.join("worker-1", "a")
	p.join("worker-2", "a")
	needed := p.succeed(p.startOn("worker-1", id.Map, 0, 0, event.AttemptStarted{Local: true}))
	spare := p.succeed(p.startOn("worker-1", id.Map, 1, 0, plain))
	p.succeed(p.startOn("worker-2", id.Map, 2, 0, plain))
	running := p.startOn("worker-1", id.Map, 3, 0, plain)
	racing := p.startOn("worker-2", id.Map, 3, 1, event.AttemptStarted{Speculative: true})
	p.Print(event.AttemptEnded{Time: p.tick(), Attempt: running, State: event.Killed, Reason: "its worker was lost"})
	p.Print(event.WorkerLost{Time: p.tick(), Name: "worker-1", Reason: "silence", Outputs: []id.Attempt{needed, spare}})
	p.succeed(racing)
	p.succeed(p.startOn("worker-2", id.Map, 0, 1, plain))
	p.succeed(p.startOn("worker-2", id.Map, 2, 1, plain))
	reduce := p.startOn("worker-2", id.Reduce, 0, 0, plain)
	outcome := event.Outcome{ShuffleDone: p.tick(), SortDone: p.tick()}
	p.Print(event.AttemptEnded{Time: p.tick(), Attempt: reduce, State: event.Succeeded, Outcome: outcome})
	job := p.finish(t, event.Ended{State: event.Succeeded})

	var got []string
	for a := range job.Attempts(Map) {
		got = append(got, fmt.Sprintf("%s %s again:%t went:%t spec:%t %s|%s", a.ID[len(a.ID)-3:], a.State, a.FirstFinish > 0, a.WentWithWorker, a.Speculative, a.Locality, a.Error))
	}
	want := []string{
		"0_0 KILLED again:true went:true spec:false NODE_LOCAL|its output was lost with worker-1: silence",
		"0_1 SUCCEEDED again:false went:false spec:false |",
		"1_0 SUCCEEDED again:false went:false spec:false |",
		"2_0 KILLED again:true went:false spec:false |its output could not be fetched from worker-2",
		"2_1 SUCCEEDED again:false went:false spec:false |",
		"3_0 KILLED again:false went:true spec:false |its worker was lost",
		"3_1 SUCCEEDED again:false went:false spec:true |",
	}
	if !reflect.DeepEqual(got, want) || job.Run.MapsDone != 4 || job.Done(Map) != 4 {
		t.Errorf("%d maps done, and\n got %q\nwant %q", job.Run.MapsDone, got, want)
	}
	if a := job.Tasks[4].Attempts[0]; a.ShuffleDone != millis(outcome.ShuffleDone) || a.SortDone != millis(outcome.SortDone) {
		t.Errorf("the reduce is %+v", a)
	}
}

func TestNewsOfWorkersIsReadAtOnce(t *testing.T) {
	t.Setenv("KOZO_HOME", t.TempDir())
	entry, err := home.NewJob()
	if err != nil {
		t.Fatal(err)
	}
	defer entry.Close()
	p := &play{NewRecorder(entry.Dir), entry.ID, entry.Registered()}
	defer p.Close()
	p.Print(event.Submitted{Time: p.tick(), Job: entry.ID})
	for _, step := range []struct {
		event.Event
		want string
	}{
		{event.Launched{Time: p.tick(), Engine: "slurm", Workers: 2}, "[] 0 seats: slurm to start workers"},
		{event.Waiting{Time: p.tick(), Reason: "Resources"}, "[] 0 seats: Resources"},
		{event.WorkerJoined{Time: p.tick(), Name: "worker-1"}, "[live] 1 seats: Resources"},
		{event.WorkerJoined{Time: p.tick(), Name: "worker-2"}, "[live live] 2 seats: "},
		{event.WorkerAvoided{Time: p.tick(), Name: "worker-1"}, "[avoided live] 2 seats: "},
		{event.WorkerLost{Time: p.tick(), Name: "worker-2"}, "[avoided lost] 2 seats: slurm to start workers"},
		{event.WorkerJoined{Time: p.tick(), Name: "worker-3"}, "[avoided lost live] 2 seats: "},
		{event.AttemptStarted{Time: p.tick(), Worker: "worker-1"}, "[avoided lost live] 2 seats: "},
		{event.WorkerLost{Time: p.tick(), Name: "worker-3"}, "[live lost lost] 2 seats: slurm to start workers"},
	} {
		p.Print(step.Event)
		run := Load(entry.Entry).Run
		var states []WorkerState
		for _, worker := range run.Workers {
			state, _ := worker.State(run.State)
			states = append(states, state)
		}
		if got := fmt.Sprintf("%v %d seats: %s", states, len(run.Seats()), run.Waiting()); got != step.want {
			t.Errorf("after %+v: %s, want %s", step.Event, got, step.want)
		}
	}
}

// BenchmarkRecordLargeCluster has 1,000 workers of four slots, 100,000 maps and 2,000 reduces. One worker in a hundred
// is lost, and one map in fifty is raced.
func BenchmarkRecordLargeCluster(b *testing.B) {
	const workers, running, mapCount, reduces = 1000, 4000, 100_000, 2000
	name, dir, outcome := func(n int) string { return fmt.Sprint("worker-", 1+n%workers) }, b.TempDir(), event.Outcome{Counters: typicalCounters()}
	for b.Loop() {
		p := begin(dir, testJob, "large", mapCount, reduces)
		p.Print(event.Launched{Time: p.tick(), Engine: "yarn", Workers: workers})
		for n := range workers {
			p.join(name(n), fmt.Sprint("node", n/2))
		}
		var queue []id.Attempt
		run := func(phase id.Phase, number, try int) {
			if queue = append(queue, p.startOn(name(number+try), phase, number, try, event.AttemptStarted{Input: "hdfs://nn/logs/a:0+134217728"})); len(queue) > running {
				p.Print(event.AttemptEnded{Time: p.tick(), Attempt: queue[0], State: event.Succeeded, Outcome: outcome})
				queue = queue[1:]
			}
			if number%1000 == 0 {
				p.Print(event.Progress{Time: p.tick()})
			}
		}
		for n := range mapCount {
			if run(id.Map, n, 0); n%50 == 1 {
				p.Print(event.AttemptEnded{Time: p.tick(), Attempt: p.startOn(name(n+1), id.Map, n, 1, event.AttemptStarted{Speculative: true}), State: event.Killed})
			}
			if n%10 == 0 {
				p.Print(event.HostLoad{Time: p.tick(), Worker: name(n / 10), Busy: 0.9})
			}
		}
		for n := 0; n < mapCount-running; n += 100 {
			if n < workers {
				p.Print(event.WorkerLost{Time: p.tick(), Name: name(n), Reason: "it was silent for 30s"})
			}
			run(id.Map, n, 1)
		}
		for n := range reduces {
			run(id.Reduce, n, 0)
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-live")
		for _, attempt := range queue {
			p.succeed(attempt)
		}
		p.Print(event.Ended{Time: p.tick(), State: event.Succeeded})
		if err := p.Close(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*(mapCount+reduces))/b.Elapsed().Seconds(), "tasks/s")
}
