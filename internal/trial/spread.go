package trial

import (
	"bytes"
	"context"
	"slices"

	"kozo/internal/engine"
	"kozo/internal/job"
	"kozo/internal/output"
	"kozo/internal/task"
)

// Spread is how the job's partitioner shares out what the mapper made of the sample, before any combining.
type Spread struct {
	Reducers []Share `json:"reducers"`
	// HeaviestKey has HeaviestRecords.
	HeaviestKey     string `json:"heaviest_key"`
	HeaviestRecords int    `json:"heaviest_records"`
}

// Share is one reducer's input.
type Share struct {
	Keys    int `json:"keys"`
	Records int `json:"records"`

	heaviestKey     []byte
	heaviestRecords int
}

// measureSpread shuffles to the real number of reducers, and counts in place of running them. If one is sure to get
// nothing, it then tries the reducer on that.
func (t *trial) measureSpread(ctx context.Context, base *outcome) error {
	variant := *t.job
	variant.Combiner, variant.Format = nil, output.Settings{Format: output.Null}
	inputs, shares := mapsOf(byPart(base.mapped)), make([]Share, variant.Reduces)
	end, err := t.rig.Run(ctx, engine.Rehearsal{Job: &variant, Splits: t.splitsFor(inputs), Probe: func(ctx context.Context, call *task.Call) error {
		if call.Stage.Role == job.Mapper {
			return emit(inputs[call.Attempt.Task.Number].rows, call.Stage.Output, call.Out)
		}
		return shares[call.Attempt.Task.Number].count(ctx, call.In)
	}})
	if t.Failure = end.Failure; err != nil || t.Failure != nil {
		return err
	}
	heaviest := slices.MaxFunc(shares, func(a, b Share) int { return a.heaviestRecords - b.heaviestRecords })
	t.Spread = &Spread{shares, visible(string(heaviest.heaviestKey)), heaviest.heaviestRecords}
	if !t.sample.whole || !slices.ContainsFunc(shares, func(s Share) bool { return s.Records == 0 }) {
		return nil
	}
	bounded, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	idle, err := t.rehearse(bounded, plan{idle: true, strict: true})
	if err == nil {
		t.Failure = idle.failure
	} else if !isOverrun(err) {
		return err
	}
	return nil
}

func (s *Share) count(ctx context.Context, in task.Records) error {
	*s = Share{}
	var last []byte
	repeats := 0
	return in(ctx, func(key, _ []byte) error {
		if s.Records++; s.Keys == 0 || !bytes.Equal(key, last) {
			s.Keys, last, repeats = s.Keys+1, bytes.Clone(key), 0
		}
		if repeats++; repeats > s.heaviestRecords {
			s.heaviestKey, s.heaviestRecords = last, repeats
		}
		return nil
	})
}
