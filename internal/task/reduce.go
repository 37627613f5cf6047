package task

import (
	"context"
	"io"
	"math"
	"strings"
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/record"
	"kozo/internal/script"
	"kozo/internal/shuffle"
)

// maxMergers is how many goroutines merge for one reducer at most. That many outrun any pipe.
const maxMergers = 4

// Reduce runs the attempt as a reduce of the runs that gather returns.
func (a *Attempt) Reduce(ctx context.Context, gather func() (Sorted, error)) Report {
	a.report.Counters[counter.ShuffledMaps] = int64(a.Manifest.Maps)
	in, err := gather()
	if err == nil {
		a.report.ShuffleDone = time.Now()
		a.size.Store(shuffle.Size(in.Runs))
		err = a.reduce(ctx, in)
	}
	return a.conclude(ctx, err)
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
	from := mergeSource(reader, min(a.Cores/a.Job.Reduces, maxMergers))
	from.ignored = len(in.Runs) == 0
	counters := a.report.Counters
	written, err := a.writePart(ctx, func(part record.Sink) error { return a.runStage(ctx, &a.Job.Reducer, from, part) })
	counters[counter.ReduceShuffleBytes], counters[counter.ReduceOutputRecords] = a.size.Load(), written
	counters[counter.ReduceInputRecords], counters[counter.ReduceInputGroups] = reader.Records, reader.Groups
	for _, heavy := range reader.HeavyKeys() {
		a.report.HeavyKeys = append(a.report.HeavyKeys, event.KeyCount{Key: strings.ToValidUTF8(string(heavy.Key), "\ufffd"), Records: heavy.Records})
	}
	return err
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
