package task

import (
	"fmt"
	"strings"

	"kozo/internal/shuffle"
)

// Sorted is sorted records: a map's output, or a reduce's input.
type Sorted struct {
	// Runs are in input order.
	Runs []shuffle.Run
	// Disordered says that a combiner printed keys out of order.
	Disordered bool
}

// Append adds records that come later in the input.
func (s *Sorted) Append(later Sorted) {
	s.Runs, s.Disordered = append(s.Runs, later.Runs...), s.Disordered || later.Disordered
}

// Portion is the part of every map's output that one reduce takes: a partition, or a range of the balanced partitioner.
type Portion struct {
	Partition int
	Ranged    bool
	Range     shuffle.Range
}

// Of narrows map output to the portion.
func (p Portion) Of(all Sorted) (_ Sorted, err error) {
	if p.Ranged {
		all.Runs, err = shuffle.AppendRange(nil, all.Runs, p.Range)
	} else {
		all.Runs = shuffle.AppendPartition(nil, all.Runs, p.Partition)
	}
	return all, err
}

// Manifest says where the maps' output is. A map may have succeeded more than once, and exactly one attempt counts.
type Manifest struct {
	Maps int
	// Sources are the remote workers that hold output which counts.
	Sources []Source
	// Tries has the attempt that counts, by the number of its map, where that is not attempt 0.
	Tries map[int]int
}

// Source is a worker that holds the output of so many maps.
type Source struct {
	Worker string
	Maps   int
}

// Unfetched is the error of a reduce that could not get its input from some workers.
type Unfetched struct {
	Workers []string
	// Isolated says that the other workers did not answer either.
	Isolated bool
	Reason   string
}

func (u *Unfetched) Error() string {
	return fmt.Sprintf("the map output on %s could not be fetched: %s", strings.Join(u.Workers[:min(len(u.Workers), 3)], ", "), u.Reason)
}
