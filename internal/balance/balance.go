// Package balance cuts the sorted keys of a job into ranges with about as many records each, from samples of the maps'
// output. The cuts depend on that output alone, and not on how it was spilled or merged.
package balance

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sort"

	"kozo/internal/keyspec"
	"kozo/internal/shuffle"
)

// Sample is the leading part of a sort key, and the number of records that it stands for.
type Sample struct {
	Key     []byte
	Records int64
}

// Sampling says how densely one map is sampled.
type Sampling struct {
	// Samples is how many to take, and Offset, below 1, is how far into its stretch of records each is taken.
	Samples int
	Offset  float64
}

// NewSampling plans for the map of a given rank that has a share of the job's input.
//
// Each map misplaces a cut by up to one stretch. The offsets differ from map to map, so those errors mostly cancel,
// and the samples that a cut needs grow only with the square root of the number of maps.
func NewSampling(reduces, rank int, share float64) Sampling {
	_, offset := math.Modf(0.5 + float64(rank)*math.Phi)
	return Sampling{Samples: 16 + int(100*float64(reduces)*math.Sqrt(share)), Offset: offset}
}

// Take samples so many sorted records at fixed ranks.
func (s Sampling) Take(ctx context.Context, reader *shuffle.Reader, records int64, leading *keyspec.Leading) ([]Sample, error) {
	stretch := max((records+int64(s.Samples)-1)/int64(s.Samples), 1)
	var samples []Sample
	var scratch []byte
	rank, next := int64(0), int64(s.Offset*float64(stretch))
	err := reader.Each(ctx, func(key, _ []byte) error {
		if rank++; rank > next {
			next += stretch
			scratch = leading.Append(scratch[:0], key)
			samples = append(samples, Sample{bytes.Clone(scratch), stretch})
		}
		return nil
	})
	return join(samples), err
}

// join adds up neighbours that have the same key.
func join(samples []Sample) []Sample {
	joined := samples[:0]
	for _, sample := range samples {
		if last := len(joined) - 1; last >= 0 && bytes.Equal(joined[last].Key, sample.Key) {
			joined[last].Records += sample.Records
		} else {
			joined = append(joined, sample)
		}
	}
	return joined
}

// Ranges gives each reducer its range, such that the largest is as small as whole keys allow and the rest are even.
// With fewer keys than reducers, the last ranges are empty. It reorders samples.
func Ranges(samples []Sample, reduces int) []shuffle.Range {
	slices.SortFunc(samples, func(a, b Sample) int { return bytes.Compare(a.Key, b.Key) })
	samples = join(samples)
	// before[i] is the number of records before sample i.
	before := make([]int64, len(samples)+1)
	for i, sample := range samples {
		before[i+1] = before[i] + sample.Records
	}
	firstAtLeast := func(records int64) int { at, _ := slices.BinarySearch(before, records); return at }
	// starts[r] is the earliest sample from which the ranges from r on, of at most limit each, reach the end.
	starts := make([]int, reduces+1)
	pack := func(limit int64) bool {
		starts[reduces] = len(samples)
		for r := reduces - 1; r >= 0; r-- {
			starts[r] = firstAtLeast(before[starts[r+1]] - limit)
		}
		return starts[0] == 0
	}
	total := before[len(samples)]
	limit := int64(sort.Search(int(total), func(limit int) bool { return pack(int64(limit)) }))
	pack(limit)

	ranges := make([]shuffle.Range, reduces)
	for r, from := 0, 0; ; r++ {
		even := before[from] + (total-before[from])/int64(reduces-r)
		to := firstAtLeast(even)
		if to > 0 && even-before[to-1] < before[to]-even {
			to--
		}
		to = min(max(to, starts[r+1], from+1), firstAtLeast(before[from]+limit+1)-1)
		if to >= len(samples) {
			ranges[r].ToEnd = true
			return ranges
		}
		ranges[r].To, ranges[r+1].From, from = samples[to].Key, samples[to].Key, to
	}
}
