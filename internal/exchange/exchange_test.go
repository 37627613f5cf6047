package exchange

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"kozo/internal/id"
	"kozo/internal/peer"
	"kozo/internal/shuffle"
	"kozo/internal/task"
)

func TestReducesGetWhatTheyWouldLocally(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			room := func() int { return []int{0, 200 << 10, 16 << 20}[r.IntN(3)] }
			c, ranged := newCrew(t, 1+r.IntN(4), room(), time.Hour), seed%2 == 1
			for range r.IntN(8) {
				try := r.IntN(2)
				if r.IntN(3) == 0 { // a rival has finished too, and does not count
					c.workers[r.IntN(len(c.workers))].Put(id.Attempt{Task: id.Task{Number: c.nextMap()}, Try: 1 - try}, len(c.outputs), c.sorted(r, 9, 0, ranged))
				}
				output := c.sorted(r, []int{0, 2, 500, 12_000}[r.IntN(4)], room(), ranged)
				output.Disordered = r.IntN(10) == 0
				c.put(r.IntN(len(c.workers)), try, output)
			}
			cuts := [][]byte{nil, randomKey(r), randomKey(r), nil}
			slices.SortFunc(cuts[1:partitions], bytes.Compare)
			for number := range partitions {
				portion := task.Portion{Partition: number}
				if ranged {
					portion = task.Portion{Ranged: true, Range: shuffle.Range{From: cuts[number], To: cuts[number+1], ToEnd: number+1 == partitions}}
				}
				worker := r.IntN(len(c.workers))
				c.workers[worker].Prefetch(portion.Partition) // which is of no use to a range
				c.ok(c.gather(worker, portion))
			}
		})
	}
}

func TestOneRequestForEachWorker(t *testing.T) {
	c := newCrew(t, 4, 1<<20, time.Hour)
	for i := range 200 {
		c.putSmall(i % 4)
	}
	if c.ok(c.gather(0, task.Portion{})); c.requests.Load() != 3 {
		t.Errorf("%d requests", c.requests.Load())
	}
}

// awaitFetched waits until the first worker has so many of the second's outputs for partition 0.
func (c *crew) awaitFetched(outputs int) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		s := c.workers[0].waiting[0].source("w1")
		s.turn.Lock()
		have := len(s.outputs)
		s.turn.Unlock()
		if have >= outputs {
			return
		}
	}
}

func TestFetchingBeginsWhileMapsRun(t *testing.T) {
	c := newCrew(t, 2, 1<<20, time.Hour)
	c.workers[0].Prefetch(0)
	for maps := 1; maps <= 2; maps++ {
		c.putSmall(1)
		c.awaitFetched(maps)
	}
	c.workers[1].server.Close()
	c.ok(c.gather(0, task.Portion{}))
}

func (c *crew) unfetched(worker int) *task.Unfetched {
	c.t.Helper()
	err := c.gather(worker, task.Portion{})
	unfetched, ok := errors.AsType[*task.Unfetched](err)
	if !ok {
		c.t.Fatalf("the reduce ended with %v", err)
	}
	slices.Sort(unfetched.Workers)
	return unfetched
}

// silence has a worker look for others at an address where nobody answers.
func (c *crew) silence(worker int, others ...string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.ok(err)
	c.t.Cleanup(func() { listener.Close() })
	for _, name := range others {
		c.workers[worker].Meet([]Peer{{name, []string{listener.Addr().String()}}})
	}
}

func TestWorkerThatReachesNoOtherSaysSo(t *testing.T) {
	c := newCrew(t, 3, 1<<20, 30*time.Millisecond)
	c.putSmall(1)
	c.silence(0, "w1", "w2")
	if u := c.unfetched(0); !slices.Equal(u.Workers, []string{"w1"}) || !u.Isolated || !strings.Contains(u.Reason, "nothing came from 127.0.0.1") {
		t.Errorf("%+v", u)
	}
}

func TestWorkerThatReachesAWitnessIsNotIsolated(t *testing.T) {
	if c := newCrew(t, 3, 1<<20, time.Hour); c.workers[0].isolated(t.Context(), []string{"w1"}) {
		t.Error("it is")
	}
}

func TestLossEndsAWaitAndTheRestIsKept(t *testing.T) {
	c := newCrew(t, 3, 1<<20, time.Hour)
	c.putSmall(1)
	c.putSmall(2)
	c.silence(0, "w2")
	time.AfterFunc(50*time.Millisecond, func() { c.workers[0].Meet([]Peer{{Name: "w2"}}) })
	if u := c.unfetched(0); !slices.Equal(u.Workers, []string{"w2"}) || u.Isolated {
		t.Errorf("%+v", u)
	}
	lost := c.outputs[1]
	c.outputs, c.manifest.Maps, c.manifest.Sources = c.outputs[:1], 1, c.manifest.Sources[:2]
	c.put(0, 1, lost)
	c.workers[1].server.Close()
	c.ok(c.gather(0, task.Portion{}))
}

func TestKilledReduceStopsWaiting(t *testing.T) {
	c := newCrew(t, 2, 1<<20, time.Hour)
	c.putSmall(1)
	c.silence(0, "w1")
	c.workers[0].Prefetch(0)
	for c.requests.Load() == 0 {
		time.Sleep(5 * time.Millisecond)
	}
	ctx, kill := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, kill)
	defer c.workers[0].Release(id.Attempt{})
	if _, err := c.workers[0].Gather(ctx, task.Assignment{Manifest: c.manifest}); !errors.Is(err, context.Canceled) {
		t.Errorf("it ended with %v", err)
	}
}

func TestOwnFullDiskIsNotBlamedOnOthers(t *testing.T) {
	c := newCrew(t, 2, 0, time.Hour)
	c.putSmall(1)
	c.workers[0].Scratch += "/missing"
	if err := c.gather(0, task.Portion{}); !errors.Is(err, shuffle.ErrSpill) {
		t.Errorf("it ended with %v", err)
	}
}

func TestOnlyTheJobCanFetch(t *testing.T) {
	c := newCrew(t, 1, 0, time.Hour)
	c.putSmall(0)
	fetch := func(scheme string, config *tls.Config) bool {
		var body bytes.Buffer
		c.ok(gob.NewEncoder(&body).Encode(request{}))
		config.ServerName = "w0"
		client := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
		answer, err := client.Post(scheme+c.workers[0].Listener.Addr().String(), "", &body)
		if err != nil {
			return false
		}
		defer answer.Body.Close()
		content, _ := io.ReadAll(answer.Body)
		return bytes.Contains(content, []byte("shared"))
	}
	if !fetch("https://", c.workers[0].TLS.Clone()) {
		t.Fatal("the job itself cannot")
	}
	theirs, err := peer.NewSecret().Mutual()
	c.ok(err)
	otherJob := peer.Trusting(c.secret.Key())
	otherJob.Certificates = theirs.Certificates
	if plain, bare, other := fetch("http://", &tls.Config{}), fetch("https://", peer.Trusting(c.secret.Key())), fetch("https://", otherJob); plain || bare || other {
		t.Errorf("without TLS: %t; without a certificate: %t; with another job's: %t", plain, bare, other)
	}
}
