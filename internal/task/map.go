package task

import (
	"context"
	"errors"
	"time"

	"kozo/internal/conf"
	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/input"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/record"
	"kozo/internal/script"
	"kozo/internal/shuffle"
	"kozo/internal/sorter"
	"kozo/internal/split"
)

// Map runs the attempt as a map. Its output is sorted for the reducers, or else is a part file.
func (a *Attempt) Map(ctx context.Context) (Report, Sorted) {
	var sorted Sorted
	var err error
	if a.Job.Reduces > 0 {
		sorted, err = a.mapAndSort(ctx)
	} else {
		a.report.Counters[counter.MapOutputRecords], err = a.writePart(ctx, func(part record.Sink) error { return a.runMapper(ctx, part) })
	}
	return a.conclude(ctx, err), sorted
}

func (a *Attempt) inputSettings() input.Settings {
	settings := a.Job.Input
	settings.MaxRecord = int64(a.MaxRecord)
	return settings
}

func (a *Attempt) runMapper(ctx context.Context, out record.Sink) error {
	mapper := &a.Job.Mapper
	reader := input.NewReader(a.Resolver, a.inputSettings(), a.Split)
	a.done.Store(new(func() float64 { return float64(reader.BytesRead()) / float64(max(a.Split.Length(), 1)) }))
	err := a.runStage(ctx, mapper, source{
		each:    reader.Each,
		feed:    func(stdin *script.Stdin) error { return reader.Feed(ctx, stdin, mapper.OmitKey, mapper.InputSeparator) },
		records: reader.Records,
	}, out)
	a.report.ScriptDone = time.Now()
	if warning := reader.Warning(); warning != "" {
		a.Notify(event.Notice{Topic: "disguised input", Warning: true, Text: conf.MaskText(warning)})
	}
	a.report.Counters[counter.MapInputRecords], a.report.Counters[counter.BytesRead] = reader.Records(), reader.BytesRead()
	// A mapper that fails on an input that has changed is not to blame.
	if changed := reader.Verify(ctx); err == nil || errors.Is(changed, split.ErrChanged) {
		return changed
	}
	return err
}

func (a *Attempt) mapAndSort(ctx context.Context) (Sorted, error) {
	buffer, err := a.slot.sortBuffer()
	if err != nil {
		return Sorted{}, err
	}
	sink := record.Sink(buffer)
	if a.Job.Partitioning == job.Explicit {
		sink = sorter.Explicit{Buffer: buffer, Fields: a.Job.Mapper.Output}
	}
	if err := a.runMapper(ctx, sink); err != nil {
		return Sorted{}, err
	}
	result, err := buffer.Finish()
	if err != nil {
		return Sorted{}, err
	}
	counters := a.report.Counters
	counters[counter.MapOutputRecords], counters[counter.MapOutputBytes] = result.Records, result.Bytes
	counters[counter.CombineInputRecords], counters[counter.CombineOutputRecords] = 0, 0
	a.report.Unseparated, a.report.DistinctKeys = result.Unseparated, result.DistinctKeys
	sorted := Sorted{Runs: result.Runs}
	if a.Job.Combiner == nil {
		counters[counter.SpilledRecords] = result.Records
	} else if sorted, err = a.combine(ctx, result.Runs); err != nil {
		return Sorted{}, err
	}
	counters[counter.MaterializedBytes] = shuffle.Size(sorted.Runs)
	if a.Job.Partitioning == job.Balanced {
		err = a.sample(ctx, sorted)
	}
	return sorted, err
}

// sample describes the map's output for the choice of balanced ranges.
func (a *Attempt) sample(ctx context.Context, sorted Sorted) error {
	if sorted.Disordered {
		return problem.New(problem.Failure, "the combiner printed keys out of order, so they cannot be cut into ranges").
			WithFix("make the combiner keep its keys and their order, or leave out -partitioner balanced")
	}
	records := a.report.Counters[counter.MapOutputRecords]
	if a.Job.Combiner != nil {
		records = a.report.Counters[counter.CombineOutputRecords]
	}
	reader, err := a.merge(ctx, "", sorted)
	if err == nil {
		a.report.Samples, err = a.Sampling.Take(ctx, reader, records, &a.Job.Leading)
	}
	return err
}

// combine runs the combiner once over the whole of each partition that has records.
func (a *Attempt) combine(ctx context.Context, runs []shuffle.Run) (Sorted, error) {
	counters := a.report.Counters
	sink := &shuffle.Sink{Writer: a.slot.writer, Order: a.Job.Order}
	for _, partition := range shuffle.Partitions(runs) {
		sink.Begin(partition)
		reader, err := a.merge(ctx, a.Job.Combiner.InputSeparator, Sorted{Runs: shuffle.AppendPartition(nil, runs, partition)})
		if err == nil {
			err = a.runStage(ctx, a.Job.Combiner, mergeSource(reader, 1), sink)
		}
		if err != nil {
			_, _, _ = sink.Finish() // only readies the writer for the next attempt
			return Sorted{}, err
		}
		counters[counter.CombineInputRecords] += reader.Records
	}
	counters[counter.CombineOutputRecords] = sink.Records
	counters[counter.SpilledRecords] += sink.Records
	if len(runs) > 1 {
		counters[counter.SpilledRecords] += counters[counter.CombineInputRecords]
	}
	run, disordered, err := sink.Finish()
	if disordered {
		a.Notify(event.Notice{Topic: "combiner order", Warning: true, Text: "the combiner printed keys out of order. " +
			"Its output is not sorted again, so a reducer may get one key in several stretches"})
	}
	return Sorted{[]shuffle.Run{run}, disordered}, err
}
