// Package metamorphic checks that memory, slots, spills and retries never change a job's answer.
package metamorphic

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

var (
	firstSeed = flag.Uint64("seed", 0, "seed of the first job; each further job adds 1")
	jobCount  = flag.Uint64("jobs", 12, "number of jobs; any 12 in a row cover every shape of data with every kind of job")
)

func TestMain(m *testing.M) { kozotest.Main(m) }

// A shape is a kind of data that takes its own path through a sorter.
type shape struct {
	name string
	word func(*rand.Rand) string
	pad  func(*rand.Rand) int // how many bytes to add to a value
}

var shapes = []shape{
	{
		"repeats",
		func(r *rand.Rand) string { return fmt.Sprint("w", r.IntN(1+r.IntN(1+r.IntN(300)))) },
		func(r *rand.Rand) int { return r.IntN(150) },
	},
	{
		"prefixes",
		func(r *rand.Rand) string { return strings.Repeat("/shared", 10+r.IntN(3)) + fmt.Sprint(r.IntN(5000)) },
		func(r *rand.Rand) int { return r.IntN(80) },
	},
	{
		"scattered",
		func(r *rand.Rand) string { return fmt.Sprintf("%x%c", r.Uint64()>>r.IntN(64), 'x'+r.Int32N(500)) },
		func(r *rand.Rand) int { return r.IntN(200) },
	},
	{
		"large",
		func(r *rand.Rand) string { return strings.Repeat("k", 1<<r.IntN(17)) + fmt.Sprint(r.IntN(3)) },
		func(r *rand.Rand) int { return r.IntN(1 << r.IntN(22)) },
	},
}

// A job sorts its files' records, perhaps with a combiner or a secondary sort.
type job struct {
	files               [][]record
	reduces             int
	combined, secondary bool
	blockSize           int
}

// leastMemory is the smallest budget that kozo accepts. One job in three has more data than that.
const leastMemory = 32 << 20

func newJob(r *rand.Rand, seed uint64, s shape) job {
	j := job{reduces: 1 + r.IntN(1+r.IntN(5)), combined: seed%3 == 1, secondary: seed%3 == 2, blockSize: 1 << 30}
	size := 4 << 20
	if seed/4%3 == 0 {
		size = leastMemory * 5 / 4
	}
	if !j.combined { // the model combines whole files
		j.blockSize = size/(1+r.IntN(12)) + r.IntN(1000)
	}
	j.files = make([][]record, 1+r.IntN(4))
	serial := 0
	for i := range j.files {
		// Sizes differ, so that the order of the maps is not that of the files.
		for left := size/len(j.files) + r.IntN(size/8); left > 0; serial++ {
			// Values are distinct and in no order of their own, so only a stable sort gets them right.
			value := fmt.Sprintf("%08x%s", uint32(serial)*2654435761, strings.Repeat("v", s.pad(r)))
			next := record{s.word(r), r.IntN(41) - 20, value}
			j.files[i] = append(j.files[i], next)
			left -= len(next.word) + len(next.value)
		}
	}
	return j
}

func (j job) options() []string {
	options := []string{
		"-D", fmt.Sprint("fs.local.block.size=", j.blockSize), "-files", "map,combine,reduce",
		"-input", "in", "-mapper", "map", "-reducer", "reduce", "-numReduceTasks", fmt.Sprint(j.reduces),
	}
	if j.combined {
		options = append(options, "-combiner", "combine")
	}
	if j.secondary {
		options = slices.Concat([]string{
			"-D", "stream.num.map.output.key.fields=2",
			"-D", "mapreduce.partition.keypartitioner.options=-k1,1",
			"-D", "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr",
			"-D", "mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
		}, options, []string{"-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"})
	}
	return options
}

// A tuning is a way to run a job that must not show in its answer.
type tuning struct {
	name              string
	properties, flags []string
}

func tunings(r *rand.Rand) []tuning {
	spills := func() []string {
		return []string{"-D", fmt.Sprint("io.sort.mb=", 1+r.IntN(2)), "-D", fmt.Sprint("io.sort.factor=", 2+r.IntN(4))}
	}
	squeeze := func() []string {
		return []string{"--memory", fmt.Sprint(leastMemory>>20, "M"), "--slots", fmt.Sprint(1 + r.IntN(4))}
	}
	return []tuning{
		{name: "defaults"},
		{name: "memory", flags: squeeze()},
		{name: "spills", properties: spills(), flags: []string{"--slots", fmt.Sprint(1 + r.IntN(8))}},
		{
			name:       "retries",
			properties: append(spills(), "-D", "mapreduce.map.maxattempts=3", "-D", "mapreduce.reduce.maxattempts=2"),
			flags:      append(squeeze(), "-cmdenv", "FLAKY=yes"),
		},
	}
}

// flaky returns a line of shell that, under FLAKY, makes the given attempt of a task fail after part of its output.
func flaky(attempt int) string {
	return fmt.Sprintf(`case $FLAKY$mapreduce_task_attempt_id in yes*_%d) head -c 1500000; exit 3; esac`, attempt)
}

func TestTuningNeverChangesTheAnswer(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*jobCount; seed++ {
		s := shapes[seed%uint64(len(shapes))]
		t.Run(fmt.Sprintf("seed=%d,%s", seed, s.name), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 0))
			j, box := newJob(r, seed, s), kozotest.New(t)
			for i, records := range j.files {
				box.Write(fmt.Sprint("in/", i), text(records))
			}
			box.Script("map", flaky(0), "exec cat")
			box.Script("combine", flaky(1), "exec "+combineScript)
			box.Script("reduce", flaky(0), "exec cat")
			wantFiles, wantCounters := j.model()

			for _, tuning := range tunings(r) {
				args := slices.Concat([]string{"streaming", "-fs", "file:///"}, tuning.properties, j.options(),
					tuning.flags, []string{"-output", tuning.name})
				result := box.MustRun("mapred", args...)
				if got := result.RecordCounters(); !maps.Equal(got, wantCounters) {
					t.Errorf("counters are %v, want %v", got, wantCounters)
				}
				if failed := result.Counters()["Failed reduce tasks"]; tuning.name == "retries" && failed == 0 {
					t.Error("no attempt failed")
				}
				files := box.Files(tuning.name)
				if got, want := slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(wantFiles)); !slices.Equal(got, want) {
					t.Errorf("files are %q, want %q", got, want)
				}
				for name, want := range wantFiles {
					if difference := kozotest.Difference(files[name], want); difference != "" {
						t.Errorf("%s: %s", name, difference)
					}
				}
				if t.Failed() {
					t.Fatalf("the job: %s\nto repeat it: go test ./test/metamorphic -seed %d -jobs 1",
						kozotest.CommandLine("mapred", args...), seed)
				}
			}
		})
	}
}
