package slurm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kozo/internal/show"
	"kozo/internal/store/remote"
)

// Sites ask that squeue is not run in a tight loop, so the pause doubles for as long as workers wait.
const (
	firstPause   = 2 * time.Second
	longestPause = time.Minute
)

// neverMet holds squeue's reasons for a job that the partition cannot run. Slurm keeps such a job pending for ever.
var neverMet = []string{"PartitionConfig", "PartitionTimeLimit", "MaxMemPerLimit"}

// watchQueue tells the user why workers have not started, until ctx is done. It fails if none ever will.
func (c *crew) watchQueue(ctx context.Context, filters ...string) error {
	for pause := firstPause; remote.Sleep(ctx, pause) == nil; {
		if c.waiting.Load() == 0 {
			pause = firstPause
			continue
		}
		pause = min(2*pause, longestPause)
		listing, err := ask(ctx, "squeue", append(filters, "--all", "--noheader", "--states=PENDING", "--format=%P %r")...)
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(c.host.Log(), err)
		}
		switch jobs := readPending(listing); {
		case jobs.count == c.Workers && jobs.hopeless():
			return refusal(fmt.Errorf("%v, which no wait will change", jobs))
		case jobs.count > 0:
			c.host.Waiting(jobs.String())
		}
	}
	return nil
}

// pending sums up the jobs in the queue.
type pending struct {
	count     int
	partition string
	reasons   []string
}

// readPending reads squeue's lines, each of which is a partition and a reason.
func readPending(listing string) (p pending) {
	for line := range strings.Lines(listing) {
		partition, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		p = pending{p.count + 1, partition, append(p.reasons, reason)}
	}
	slices.Sort(p.reasons)
	p.reasons = slices.Compact(p.reasons)
	return p
}

// hopeless is false for a list of partitions, since a reason tells of only one of them.
func (p pending) hopeless() bool {
	return len(p.reasons) == 1 && slices.Contains(neverMet, p.reasons[0]) && !strings.Contains(p.partition, ",")
}

func (p pending) String() string {
	return fmt.Sprintf("%s pending in Slurm's partition %s (%s)", show.Count(int64(p.count), "job"), p.partition, strings.Join(p.reasons, "; "))
}
