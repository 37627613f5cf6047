package launch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"kozo/internal/problem"
	"kozo/internal/store/remote"
)

// ErrUnfit marks a worker that could not be started, or could not take up the job.
var ErrUnfit = errors.New("the worker did not join")

const (
	// maxRestarts is how often in a row a seat is filled again. A worker that lasts for longLife ends the row.
	maxRestarts = 4
	longLife    = 10 * time.Minute
)

// Fill keeps a worker in each of so many seats until ctx is done, for an engine that does not replace workers itself.
// start may wait in a queue. Fill returns once every channel is closed: nil if ctx is done, and else the last reason.
func Fill(ctx context.Context, host Host, seats int, start func(ctx context.Context, seat int) (Channel, error)) error {
	var all sync.WaitGroup
	var mu sync.Mutex
	var last error
	for seat := range seats {
		all.Go(func() {
			err := keepSeat(ctx, host, func() (Channel, error) { return start(ctx, seat) })
			if ctx.Err() == nil {
				host.Warn(err)
			}
			mu.Lock()
			defer mu.Unlock()
			last = err
		})
	}
	all.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return last
}

func keepSeat(ctx context.Context, host Host, start func() (Channel, error)) error {
	for restarts := 0; ; restarts++ {
		began := time.Now()
		channel, err := start()
		if err == nil {
			err = host.Serve(channel)
		}
		if ctx.Err() != nil || errors.Is(err, ErrUnfit) && restarts == 0 {
			return err
		}
		if time.Since(began) > longLife {
			restarts = 0
		}
		if restarts == maxRestarts {
			return &problem.Error{Err: fmt.Errorf("%d workers in a row were lost; the last: %w", restarts+1, err), Fix: problem.FixOf(err)}
		}
		if err := remote.Sleep(ctx, time.Duration(restarts)*time.Second); err != nil {
			return err
		}
	}
}
