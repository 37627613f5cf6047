package exchange

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kozo/internal/arena"
	"kozo/internal/id"
	"kozo/internal/peer"
	"kozo/internal/shuffle"
	"kozo/internal/sorter"
	"kozo/internal/task"
)

const partitions = 3

// A crew is one job's exchanges, which are named by their numbers.
type crew struct {
	t       *testing.T
	secret  peer.Secret
	scratch string
	workers []*Exchange
	// requests counts what all of them have asked.
	requests atomic.Int64
	// outputs are those that count, by rank.
	outputs  []task.Sorted
	manifest task.Manifest
	stores   []*shuffle.Store
}

func newCrew(t *testing.T, workers, room int, patience time.Duration) *crew {
	c := &crew{t: t, secret: peer.NewSecret(), scratch: t.TempDir(), manifest: task.Manifest{Tries: map[int]int{}}}
	config, err := c.secret.Mutual()
	c.ok(err)
	t.Cleanup(func() { // after the exchanges, which may still be sending from them
		for _, store := range c.stores {
			store.Close()
		}
	})
	var peers []Peer
	for number := range workers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		c.ok(err)
		e := New(Config{Name: fmt.Sprint("w", number), Listener: listener, TLS: config, Patience: patience, Room: room, Scratch: c.scratch})
		t.Cleanup(e.Close)
		e.client.Transport = counting{e.client.Transport.(*http.Transport), &c.requests}
		c.workers, peers = append(c.workers, e), append(peers, Peer{e.Name, []string{listener.Addr().String()}})
		c.manifest.Sources = append(c.manifest.Sources, task.Source{Worker: e.Name})
	}
	for _, e := range c.workers {
		e.Meet(peers)
	}
	return c
}

type counting struct {
	*http.Transport
	requests *atomic.Int64
}

func (c counting) RoundTrip(r *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.Transport.RoundTrip(r)
}

func (c *crew) ok(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// sorted returns a map's output. Up to room bytes of it stay in memory, where they were collected unless it is indexed.
func (c *crew) sorted(r *rand.Rand, records, room int, indexed bool) task.Sorted {
	store, err := shuffle.NewStore(room, c.scratch)
	c.ok(err)
	c.stores = append(c.stores, store)
	mem, err := arena.Map(1 << 20)
	c.ok(err)
	defer arena.Unmap(mem)
	rules := sorter.Rules{Partitions: partitions}
	if indexed {
		rules = sorter.Rules{Partitions: 1, Indexed: true}
	}
	buffer, err := sorter.NewBuffer(rules, mem, store)
	c.ok(err)
	defer buffer.Close()
	mark := fmt.Sprint(r.Uint32())
	for range records {
		value := []string{mark, fmt.Sprint(r.Uint64()), strings.Repeat(mark, 20)}[r.IntN(3)]
		if r.IntN(5000) == 0 {
			value = strings.Repeat(mark, 20_000) // longer than a block
		}
		c.ok(buffer.Add(randomKey(r), []byte(value)))
	}
	result, err := buffer.Finish()
	c.ok(err)
	return task.Sorted{Runs: result.Runs}
}

func randomKey(r *rand.Rand) []byte {
	return fmt.Appendf(bytes.Repeat([]byte("shared"), r.IntN(4)), "%b", r.IntN(200))
}

// put adds the output of a map that comes later in the input than all so far, though its number is lower.
func (c *crew) put(worker, try int, output task.Sorted) {
	number := c.nextMap()
	c.workers[worker].Put(id.Attempt{Task: id.Task{Number: number}, Try: try}, len(c.outputs), output)
	if try > 0 {
		c.manifest.Tries[number] = try
	}
	c.outputs = append(c.outputs, output)
	c.manifest.Maps++
	c.manifest.Sources[worker].Maps++
}

func (c *crew) nextMap() int { return 1000 - len(c.outputs) }

func (c *crew) putSmall(worker int) {
	c.put(worker, 0, c.sorted(rand.New(rand.NewPCG(uint64(len(c.outputs)), 0)), 50, 1<<20, false))
}

// gather runs a reduce on a worker, and checks that what it gets is what a local one would.
func (c *crew) gather(worker int, portion task.Portion) error {
	c.t.Helper()
	a := task.Assignment{Portion: portion, Manifest: c.manifest}
	a.Attempt.Task.Number = portion.Partition
	defer c.workers[worker].Release(a.Attempt)
	got, err := c.workers[worker].Gather(c.t.Context(), a)
	if err != nil {
		return err
	}
	var all task.Sorted
	for _, output := range c.outputs {
		all.Append(output)
	}
	want, err := portion.Of(all)
	c.ok(err)
	if c.merged(got) != c.merged(want) || len(got.Runs) != len(want.Runs) {
		c.t.Errorf("%+v: got %.300q in %d runs, want %.300q in %d", portion, c.merged(got), len(got.Runs), c.merged(want), len(want.Runs))
	}
	return nil
}

func (c *crew) merged(in task.Sorted) string {
	merger, _, err := shuffle.Merge(c.t.Context(), in.Runs, make([]byte, 8<<20), nil)
	c.ok(err)
	reader := shuffle.NewReader(merger, "\t", in.Disordered)
	lines, err := io.ReadAll(reader)
	c.ok(err)
	return fmt.Sprintf("%d bytes, %d groups, disordered %t\n%s", shuffle.Size(in.Runs), reader.Groups, in.Disordered, lines)
}
