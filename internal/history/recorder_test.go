package history

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/home"
	"kozo/internal/id"
)

const testJob id.Job = "job_1800000000000_0007"

// play prints events as a coordinator would, on a clock that gains a millisecond at each reading.
type play struct {
	*Recorder
	job id.Job
	now time.Time
}

func begin(dir string, job id.Job, name string, mapCount, reduces int) *play {
	p := &play{NewRecorder(dir), job, time.UnixMilli(1800000000000)}
	p.Print(event.Submitted{Time: p.tick(), Job: job, Name: name, User: "ann", Output: "file:/out",
		Properties: map[string]string{"separator": "\x01\r\n", "a<b": "</value>&amp; 象"}})
	p.Print(event.Planned{Time: p.tick(), Maps: mapCount, Reduces: reduces, Files: 2, InputBytes: 99})
	p.Print(event.WorkerJoined{Time: p.tick(), Name: "local", Host: "Node1", Slots: 2, Memory: 1 << 30})
	return p
}

func (p *play) tick() time.Time {
	p.now = p.now.Add(time.Millisecond)
	return p.now
}

func (p *play) start(phase id.Phase, number, try int) id.Attempt {
	attempt := id.Attempt{Task: id.Task{Job: p.job, Phase: phase, Number: number}, Try: try}
	p.Print(event.AttemptStarted{Time: p.tick(), Attempt: attempt, Worker: "local", Slot: number % 2, Input: "file:/in:0+99"})
	return attempt
}

func (p *play) finish(t testing.TB, end event.Ended) *Job {
	t.Helper()
	end.Time = p.tick()
	p.Print(end)
	if err := p.Close(); err != nil {
		t.Fatal(err)
	}
	job := readOne(t, p.path(jhistSuffix))
	if len(job.Stops) > 0 {
		t.Fatal(job.Stops)
	}
	return job
}

func (p *play) path(suffix string) string { return filepath.Join(p.dir, string(p.job)+suffix) }

func randomCounters(random *rand.Rand) counter.Set {
	set := counter.Set{counter.SpilledRecords: random.Int64N(1000)}
	for range []int{0, 0, 2, 300}[random.IntN(4)] {
		key := counter.Key{Group: fmt.Sprint("group ", random.IntN(60)), Name: fmt.Sprint("象", random.IntN(4))}
		set[key] = []int64{0, -1, math.MinInt64, math.MaxInt64, random.Int64()}[random.IntN(5)]
	}
	return set
}

func TestRandomJobsReadBackAsTheyHappened(t *testing.T) {
	states := []event.State{event.Succeeded, event.Failed, event.Killed}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := begin(t.TempDir(), testJob, "a \"job\"\n", 6, 3)
		ends := map[string]event.AttemptEnded{}
		for number := range 9 {
			for try, done := 0, false; !done; try++ {
				e := event.AttemptEnded{Attempt: p.start([]id.Phase{id.Map, id.Reduce}[number/6], number%6, try), State: states[random.IntN(3)]}
				e.Outcome = event.Outcome{
					ScriptDone: p.tick(), SortDone: p.now, Counters: randomCounters(random), Status: fmt.Sprint("step ", try),
					ScriptCPU: time.Duration(random.Int64()), ScriptPeakMemory: 5, InputStall: 7, StderrTail: "a\x1b\nb",
					DistinctKeys: 9, HeavyKeys: []event.KeyCount{{Key: "the", Records: 80}},
				}
				if random.IntN(3) == 0 {
					p.Print(event.Progress{Time: p.tick(), Map: math.NaN(), Status: strings.Repeat("\x00", 1000)})
				}
				if e.State == event.Failed {
					e.Failure, e.Final = &event.Failure{Summary: "it broke", Stderr: "x\ny"}, try >= 2
				}
				e.Time, done = p.tick(), e.State == event.Succeeded || e.Final
				ends[e.Attempt.String()] = e
				p.Print(e)
			}
		}
		end := event.Ended{State: states[seed%3], MapCounters: randomCounters(random), ReduceCounters: randomCounters(random), Counters: counter.Set{}}
		end.Counters.Add(end.MapCounters)
		end.Counters.Add(end.ReduceCounters)
		if end.State != event.Succeeded {
			end.Failure = &event.Failure{Summary: "it ended", Fix: "try again"}
		}
		job := p.finish(t, end)

		got := []any{job.ID, job.Name, job.State, job.Finish, job.Maps, job.Reduces, job.Failure(), job.Settings, job.Run.Plan, job.Run.Workers,
			job.Counters.Set(), job.MapCounters.Set(), job.ReduceCounters.Set(), job.Run.MapsDone}
		want := []any{testJob, "a \"job\"\n", State(end.State), millis(p.now), 6, 3, end.Failure,
			map[string]string{"separator": "\x01\r\n", "a<b": "</value>&amp; 象"}, Plan{2, 99}, []Worker{{Name: "local", Host: "Node1", Slots: 2, Memory: 1 << 30, Joined: 1800000000003}},
			end.Counters, end.MapCounters, end.ReduceCounters, job.Done(Map)}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
		for a := range job.Attempts(Map, Reduce) {
			e := ends[a.ID]
			delete(ends, a.ID)
			got := []any{a.State, a.Finish, a.Host, a.Error, a.Counters.Set(), *a.Facts}
			want := []any{State(e.State), millis(e.Time), "node1", failureText(e.Failure), e.Counters,
				AttemptFacts{"local", e.Attempt.Task.Number % 2, "file:/in:0+99", e.ScriptCPU, 5, 7, 9, e.HeavyKeys, "a\x1b\nb", e.Failure}}
			if a.State == Succeeded {
				got = append(got, a.Status, a.Task.State, max(a.MapDone, a.SortDone), a.Task.Counters.Set())
				want = append(want, e.Status, Succeeded, millis(e.SortDone), e.Counters)
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, %s:\n got %v\nwant %v", seed, a.ID, got, want)
			}
		}
		if len(ends) > 0 {
			t.Fatalf("seed %d: %d attempts are missing", seed, len(ends))
		}
	}
}

func TestRunningJobAndItsDeath(t *testing.T) {
	t.Setenv("KOZO_HOME", t.TempDir())
	entry, err := home.NewJob()
	if err != nil {
		t.Fatal(err)
	}
	if got := []State{Summarize(entry.Entry).State, Load(entry.Entry).State}; got[0] != Running || got[1] != Running {
		t.Errorf("before any event: %v", got)
	}
	p := begin(entry.Dir, entry.ID, "live", 2, 0)
	defer p.Close()
	p.Print(event.AttemptEnded{Time: p.tick(), Attempt: p.start(id.Map, 0, 0), State: event.Succeeded,
		Outcome: event.Outcome{Counters: counter.Set{counter.MapInputRecords: 4}}})
	p.start(id.Map, 1, 0)
	p.Print(event.Progress{Time: p.tick(), Map: 0.75, Status: "busy"})
	check := func(want State, active int) {
		t.Helper()
		job, summary := Load(entry.Entry), Summarize(entry.Entry)
		open := job.Tasks[1].Attempts[0]
		records, _ := job.Totals().Get(counter.MapInputRecords)
		if summary != job.Summary() || summary.State != want || summary.Map != 0.75 || summary.Status != "busy" || summary.Active != active ||
			job.StateOf(open) != want || open.Facts.Slot != 1 || records != 4 || (job.Failure() != nil) != (want == Died) {
			t.Errorf("want %s; got %+v and %+v, with %d records", want, summary, job.Summary(), records)
		}
	}
	check(Running, 1)
	if err := entry.Close(); err != nil {
		t.Fatal(err)
	}
	check(Died, 0)
}

func TestTheEndClosesOpenAttemptsAndTasks(t *testing.T) {
	p := begin(t.TempDir(), testJob, "cut off", 2, 1)
	p.start(id.Map, 0, 0)
	job := p.finish(t, event.Ended{State: event.Killed})
	if job.Tally(Map) != (Tally{Killed: 1}) || job.Tasks[0].State != Killed || job.Run.Active != 0 {
		t.Errorf("%+v, %+v", job.Tally(Map), job.Tasks[0])
	}
}

func TestFinishedCopyIsTheFinalFileAndRecordsNothing(t *testing.T) {
	for _, outcome := range []event.State{event.Succeeded, event.Failed} {
		p := begin(t.TempDir(), testJob, "two words/"+strings.Repeat("象", 60), 1, 0)
		p.Print(event.AttemptEnded{Time: p.tick(), Attempt: p.start(id.Map, 0, 0), State: event.Succeeded})
		var copied bytes.Buffer
		if err := p.WriteFinished(&copied, event.Ended{Time: p.now.Add(time.Millisecond), State: event.Succeeded}); err != nil {
			t.Fatal(err)
		}
		job := p.finish(t, event.Ended{State: outcome})
		if same := bytes.Equal(copied.Bytes(), readFile(t, job.Path)); job.State != State(outcome) || same != (outcome == event.Succeeded) {
			t.Errorf("%s is recorded as %s; the copy is the same: %v", outcome, job.State, same)
		}
		if name := p.OutputName(); !strings.HasPrefix(name, "localhost_1800000000001_"+string(testJob)+"_ann_two+words%2F%E8") || len(name) > 255 {
			t.Errorf("the name is %s", name)
		}
	}
}

func TestWhatScriptsAddIsBounded(t *testing.T) {
	p := begin(t.TempDir(), testJob, "noisy", 2500, 0)
	noise := strings.Repeat("x", 10_000)
	for number := range 2500 {
		p.Print(event.Notice{Time: p.tick(), Text: "again"})
		p.Print(event.AttemptEnded{Time: p.tick(), Attempt: p.start(id.Map, number, 0), State: event.Succeeded,
			Outcome: event.Outcome{StderrTail: noise, Status: noise}})
	}
	p.Print(event.AttemptEnded{Time: p.tick(), Attempt: p.start(id.Reduce, 0, 0), State: event.Failed,
		Failure: &event.Failure{Summary: "late", Cause: "why"}, Outcome: event.Outcome{StderrTail: noise + "the end"}})
	p.Print(event.Progress{Time: p.tick()})
	size := len(readFile(t, p.path(sideSuffix)))
	for range 1000 {
		p.Print(event.Progress{Time: p.tick(), Status: noise})
	}
	if later := len(readFile(t, p.path(sideSuffix))); later != size || size > maxDetailBytes+1<<20 {
		t.Errorf("the side file has %d bytes, and %d after more progress", size, later)
	}
	job := p.finish(t, event.Ended{State: event.Failed})
	failed := job.Tasks[2500].Attempts[0].Facts
	if len(job.Run.Notices) != maxNotices || job.Run.NoticesDropped != 1500 || failed.Failure.Cause != "why" || !strings.HasSuffix(failed.StderrTail, "the end") {
		t.Errorf("%d notices, %d dropped, and the failure %+v", len(job.Run.Notices), job.Run.NoticesDropped, failed.Failure)
	}
}

func TestTheLatestHostLoadIsKeptInFewLines(t *testing.T) {
	p := begin(t.TempDir(), testJob, "long", 0, 0)
	for i := range int64(1000) {
		p.Print(event.HostLoad{Time: p.tick(), Worker: "local", Busy: 0.5, IOWait: 0.25, SwappedBytes: i})
	}
	want := HostLoad{"local", millis(p.now), 0.5, 0.25, 999}
	got := p.finish(t, event.Ended{State: event.Succeeded}).Run.Loads["local"]
	if lines := bytes.Count(readFile(t, p.path(sideSuffix)), []byte(`{"load"`)); got != want || lines != 11 {
		t.Errorf("%+v in %d lines, want %+v in 11", got, lines, want)
	}
}

func TestWriteErrorsWaitForClose(t *testing.T) {
	p := begin(filepath.Join(t.TempDir(), "missing"), testJob, "homeless", 1, 0)
	p.Print(event.AttemptEnded{Time: p.tick(), Attempt: p.start(id.Map, 0, 0), State: event.Succeeded})
	p.Print(event.Ended{Time: p.tick(), State: event.Succeeded})
	if err := p.Close(); err == nil || !strings.Contains(err.Error(), "no such file") {
		t.Errorf("got %v", err)
	}
}

func TestOneFileOutlivesTheOther(t *testing.T) {
	for _, lost := range []string{jhistSuffix, sideSuffix} {
		t.Setenv("KOZO_HOME", t.TempDir())
		entry, err := home.NewJob()
		if err != nil {
			t.Fatal(err)
		}
		p := begin(entry.Dir, entry.ID, "half", 0, 0)
		p.finish(t, event.Ended{State: event.Succeeded})
		if err := entry.Close(); err != nil || os.Truncate(p.path(lost), 20) != nil {
			t.Fatal(err)
		}
		if job, summary := Load(entry.Entry), Summarize(entry.Entry); job.State != Succeeded || summary.State != Succeeded ||
			job.Name != "half" || summary.Name != "half" || len(job.Stops) != 1 {
			t.Errorf("without %s: %+v and %+v", lost, job, summary)
		}
	}
}

func TestSideFileOfALaterKozo(t *testing.T) {
	p := begin(t.TempDir(), testJob, "future", 0, 0)
	p.finish(t, event.Ended{State: event.Succeeded})
	side := string(readFile(t, p.path(sideSuffix)))
	rewrite := func(text string) *Job {
		if err := os.WriteFile(p.path(sideSuffix), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return readOne(t, p.path(jhistSuffix))
	}
	if job := rewrite(side + `{"keys":[1]}` + "\n" + `{"worker":{"name":"b","swap":1}}` + "\n"); len(job.Stops) > 0 || len(job.Run.Workers) != 2 {
		t.Errorf("new keys: %v, %v", job.Stops, job.Run.Workers)
	}
	if job := rewrite(strings.Replace(side, `"version":1`, `"version":2`, 1)); job.Run != nil || !strings.Contains(fmt.Sprint(job.Stops), "version 2") {
		t.Errorf("a new version: %v", job.Stops)
	}
}

func typicalCounters() counter.Set {
	return counter.Set{
		counter.MapInputRecords: 1000, counter.MapOutputRecords: 9000, counter.MapOutputBytes: 80000, counter.MaterializedBytes: 98000,
		counter.CombineInputRecords: 0, counter.CombineOutputRecords: 0, counter.SpilledRecords: 9000, counter.CPUMillis: 3,
		counter.BytesRead: 70000, {Group: "mine", Name: "skipped"}: 2,
	}
}

func recordTasks(b *testing.B, dir string, job id.Job, tasks int) *play {
	p, outcome := begin(dir, job, "benchmark", tasks, 0), event.Outcome{Counters: typicalCounters(), ScriptCPU: 3e6, ScriptPeakMemory: 2e6}
	for number := range tasks {
		p.Print(event.AttemptEnded{Time: p.tick(), Attempt: p.start(id.Map, number, 0), State: event.Succeeded, Outcome: outcome})
	}
	p.Print(event.Ended{Time: p.tick(), State: event.Succeeded, Counters: outcome.Counters, MapCounters: maps.Clone(outcome.Counters)})
	if err := p.Close(); err != nil {
		b.Fatal(err)
	}
	return p
}

// BenchmarkTinyJob is all that the registry and the history cost a job of two tasks, once the directory is full.
func BenchmarkTinyJob(b *testing.B) {
	b.Setenv("KOZO_HOME", b.TempDir())
	run := func() {
		entry, err := home.NewJob()
		if err != nil {
			b.Fatal(err)
		}
		recordTasks(b, entry.Dir, entry.ID, 2)
		if err := entry.Close(); err != nil {
			b.Fatal(err)
		}
	}
	for range 500 {
		run()
	}
	for b.Loop() {
		run()
	}
}

func BenchmarkRecord100kAttempts(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		recordTasks(b, dir, testJob, 100_000)
	}
}

func BenchmarkRead100kAttemptsOfKozo(b *testing.B) {
	path := recordTasks(b, b.TempDir(), testJob, 100_000).path(jhistSuffix)
	for b.Loop() {
		if job := readOne(b, path); job.Done(Map) != 100_000 || job.Tasks[99_999].Attempts[0].Facts == nil {
			b.Fatal(job.Stops)
		}
	}
}
