package exchange

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"kozo/internal/shuffle"
	"kozo/internal/task"
)

const (
	// fetchesAtOnce is how many workers one reduce fetches from at a time.
	fetchesAtOnce = 5
	// Between rounds of prefetching there is a pause, which grows with the number of workers to ask.
	minPause, pausePerPeer = 200 * time.Millisecond, 5 * time.Millisecond
)

// inbox is what has been fetched for one reduce.
type inbox struct {
	portion task.Portion
	store   *shuffle.Store
	// stop ends prefetching. It is nil if there is none.
	stop        context.CancelFunc
	prefetching sync.WaitGroup
	// gathering says that the reduce has taken over, so prefetching only finishes the requests that it has made.
	gathering atomic.Bool

	mu      sync.Mutex
	sources map[string]*source
}

// source is the start of one worker's list of outputs. turn is held while more is fetched.
type source struct {
	turn    sync.Mutex
	outputs []output
}

func (e *Exchange) newInbox(portion task.Portion) (*inbox, error) {
	store, err := shuffle.NewStore(e.Room, e.Scratch)
	return &inbox{portion: portion, store: store, sources: map[string]*source{}}, err
}

func (in *inbox) source(name string) *source {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.sources[name] == nil {
		in.sources[name] = &source{}
	}
	return in.sources[name]
}

func (in *inbox) close() {
	if in.stop != nil {
		in.stop()
	}
	in.prefetching.Wait()
	in.store.Close()
}

// topUp fetches what a worker has added since the last time. The caller holds s.turn.
func (e *Exchange) topUp(ctx context.Context, in *inbox, name string, s *source) error {
	return e.fetch(ctx, name, request{in.portion, uint(len(s.outputs))}, in.store, func(o output) { s.outputs = append(s.outputs, o) })
}

// Prefetch begins to gather a partition, for a reduce that is to run here.
func (e *Exchange) Prefetch(partition int) {
	in, err := e.newInbox(task.Portion{Partition: partition})
	if err != nil {
		return // the reduce will meet the same error, and can report it
	}
	ctx, stop := context.WithCancel(context.Background())
	in.stop = stop
	in.prefetching.Go(func() { e.prefetch(ctx, in) })
	e.keep(partition, in)
}

func (e *Exchange) prefetch(ctx context.Context, in *inbox) {
	for {
		names := e.others()
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(minPause, time.Duration(len(names))*pausePerPeer)):
		}
		var round errgroup.Group
		round.SetLimit(fetchesAtOnce)
		for _, name := range names {
			if in.gathering.Load() {
				break
			}
			round.Go(func() error {
				s := in.source(name)
				s.turn.Lock()
				defer s.turn.Unlock()
				return e.topUp(ctx, in, name, s)
			})
		}
		_ = round.Wait() // what is missing in the end is the reduce's to fetch
		if in.gathering.Load() {
			return
		}
	}
}

// others lists the other workers in an order of its own each time, so that the reduces do not all ask one at once.
func (e *Exchange) others() []string {
	e.mu.Lock()
	names := slices.Collect(maps.Keys(e.peers))
	e.mu.Unlock()
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

// keep makes in a partition's waiting inbox, in place of any other. It may be nil.
func (e *Exchange) keep(partition int, in *inbox) {
	e.mu.Lock()
	old := e.waiting[partition]
	if delete(e.waiting, partition); in != nil {
		e.waiting[partition] = in
	}
	e.mu.Unlock()
	if old != nil {
		old.close()
	}
}

// Forget drops what has been gathered for a reduce that runs elsewhere.
func (e *Exchange) Forget(partition int) { e.keep(partition, nil) }
