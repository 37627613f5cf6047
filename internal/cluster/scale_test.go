package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"kozo/internal/conf"
	"kozo/internal/coordinator"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/launch"
	"kozo/internal/peer"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/task"
	"kozo/internal/workdir"
)

// A crowd is simulated workers that speak the real protocol to a real hub, coordinator and history. Their tasks take
// no time, except that none ends before all workers have joined.
type crowd struct {
	workers, maps, reduces int

	assembled chan struct{}
	joined    int
	began     time.Time
	// requests counts those that the reduces' manifests call for. A busy machine may add second attempts, which it leaves out.
	requests atomic.Int64
}

func (c *crowd) Print(e event.Event) {
	if _, ok := e.(event.WorkerJoined); ok {
		if c.joined++; c.joined == c.workers {
			c.began = time.Now()
			close(c.assembled)
		}
	}
}

func (c *crowd) launch(ctx context.Context, host launch.Host) error {
	return launch.Fill(ctx, host, c.workers, func(_ context.Context, seat int) (launch.Channel, error) {
		hubEnd, workerEnd := net.Pipe()
		go c.work(workerEnd, host.Key(), fmt.Sprint("node", seat))
		return dialled{hubEnd}, nil
	})
}

func (c *crowd) work(conn net.Conn, key, host string) {
	defer conn.Close()
	_, _ = io.WriteString(conn, greeting)
	wire := newWire[news, order](tls.Client(conn, peer.Trusting(key)))
	_ = wire.send(news{Hello: &hello{Version: version(), Host: host}})
	var running sync.WaitGroup
	defer running.Wait()
	for {
		o, err := wire.receive()
		switch {
		case err != nil, o.Farewell:
			return
		case o.Bundled:
			_ = wire.send(news{Ready: &ready{Slots: 4, Memory: 8 << 30, Aliases: []string{host}, Addresses: []string{host + ":40000"}}})
		case o.Start != nil:
			if o.Start.Attempt.Try == 0 {
				c.requests.Add(int64(len(o.Start.Manifest.Sources)))
			}
			done := finished(o.Start.Attempt)
			running.Go(func() {
				<-c.assembled
				_ = wire.send(news{Report: done})
			})
		default:
			running.Go(func() { _ = wire.send(news{Pulse: &pulse{}}) })
		}
	}
}

func finished(attempt id.Attempt) *report {
	r := &report{Report: task.Report{Attempt: attempt, State: event.Succeeded}, Sent: time.Now()}
	r.Counters = counter.Set{counter.CPUMillis: 1}
	for _, key := range []counter.Key{
		counter.MapInputRecords, counter.MapOutputRecords, counter.MapOutputBytes, counter.MaterializedBytes, counter.BytesRead,
		counter.CombineInputRecords, counter.CombineOutputRecords, counter.SpilledRecords,
	} {
		r.Counters[key] = 1 << 20
	}
	return r
}

func (c *crowd) run(tb testing.TB) (took time.Duration) {
	c.assembled = make(chan struct{})
	j := &job.Job{Conf: conf.New(), Reduces: c.reduces, MapAttempts: 4, ReduceAttempts: 4, SpeculateMaps: true, SpeculateReduces: true, WorkerTimeout: 10 * time.Minute}
	plan := coordinator.Plan{
		ID: "job_1_0001", Job: j, Workers: c.workers,
		Commit: func(context.Context, event.Ended) error { return nil }, Received: func(string, []byte) store.Draft { return nil },
	}
	hosts := make([]string, c.workers+2)
	for i := range hosts {
		hosts[i] = fmt.Sprint("node", i)
	}
	for i := range c.maps {
		plan.Splits = append(plan.Splits, split.Split{Rank: i, Pieces: []split.Piece{{URI: fmt.Sprint("hdfs://cluster/logs/part-", i), Length: 128 << 20}}})
		plan.Hosts = append(plan.Hosts, hosts[i%c.workers:][:3])
	}
	recorder := history.NewRecorder(tb.TempDir())
	scheduler := coordinator.New(plan, event.Printers{recorder, c})
	stop, err := Start(Config{
		Brief: Brief{ID: plan.ID, Conf: j.Conf}, Job: j, Workers: c.workers, Bundle: &workdir.Bundle{}, Coordinator: scheduler, Logs: tb.TempDir(),
	}, c.launch)
	if err != nil {
		tb.Fatal(err)
	}
	defer stop()
	end := scheduler.Run(tb.Context())
	if err := recorder.Close(); err != nil || end.State != event.Succeeded || end.Counters[counter.CPUMillis] != int64(c.maps+c.reduces) {
		tb.Fatalf("%s with counters %v: %v, %v", end.State, end.Counters, end.Failure, err)
	}
	return time.Since(c.began)
}

func TestReducesAskEachWorkerAndNotEachMap(t *testing.T) {
	c := &crowd{workers: 20, maps: 2000, reduces: 40}
	c.run(t)
	if requests := c.requests.Load(); requests == 0 || requests > int64(c.workers*c.reduces) {
		t.Errorf("%d requests", requests)
	}
}

// The figures include the simulated workers, which share the process.
func BenchmarkThousandWorkers(b *testing.B) {
	for b.Loop() {
		c := &crowd{workers: 1000, maps: 100_000, reduces: 2000}
		b.ReportMetric(float64(c.maps+c.reduces)/c.run(b).Seconds(), "tasks/s")
		b.ReportMetric(float64(c.requests.Load())/float64(c.reduces), "requests/reduce")
	}
	var usage syscall.Rusage
	if runtime.GOOS == "linux" && syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		b.ReportMetric(float64(usage.Maxrss>>10), "peak-MiB")
	}
}
