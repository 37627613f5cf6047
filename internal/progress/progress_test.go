package progress

import (
	"strings"
	"testing"
	"time"

	"kozo/internal/event"
	"kozo/internal/id"
)

func TestAClusterRunOnATerminal(t *testing.T) {
	at := func(seconds int) time.Time { return time.Unix(1_800_000_000+int64(seconds), 0) }
	var out strings.Builder
	p := &Printer{out: &out, width: func() int { return 16 }}
	plain := strings.NewReplacer("\r", "", "\x1b[?7l", "", "\x1b[?7h", "", "\x1b[K", "")
	for _, step := range []struct {
		event.Event
		want string
	}{
		{event.Submitted{Time: at(0)}, ""},
		{event.Planned{Maps: 4, Reduces: 1}, ""},
		{event.Launched{Time: at(0), Engine: "slurm", Workers: 3}, "asked slurm for 3 workers\n"},
		{event.Waiting{Reason: "Priority\x1b"}, "waiting for workers: Priority\\x1b\n"},
		{event.Progress{Time: at(90)}, "waiting  0/3 workers  1m30s"},
		{event.WorkerJoined{Time: at(100), Name: "worker-1", Host: "a"}, "worker-1 joined on a; the job has 1 of 3 workers\n"},
		{event.AttemptStarted{Time: at(100)}, ""},
		{event.WorkerJoined{Time: at(101), Name: "worker-2", Host: "a"}, ""},
		{event.WorkerJoined{Time: at(101), Name: "worker-3", Host: "b"}, "worker-3 joined on b; the job has 3 of 3 workers\n"},
		{event.Progress{Time: at(110), Map: 0.5, MapsDone: 2, InputBytes: 1000}, "map  [==  ]   50%  2/4  100 B/s  10s left  3/3 workers"},
		{event.Progress{Time: at(120), Map: 1, MapsDone: 4}, "reduce  [    ]    0%  0/1  0 B/s  3/3 workers"},
		{event.WorkerLost{Name: "worker-3", Reason: "silence", Outputs: make([]id.Attempt, 2)}, "warning: worker-3 on b was lost, with the output of 2 maps: silence\n"},
		{event.Progress{Time: at(130), Map: 0.5, MapsDone: 2}, "map  [==  ]   50%  2/4  0 B/s  30s left  2/3 workers"},
		{event.WorkerAvoided{Name: "worker-2", Reason: "3 failed"}, "warning: worker-2 on a gets no more tasks: 3 failed\n"},
	} {
		out.Reset()
		if p.Print(step.Event); plain.Replace(out.String()) != step.want {
			t.Errorf("%+v prints %q, want %q", step.Event, plain.Replace(out.String()), step.want)
		}
	}
}

func TestALocalRunSaysNothingOfWorkers(t *testing.T) {
	var out strings.Builder
	p := &Printer{out: &out}
	p.Print(event.Launched{Workers: 1})
	if p.Print(event.WorkerJoined{Time: time.Now(), Name: "local"}); out.Len() > 0 {
		t.Errorf("got %q", &out)
	}
}
