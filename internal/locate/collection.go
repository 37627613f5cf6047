package locate

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"kozo/internal/history"
	"kozo/internal/id"
)

// collection keeps a digest of each job. A job may lie in several files, as an archive's copy and the one in its
// output, or as one history for each start of its master. The fullest counts, in whatever order they are read.
type collection[T any] struct {
	digest func(*history.Job) T
	mu     sync.Mutex
	jobs   map[identity]candidate[T]
}

// identity has the time as well, since ids such as job_local_0001 recur.
type identity struct {
	submit history.Millis
	id     id.Job
}

type candidate[T any] struct {
	fullness []int
	path     string
	digest   T
}

func newCollection[T any](digest func(*history.Job) T) *collection[T] {
	return &collection[T]{digest: digest, jobs: map[identity]candidate[T]{}}
}

// add may be called from several goroutines.
func (c *collection[T]) add(job *history.Job) {
	key, next := identity{job.Submit, job.ID}, candidate[T]{fullnessOf(job), job.Path, c.digest(job)}
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, ok := c.jobs[key]
	if !ok || cmp.Or(slices.Compare(next.fullness, kept.fullness), cmp.Compare(kept.path, next.path)) > 0 {
		c.jobs[key] = next
	}
}

// fullnessOf lists what a history has, the weightiest first.
func fullnessOf(job *history.Job) []int {
	has := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	return []int{has(job.State.Ended()), has(job.LogsDir != ""), len(job.Masters), len(job.Tasks), has(job.Run != nil), has(job.Settings != nil)}
}

// sorted gives the digests in order of submission.
func (c *collection[T]) sorted() []T {
	digests := make([]T, 0, len(c.jobs))
	for _, key := range slices.SortedFunc(maps.Keys(c.jobs), func(a, b identity) int {
		return cmp.Or(cmp.Compare(a.submit, b.submit), cmp.Compare(a.id, b.id))
	}) {
		digests = append(digests, c.jobs[key].digest)
	}
	return digests
}
