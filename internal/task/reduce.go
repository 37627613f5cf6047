package task

import (
	"context"
	"io"
	"math"
	"time"

	"kozo/internal/counter"
	"kozo/internal/record"
	"kozo/internal/script"
	"kozo/internal/shuffle"
)

// Reduce runs the attempt as a reduce of one partition's runs, which came from so many maps.
func (a *Attempt) Reduce(ctx context.Context, in Sorted, maps int) Report {
	a.report.Counters[counter.ShuffledMaps] = int64(maps)
	return a.conclude(ctx, a.reduce(ctx, in))
}

func (a *Attempt) reduce(ctx context.Context, in Sorted) error {
	if err := a.slot.reserve(0, math.MaxInt); err != nil {
		return err
	}
	reader, err := a.merge(ctx, a.Job.Reducer.InputSeparator, in)
	if err != nil {
		return err
	}
	a.report.SortDone = time.Now()
	a.done.Store(new(reader.Progress))
	from := mergeSource(reader)
	from.ignored = len(in.Runs) == 0
	counters := a.report.Counters
	written, err := a.writePart(ctx, func(part record.Sink) error { return a.runStage(ctx, "reducer", &a.Job.Reducer, from, part) })
	counters[counter.ReduceShuffleBytes], counters[counter.ReduceOutputRecords] = shuffle.Size(in.Runs), written
	counters[counter.ReduceInputRecords], counters[counter.ReduceInputGroups] = reader.Records, reader.Groups
	return err
}

func (a *Attempt) merge(ctx context.Context, separator string, in Sorted) (*shuffle.Reader, error) {
	merger, rewritten, err := shuffle.Merge(ctx, in.Runs, a.slot.mem, a.slot.temp)
	a.report.Counters[counter.SpilledRecords] += rewritten
	return shuffle.NewReader(merger, separator, in.Disordered), err
}

func mergeSource(reader *shuffle.Reader) source {
	return source{
		each: reader.Each,
		feed: func(stdin *script.Stdin) error {
			_, err := io.Copy(stdin, reader)
			return err
		},
		records: func() int64 { return reader.Records },
		lastKey: reader.Key,
	}
}
