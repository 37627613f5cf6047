package balance

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"kozo/internal/keyspec"
	"kozo/internal/shuffle"
)

func read(t *testing.T, runs []shuffle.Run) *shuffle.Reader {
	t.Helper()
	merger, _, err := shuffle.Merge(t.Context(), runs, make([]byte, 2<<20), nil)
	if err != nil {
		t.Fatal(err)
	}
	return shuffle.NewReader(merger, "\t", false)
}

// bestPossible is the smallest largest range, with sizes in order and none divided.
func bestPossible(sizes []int, total, reduces int) int {
	return sort.Search(total, func(limit int) bool {
		ranges, used := 1, 0
		for _, size := range sizes {
			if size > limit {
				return false
			}
			if used += size; used > limit {
				ranges, used = ranges+1, size
			}
		}
		return ranges <= reduces
	})
}

func TestRangesAreWholeOrderedAndEven(t *testing.T) {
	worst := 0.0
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		reduces, mapCount, zipf := 2+r.IntN(30), 1+r.IntN(12), rand.NewZipf(r, 1.01+r.Float64(), 1+50*r.Float64(), 1<<r.IntN(18))
		separator := []string{"\t", "|"}[r.IntN(2)]
		leading, err := keyspec.NewLeading(keyspec.Order{}, "-k1,1", separator)
		store, storeErr := shuffle.NewStore(r.IntN(1<<20), t.TempDir())
		if err != nil || storeErr != nil {
			t.Fatal(err, storeErr)
		}
		var runs []shuffle.Run
		var samples []Sample
		var all []string
		groups := map[string]int{}
		for rank := range mapCount {
			keys := make([]string, r.IntN(60_000/mapCount))
			for i := range keys {
				group := fmt.Sprintf("%x%s", uint16(zipf.Uint64()*40503), separator)
				groups[group]++
				keys[i] = fmt.Sprint(group, r.IntN(100))
			}
			slices.Sort(keys)
			sink := shuffle.Sink{Writer: shuffle.NewWriter(store)}
			sink.Indexed = true
			for _, key := range keys {
				if err := sink.Add([]byte(key), []byte("some value")); err != nil {
					t.Fatal(err)
				}
			}
			run, _, err := sink.Finish()
			taken, takeErr := NewSampling(reduces, rank, 1/float64(mapCount)).Take(t.Context(), read(t, []shuffle.Run{run}), int64(len(keys)), &leading)
			if err != nil || takeErr != nil {
				t.Fatal(err, takeErr)
			}
			runs, samples, all = append(runs, run), append(samples, taken...), append(all, keys...)
		}

		var got []string
		largest, owners := 0, map[string]int{}
		for reduce, keys := range Ranges(samples, reduces) {
			share, err := shuffle.AppendRange(nil, runs, keys)
			if err != nil {
				t.Fatal(err)
			}
			reader := read(t, share)
			if err := reader.Each(t.Context(), func(key, _ []byte) error {
				group, _, _ := bytes.Cut(key, []byte(separator))
				if owner, seen := owners[string(group)]; seen && owner != reduce {
					return fmt.Errorf("%s is in ranges %d and %d", group, owner, reduce)
				}
				owners[string(group)], got = reduce, append(got, string(key))
				return nil
			}); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			largest = max(largest, int(reader.Records))
		}
		if slices.Sort(all); !slices.Equal(got, all) {
			t.Fatalf("seed %d: the ranges, read in order, are not the sorted whole", seed)
		}
		var sizes []int
		for _, group := range slices.Sorted(maps.Keys(groups)) {
			sizes = append(sizes, groups[group])
		}
		best := bestPossible(sizes, len(all), reduces)
		if worst = max(worst, float64(largest)/float64(best)); worst > 1.1 {
			t.Fatalf("seed %d: the largest of %d ranges has %d records, and %d is possible", seed, reduces, largest, best)
		}
		store.Close()
	}
	t.Logf("the largest range is at most %.3f times the best possible", worst)
}

func TestNoSamplesGiveOneRange(t *testing.T) {
	if ranges := Ranges(nil, 3); !ranges[0].ToEnd || ranges[1].ToEnd || ranges[2].ToEnd {
		t.Errorf("got %v", ranges)
	}
}
