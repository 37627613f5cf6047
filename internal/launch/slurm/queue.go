package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kozo/internal/launch"
	"kozo/internal/show"
)

// Sites ask that squeue is not run in a tight loop, so the pause doubles for as long as workers wait.
const (
	firstPause   = 2 * time.Second
	longestPause = time.Minute
)

// queue tells the user why workers have not started.
type queue struct {
	// waiting counts the sruns whose workers are not yet on a node.
	waiting atomic.Int64
}

func (q *queue) watch(ctx context.Context, host launch.Host, filters ...string) {
	for pause := firstPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if q.waiting.Load() == 0 {
			pause = firstPause
			continue
		}
		pause = min(2*pause, longestPause)
		listing, err := ask(ctx, "squeue", append(filters, "--all", "--noheader", "--states=PENDING,CONFIGURING", "--format=%P %r")...)
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(host.Log(), err)
		}
		if listing != "" {
			host.Waiting(reasons(listing))
		}
	}
}

// reasons sums up squeue's lines, each of which is a partition and a reason.
func reasons(listing string) string {
	var partition, reason string
	var workers int64
	distinct := map[string]bool{}
	for line := range strings.Lines(listing) {
		partition, reason, _ = strings.Cut(strings.TrimSpace(line), " ")
		distinct[reason] = true
		workers++
	}
	return fmt.Sprintf("%s pending in Slurm's partition %s (%s)",
		show.Count(workers, "worker"), partition, strings.Join(slices.Sorted(maps.Keys(distinct)), "; "))
}
