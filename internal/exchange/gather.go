package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kozo/internal/id"
	"kozo/internal/shuffle"
	"kozo/internal/task"
)

const (
	// A worker is reported once minTries requests in a row have brought nothing, over the time of Config.Patience.
	minTries = 3
	// witnesses is how many other workers are asked, to tell whether the fault lies with this one.
	witnesses = 3
)

// Gather returns a reduce's input, which is valid until Release. If some of it cannot be had, the error is a
// *task.Unfetched, and the rest is kept for another attempt.
func (e *Exchange) Gather(ctx context.Context, a task.Assignment) (task.Sorted, error) {
	partition := a.Attempt.Task.Number
	e.mu.Lock()
	in := e.waiting[partition]
	delete(e.waiting, partition)
	e.mu.Unlock()
	if in != nil && in.portion.Ranged != a.Portion.Ranged { // what was fetched in advance is a partition
		in.close()
		in = nil
	}
	if in == nil {
		var err error
		if in, err = e.newInbox(a.Portion); err != nil {
			return task.Sorted{}, err
		}
	}
	in.gathering.Store(true)
	if in.stop != nil {
		defer context.AfterFunc(ctx, in.stop)()
	}
	outputs, err := e.collect(ctx, in, a.Manifest)
	if unfetched, ok := errors.AsType[*task.Unfetched](err); ok {
		unfetched.Isolated = e.isolated(ctx, unfetched.Workers)
		e.keep(partition, in)
		return task.Sorted{}, err
	}
	e.mu.Lock()
	e.lent[a.Attempt] = in
	e.mu.Unlock()
	if err == nil && len(outputs) != a.Manifest.Maps {
		err = fmt.Errorf("found the output of %d maps, and the job has %d", len(outputs), a.Manifest.Maps)
	}
	slices.SortFunc(outputs, func(a, b output) int { return cmp.Compare(a.Rank, b.Rank) })
	var input task.Sorted
	for _, o := range outputs {
		input.Append(task.Sorted{Runs: o.runs, Disordered: o.Disordered})
	}
	return input, err
}

// Release frees a reduce's input.
func (e *Exchange) Release(attempt id.Attempt) {
	e.mu.Lock()
	in := e.lent[attempt]
	delete(e.lent, attempt)
	e.mu.Unlock()
	if in != nil {
		in.close()
	}
}

// collect returns the inbox's portion of every output that counts.
func (e *Exchange) collect(ctx context.Context, in *inbox, manifest task.Manifest) ([]output, error) {
	var mu sync.Mutex
	var all []output
	var unfetched task.Unfetched
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchesAtOnce)
	for _, i := range rand.Perm(len(manifest.Sources)) {
		from := manifest.Sources[i]
		group.Go(func() error {
			outputs, err := e.collectFrom(ctx, in, from, manifest)
			mu.Lock()
			defer mu.Unlock()
			if all = append(all, outputs...); err == nil || ctx.Err() != nil || from.Worker == e.Name || errors.Is(err, shuffle.ErrSpill) {
				return err
			}
			if unfetched.Reason == "" || !errors.Is(err, errGone) { // which the coordinator knows already
				unfetched.Reason = err.Error()
			}
			unfetched.Workers = append(unfetched.Workers, from.Worker)
			if len(unfetched.Workers) < fetchesAtOnce {
				return nil
			}
			return &unfetched // a worker that is cut off should not wait for each of the others in turn
		})
	}
	if err := group.Wait(); err != nil || unfetched.Workers == nil {
		return all, err
	}
	return nil, &unfetched
}

func (e *Exchange) collectFrom(ctx context.Context, in *inbox, from task.Source, manifest task.Manifest) (outputs []output, err error) {
	counting := func(all []output) []output {
		return slices.DeleteFunc(slices.Clone(all), func(o output) bool { return !o.counts(manifest) })
	}
	if from.Worker == e.Name {
		outputs = counting(e.own())
		for i := 0; i < len(outputs) && err == nil; i++ {
			outputs[i], err = outputs[i].portion(in.portion)
		}
		return outputs, err
	}
	s := in.source(from.Worker)
	s.turn.Lock()
	defer s.turn.Unlock()
	for tries, since := 0, time.Now(); ; tries++ {
		if outputs = counting(s.outputs); len(outputs) == from.Maps {
			return outputs, nil
		}
		if errors.Is(err, errGone) || errors.Is(err, shuffle.ErrSpill) || tries >= minTries && time.Since(since) >= e.Patience {
			return nil, cmp.Or(err, errors.New("it does not have all of it"))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(time.Duration(tries)*100*time.Millisecond, time.Second)):
		}
		had := len(s.outputs)
		if err = e.topUp(ctx, in, from.Worker, s); len(s.outputs) > had {
			tries, since = 0, time.Now()
		}
	}
}

// isolated reports whether this worker reaches no other, as far as a few tell. With one other, nothing tells.
func (e *Exchange) isolated(ctx context.Context, failed []string) bool {
	others := e.others()
	rest := slices.DeleteFunc(slices.Clone(others), func(name string) bool { return slices.Contains(failed, name) })
	if len(others) < 2 || len(rest) == len(others) {
		return false
	}
	return !slices.ContainsFunc(rest[:min(len(rest), witnesses)], func(name string) bool { return e.answers(ctx, name) })
}
