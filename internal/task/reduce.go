package task

import (
	"context"
	"io"
	"math"
	"strings"
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/job"
	"kozo/internal/record"
	"kozo/internal/script"
	"kozo/internal/shuffle"
)

// maxMergers is how many goroutines merge for one reducer at most. That many outrun any pipe.
const maxMergers = 4

// Reduce runs the attempt as a reduce of its share of the runs, which came from so many maps.
func (a *Attempt) Reduce(ctx context.Context, in Sorted, maps int) Report {
	a.report.Counters[counter.ShuffledMaps] = int64(maps)
	return a.conclude(ctx, a.reduce(ctx, in))
}

func (a *Attempt) reduce(ctx context.Context, in Sorted) error {
	if err := a.slot.reserve(0, math.MaxInt); err != nil {
		return err
	}
	in, err := a.share(in)
	if err != nil {
		return err
	}
	reader, err := a.merge(ctx, a.Job.Reducer.InputSeparator, in)
	if err != nil {
		return err
	}
	a.report.SortDone = time.Now()
	a.done.Store(new(reader.Progress))
	from := mergeSource(reader, min(a.Cores/a.Job.Reduces, maxMergers))
	from.ignored = len(in.Runs) == 0
	counters := a.report.Counters
	written, err := a.writePart(ctx, func(part record.Sink) error { return a.runStage(ctx, "reducer", &a.Job.Reducer, from, part) })
	counters[counter.ReduceShuffleBytes], counters[counter.ReduceOutputRecords] = shuffle.Size(in.Runs), written
	counters[counter.ReduceInputRecords], counters[counter.ReduceInputGroups] = reader.Records, reader.Groups
	for _, heavy := range reader.HeavyKeys() {
		a.report.HeavyKeys = append(a.report.HeavyKeys, event.KeyCount{Key: strings.ToValidUTF8(string(heavy.Key), "\ufffd"), Records: heavy.Records})
	}
	return err
}

func (a *Attempt) share(all Sorted) (_ Sorted, err error) {
	if a.Job.Partitioning == job.Balanced {
		all.Runs, err = shuffle.AppendRange(nil, all.Runs, a.Range)
	} else {
		all.Runs = shuffle.AppendPartition(nil, all.Runs, a.Attempt.Task.Number)
	}
	return all, err
}

func (a *Attempt) merge(ctx context.Context, separator string, in Sorted) (*shuffle.Reader, error) {
	merger, rewritten, err := shuffle.Merge(ctx, in.Runs, a.slot.mem, a.slot.temp)
	a.report.Counters[counter.SpilledRecords] += rewritten
	return shuffle.NewReader(merger, separator, in.Disordered), err
}

func mergeSource(reader *shuffle.Reader, workers int) source {
	return source{
		each: reader.Each,
		feed: func(stdin *script.Stdin) error {
			lines, stop := reader.Ahead(workers)
			defer stop()
			_, err := io.Copy(stdin, lines)
			return err
		},
		records: func() int64 { return reader.Records },
		merge:   reader,
	}
}
