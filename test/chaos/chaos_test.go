// Package chaos runs jobs on real worker processes, and harms those as the job reaches chosen steps. Each job must give
// a local run's bytes and record counters, or fail clearly with no output, and must leave no process and no file.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kozo/internal/event"
	"kozo/test/kozotest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
	schedules = flag.Uint64("schedules", 10, "how many seeded schedules to run")
	atOnce    = flag.Int("at-once", 12, "how many jobs run at once; they mostly wait")
)

func TestMain(m *testing.M) { kozotest.Main(m) }

// A crowd runs subtests side by side. t.Parallel would allow only one for each core.
type crowd struct {
	t       *testing.T
	turns   chan struct{}
	running sync.WaitGroup
}

func newCrowd(t *testing.T) *crowd {
	t.Parallel()
	return &crowd{t: t, turns: make(chan struct{}, *atOnce)}
}

func (c *crowd) run(name string, test func(*testing.T)) {
	c.turns <- struct{}{}
	c.running.Go(func() {
		defer func() { <-c.turns }()
		c.t.Run(name, test)
	})
}

// judged runs the job of a new rig, and asks judge whether it went as planned. A worker or a proxy that a loaded
// machine starves for a whole time-out is one more fault, so a job that did not is run again with a longer one.
// A wrong answer, or anything left behind, fails the test at once.
func judged(t *testing.T, prepare func() *rig, judge func(*rig, *event.Failure) error) {
	kozotest.WithLeeway(t, func(stretch int) error {
		r := prepare()
		r.timeout = workerTimeout * time.Duration(stretch)
		return judge(r, r.run())
	})
}

// survives runs a job that must succeed, in which every fault must strike, and whose user must be told some words.
func survives(t *testing.T, words string, prepare func() *rig) {
	judged(t, prepare, func(r *rig, failure *event.Failure) error {
		if failure != nil {
			return fmt.Errorf("the job failed: %s", failure.Text())
		}
		if r.struck < len(r.faults) {
			return fmt.Errorf("%d of %d faults struck", r.struck, len(r.faults))
		}
		return kozotest.Lacks(r.said(), words)
	})
}

func rigFor(t *testing.T, j job, faults ...fault) func() *rig {
	return func() *rig { return newRig(t, j, faults...) }
}

func TestFaults(t *testing.T) {
	crowd := newCrowd(t)
	defer crowd.running.Wait()
	crowd.run("firewall", func(t *testing.T) {
		judged(t, func() *rig {
			r := newRig(t, plainJob(), fault{harm: "refuse", at: inMap, nth: 1})
			for node := range 100 {
				r.links[node] = "refuse"
			}
			return r
		}, func(_ *rig, failure *event.Failure) error {
			// It succeeds if the one worker that is left has come to hold every map's output.
			if failure != nil && !strings.Contains(failure.Fix, "kozo.worker.ports") {
				return fmt.Errorf("the job failed with: %s", failure.Text())
			}
			return nil
		})
	})
	for _, c := range []struct {
		fault
		words string
	}{
		{fault{harm: "freeze", at: inMap, nth: 5}, "silent"},
		{fault{harm: "freeze", at: inShuffle, nth: 1}, ""},
		{fault{harm: "freeze", at: inReduce, nth: 1}, "silent"},
		{fault{harm: "return", at: inMap, nth: 4}, "silent"},
		{fault{harm: "return", at: inReduce, nth: 2}, "silent"},
		{fault{harm: "return-after-end", at: inMap, nth: 4}, "silent"},
		{fault{harm: "return-after-end", at: inReduce, nth: 1}, "silent"},
		{fault{harm: "isolate", at: inMap, nth: 1}, "was lost"},
		{fault{harm: "isolate", at: inShuffle, nth: 1}, ""},
		{fault{harm: "refuse", at: inMap, nth: 1}, "was lost"},
		{fault{harm: "garble", at: inMap, nth: 1}, "was lost"},
		{fault{harm: "flip", at: inShuffle, nth: 1}, ""},
		{fault{harm: "cut", at: inShuffle, nth: 1}, ""},
		{fault{harm: "kill", at: inMap, nth: 5}, "was lost"},
		{fault{harm: "kill", at: inShuffle, nth: 1}, ""},
		{fault{harm: "kill", at: inReduce, nth: 1}, "was lost"},
		{fault{harm: "terminate", at: inReduce, nth: 1}, "SIGTERM"},
		{fault{harm: "fail", at: inMap, nth: 1}, "will be tried again"},
		{fault{harm: "slow", at: inMap, nth: 1}, ""},
	} {
		crowd.run(c.String(), func(t *testing.T) { survives(t, c.words, rigFor(t, plainJob(), c.fault)) })
	}
	crowd.run("one of two is isolated", func(t *testing.T) {
		j := plainJob()
		j.Workers, j.Reduces = 2, 1
		survives(t, "was lost", rigFor(t, j, fault{harm: "isolate", at: inMap, nth: 1}))
	})
	crowd.run("balanced, and a worker is replaced among the reduces", func(t *testing.T) {
		j := plainJob()
		j.Order, j.Reduces = "balanced", 4
		survives(t, "was lost", rigFor(t, j, fault{harm: "refuse", at: inMap, nth: 1}))
	})
	crowd.run("frozen and outrun", func(t *testing.T) {
		j := plainJob()
		j.Speculates = true
		survives(t, "", rigFor(t, j, fault{harm: "return-after-end", at: inReduce, nth: 3}))
	})
	crowd.run("several", func(t *testing.T) {
		survives(t, "was lost", rigFor(t, plainJob(), fault{harm: "fail", at: inMap, nth: 1}, fault{harm: "kill", at: inMap, nth: 2},
			fault{harm: "flip", at: inShuffle, nth: 1}, fault{harm: "return", at: inReduce, nth: 2}))
	})
	crowd.run("the first to join fails", func(t *testing.T) {
		survives(t, "will be tried again", func() *rig {
			r := newRig(t, plainJob())
			r.begun, r.orders[1] = true, "exit 1"
			r.admit = func(node int) bool { return node == 1 || r.reached[inMap] >= 3 }
			return r
		})
	})
	crowd.run("all fail", func(t *testing.T) {
		r := newRig(t, plainJob(), fault{harm: "fail", at: inMap, nth: 1}, fault{harm: "fail", at: inMap, nth: 2},
			fault{harm: "fail", at: inMap, nth: 3})
		if failure := r.run(); failure == nil || !strings.Contains(failure.Text(), "exited with status 1") {
			t.Errorf("the job's failure is %+v", failure)
		}
	})
}

func TestSchedules(t *testing.T) {
	crowd := newCrowd(t)
	var right, failed, repeated, planned, struck, lost atomic.Int64
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		crowd.run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			j := randomJob(random)
			var faults []fault
			for range pick(random, 1, 1, 2, 2, 3, 4) {
				if f := randomFault(random, j); hasNetwork || !f.needsNetwork() {
					faults = append(faults, f)
				}
			}
			t.Logf("%v; to repeat: go test ./test/chaos -run TestSchedules -v -seed %d -schedules 1", faults, seed)
			judged(t, rigFor(t, j, faults...), func(r *rig, failure *event.Failure) error {
				// Several faults may be too many for a job, but a failure is believed only with more time.
				if failure != nil && (len(faults) <= 1 || r.timeout == workerTimeout) {
					repeated.Add(1)
					return fmt.Errorf("the job failed: %s", failure.Text())
				}
				planned.Add(int64(len(faults)))
				struck.Add(int64(r.struck))
				lost.Add(int64(strings.Count(r.said(), " was lost,") + strings.Count(r.said(), " was lost:")))
				switch {
				case t.Failed():
				case failure == nil:
					right.Add(1)
				default:
					failed.Add(1)
					t.Logf("seed %d failed clearly under %v: %s", seed, faults, failure.Summary)
				}
				return nil
			})
		})
	}
	crowd.running.Wait()
	t.Logf("of %d schedules, %d gave the right answer and %d failed clearly (%d runs were repeated); %d of %d faults struck, and %d workers were lost",
		*schedules, right.Load(), failed.Load(), repeated.Load(), struck.Load(), planned.Load(), lost.Load())
}
