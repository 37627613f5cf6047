package conformance

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"kozo/test/kozotest"
)

var (
	sample = flag.Int("sample", 0, "on a cluster: run only this `many` of the cases that apply")
	seed   = flag.Uint64("seed", 1, "with -sample: picks the cases")
)

// TestOnCluster sends each case's jobs to two workers. -parallel says how many cases run at once.
func TestOnCluster(t *testing.T) {
	kozotest.NeedLong(t)
	cases, jobless := casesWithJobs(t)
	apply := len(cases)
	if 0 < *sample && *sample < apply {
		rand.New(rand.NewPCG(*seed, 0)).Shuffle(apply, func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		cases = cases[:*sample]
	}
	kozotest.OnEachCluster(t, func(t *testing.T, cluster kozotest.Cluster) {
		var ran, same, refused atomic.Int64
		t.Cleanup(func() {
			t.Logf("%d of the %d cases that apply ran, and %d gave Hadoop's answer; in %d the job ended before it had a worker; "+
				"%d more run no job", ran.Load(), apply, same.Load(), refused.Load(), jobless)
		})
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				ran.Add(1)
				box := kozotest.New(t)
				box.Dir = sharedFolder(t, cluster)
				if check(t, box, jobOn(t, cluster), c, "") {
					same.Add(1)
				}
				if !hadWorker(t, box) {
					refused.Add(1)
					if regexp.MustCompile(`(?m)^Map input=`).MatchString(c.want) {
						t.Error("the job did not run on the cluster")
					}
				}
			})
		}
	})
}

func casesWithJobs(t *testing.T) (cases []testCase, jobless int) {
	runsJob := regexp.MustCompile(`(?m)(^|[;&(] *|do |^ +)job `)
	for topic, path := range caseFiles(t) {
		for _, c := range readCases(t, path).cases {
			if c.name = topic + "/" + c.name; runsJob.MatchString(c.script) {
				cases = append(cases, c)
			} else {
				jobless++
			}
		}
	}
	return cases, jobless
}

// jobOn redefines lib.sh's function.
func jobOn(t *testing.T, cluster kozotest.Cluster) string {
	hadoop := kozotest.CommandLine(cluster.Path("enter"), filepath.Join(kozotest.BinDir(t), "hadoop"))
	options := kozotest.CommandLine("--workers", append([]string{"2", "--worker-cpus", "1"}, cluster.Options(t)...)...)
	return `job() { report ` + hadoop + ` jar "$JAR" -fs file:/// ` + options + ` "$@"; }` + "\n"
}

func sharedFolder(t *testing.T, cluster kozotest.Cluster) string {
	dir, err := os.MkdirTemp(cluster.Path("shared"), "case") //nolint:usetesting // the nodes must see it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func hadWorker(t *testing.T, box *kozotest.Sandbox) bool {
	t.Helper()
	return strings.Contains(box.Run("kozo", "status", "--json", filepath.Join(box.Home, "jobs")).Stdout, `"worker-`) // the first to say hello may not be the first to join
}
