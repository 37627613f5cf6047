package worker

import (
	"context"
	"maps"
	"slices"
	"sync"

	"kozo/internal/id"
	"kozo/internal/task"
)

// Outputs carries map output to the reduces. It is safe for concurrent use.
type Outputs interface {
	// Put takes the output of a map whose split has a rank in the input.
	Put(attempt id.Attempt, rank int, output task.Sorted)
	// Gather returns a reduce's input, which is valid until Release is called for the attempt.
	Gather(context.Context, task.Assignment) (task.Sorted, error)
	Release(id.Attempt)
	// Close returns once no output is being read.
	Close()
}

// resident is the Outputs of a job's only worker, whose maps all end before a reduce starts.
type resident struct {
	mu     sync.Mutex
	byRank map[int]task.Sorted
	join   sync.Once
	joined task.Sorted
}

func (r *resident) Put(_ id.Attempt, rank int, output task.Sorted) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byRank == nil {
		r.byRank = map[int]task.Sorted{}
	}
	r.byRank[rank] = output
}

func (r *resident) Gather(_ context.Context, assignment task.Assignment) (task.Sorted, error) {
	r.join.Do(func() {
		for _, rank := range slices.Sorted(maps.Keys(r.byRank)) {
			r.joined.Append(r.byRank[rank])
		}
	})
	return assignment.Portion.Of(r.joined)
}

func (r *resident) Release(id.Attempt) {}
func (r *resident) Close()             {}
