package pages

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/id"
)

// recordJob writes the history of a made-up job with four reduces, one of which gets a hot key. It returns the folder.
func recordJob(tb testing.TB, maps, hosts, slots int) string {
	dir, random := tb.TempDir(), rand.New(rand.NewPCG(1, 2))
	job, began := id.Job(fmt.Sprintf("job_1800000000000_%04d", maps)), time.UnixMilli(1800000000000)
	recorder := history.NewRecorder(dir)
	recorder.Print(event.Submitted{Time: began, Job: job, Name: "made up", User: "user"})
	recorder.Print(event.Planned{Time: began, Maps: maps, Reduces: 4})
	for host := range hosts {
		recorder.Print(event.WorkerJoined{Time: began, Name: fmt.Sprint(host), Host: fmt.Sprint("node", host), Slots: slots})
	}
	free := slices.Repeat([]time.Time{began}, hosts*slots)
	run := func(phase id.Phase, number int, length time.Duration, outcome event.Outcome) {
		attempt, lane := id.Attempt{Task: id.Task{Job: job, Phase: phase, Number: number}}, number%len(free)
		started := event.AttemptStarted{Time: free[lane], Attempt: attempt, Worker: fmt.Sprint(lane / slots), Slot: lane % slots}
		if phase == id.Map {
			started.Input = fmt.Sprintf("hdfs://cluster/logs/day-%06d:0+134217728", number)
		}
		recorder.Print(started)
		outcome.SortDone, free[lane] = free[lane].Add(time.Second), free[lane].Add(length)
		recorder.Print(event.AttemptEnded{Time: free[lane], Attempt: attempt, State: event.Succeeded, Outcome: outcome})
	}
	for number := range maps {
		run(id.Map, number, time.Duration(9000+random.IntN(2000))*time.Millisecond,
			event.Outcome{Counters: counter.Set{counter.MapInputRecords: 1e6, counter.MapOutputRecords: 1e6}})
	}
	free = slices.Repeat([]time.Time{slices.MaxFunc(free, time.Time.Compare)}, len(free))
	for number, millions := range []int64{1, 20, 1, 1} {
		outcome := event.Outcome{Counters: counter.Set{counter.ReduceInputRecords: millions * 1e6, counter.ReduceInputGroups: 1000}}
		if millions > 1 {
			outcome.HeavyKeys = []event.KeyCount{{Key: "popular", Records: (millions - 1) * 1e6}}
		}
		run(id.Reduce, number, time.Duration(1+4*millions)*time.Second, outcome)
	}
	recorder.Print(event.Ended{Time: slices.MaxFunc(free, time.Time.Compare), State: event.Succeeded})
	if err := recorder.Close(); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Benchmark100kAttempts writes both files, opens the page, and zooms from the whole job in and out, a step each frame.
func Benchmark100kAttempts(b *testing.B) {
	box := newSandbox(b)
	for _, shape := range [][2]int{{1, 4}, {70, 4}, {1000, 8}} {
		dir, lanes := recordJob(b, 100_000, shape[0], shape[1]), shape[0]*shape[1]
		for _, file := range []string{"job.xlsx", "job.html"} {
			b.Run(fmt.Sprintf("%d lanes/%s", lanes, file), func(b *testing.B) {
				for b.Loop() {
					cmd := box.Command("kozo", "report", dir, "-o", file)
					if err := cmd.Run(); err != nil {
						b.Fatal(err)
					}
					b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
				}
				if info, err := os.Stat(box.Path(file)); err == nil {
					b.ReportMetric(float64(info.Size())/1e6, "file-MB")
				}
			})
		}
		b.Run(fmt.Sprintf("%d lanes/open", lanes), func(b *testing.B) {
			tab := newBrowser(b)
			for b.Loop() {
				tab.open("file://" + box.Path("job.html"))
				tab.await("#range", "100,004 attempts")
				tab.picture()
			}
			x, _ := tab.onLanes(0.5)
			frames := evaluate[[]float64](tab, fmt.Sprintf(`(async () => {
				const frames = [];
				for (let i = 0, last = await new Promise(requestAnimationFrame); i < 100; i++) {
					document.querySelector(".lanes").dispatchEvent(new WheelEvent("wheel", {ctrlKey: true, deltaY: i < 50 ? -10 : 10, clientX: %f}));
					frames.push(-last + (last = await new Promise(requestAnimationFrame)));
				}
				return frames.sort((a, b) => a - b);
			})()`, x))
			b.ReportMetric(frames[50], "median-frame-ms")
			b.ReportMetric(frames[99], "worst-frame-ms")
		})
	}
}
