package chaos

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kozo/test/chaos/fakeslurm"
	"kozo/test/kozotest"
)

var taskTime = flag.Duration("task-time", 10*time.Second, "how long a heavy task of BenchmarkSlowWorker takes on a healthy worker")

// A shape is a job for workers of one slot each. The tasks of a light phase take a twentieth of a heavy one's time.
type shape struct {
	workers, maps, reduces int
	heavy                  string
}

// BenchmarkSlowWorker has one worker's scripts take five times as long, and reports the job's time over that of the
// healthy workers alone, with speculation and without. The scripts sleep, so the jobs overlap.
func BenchmarkSlowWorker(b *testing.B) {
	const stagger = 3 * time.Second
	shapes := []shape{
		{5, 8, 4, "both"}, {3, 12, 2, "maps"}, {3, 3, 8, "reduces"}, {3, 6, 1, "maps"}, {8, 16, 1, "maps"},
		{4, 4, 1, "maps"}, {4, 4, 4, "reduces"}, {4, 4, 3, "reduces"},
		{4, 3, 1, "maps"}, // the healthy workers need one wave, and nothing has shown which one is slow
	}
	for b.Loop() {
		var jobs sync.WaitGroup
		type row struct {
			name                   string
			healthy, with, without float64
		}
		var rows []*row
		for _, s := range shapes {
			for _, habit := range []string{"reads", "swallows"} {
				r := &row{name: fmt.Sprintf("%7d %4d %7d  %-7s  %-8s", s.workers, s.maps, s.reduces, s.heavy, habit)}
				rows = append(rows, r)
				for took, run := range map[*float64]func() float64{
					&r.healthy: s.prepare(b, habit, false, true), &r.with: s.prepare(b, habit, true, true), &r.without: s.prepare(b, habit, true, false),
				} {
					jobs.Go(func() { *took = run() })
				}
				time.Sleep(stagger)
			}
		}
		jobs.Wait()
		fmt.Println("workers maps reduces  heavy    script    healthy  with  without speculation")
		for _, r := range rows {
			fmt.Printf("%s  %5.1f s  %.2fx  %.2fx\n", r.name, r.healthy, r.with/r.healthy, r.without/r.healthy)
		}
	}
}

// prepare returns a function that runs the job, and gives the seconds from its submission to its end.
func (s shape) prepare(b *testing.B, habit string, slowed, speculate bool) func() float64 {
	// The slow worker joins first, so that it is sure to get a task.
	workers, prolog := s.workers, `if [ "$NODE" = 1 ]; then export SLOW_NODE=1; else sleep 0.2; fi`
	if !slowed {
		workers, prolog = workers-1, "sleep 0.2"
	}
	cluster, err := fakeslurm.New(b.TempDir(), filepath.Join(kozotest.BinDir(b), "kozo"), prolog)
	if err != nil {
		b.Fatal(err)
	}
	box := kozotest.NewWith(b, cluster.Bin(), kozotest.BinDir(b))
	box.Copy(".", os.DirFS("testdata"))
	// Input that is read bit by bit is several times what a script's pipe holds. Other input need not be large.
	size, mapsTo := 32<<10, "/dev/stdout"
	if habit == "reads" {
		if size = 4 << 20; s.heavy == "maps" {
			mapsTo = "/dev/null"
		} else {
			size *= (s.reduces + s.maps - 1) / s.maps
		}
	}
	var text strings.Builder
	for i, value := 0, strings.Repeat("v", 1000); text.Len() < size; i++ {
		fmt.Fprint(&text, i, "\t", value, "\n")
	}
	box.Write("in", text.String())
	script := func(phase string, size int, to string) string {
		steps, took := 1, taskTime.Seconds()
		if s.heavy != phase && s.heavy != "both" {
			took /= 20
		} else if habit == "reads" {
			steps = 12
		}
		nap := took / float64(steps)
		return fmt.Sprintf("./sleeper %d %d %.3f %.3f %s", steps, size/steps, nap, 5*nap, to)
	}
	args := slices.Concat([]string{"run", "--json"}, cluster.Options(), slices.Repeat([]string{"-input", "in"}, s.maps), []string{
		"--workers", fmt.Sprint(workers), "-output", "out", "-numReduceTasks", fmt.Sprint(s.reduces),
		"-mapper", script("maps", size, mapsTo), "-reducer", script("reduces", size*s.maps/s.reduces, "/dev/null"),
		"-D", fmt.Sprint("mapreduce.map.speculative=", speculate), "-D", fmt.Sprint("mapreduce.reduce.speculative=", speculate),
	})
	return func() float64 {
		var ended struct {
			Submit float64 `json:"submit_ms"`
			Finish float64 `json:"finish_ms"`
		}
		stdout, err := box.Command("kozo", args...).Output()
		if err != nil || json.Unmarshal(stdout, &ended) != nil {
			b.Errorf("%v: %s", err, stdout)
		}
		return (ended.Finish - ended.Submit) / 1000
	}
}
