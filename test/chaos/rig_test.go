package chaos

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kozo/internal/event"
	"kozo/internal/show"
	"kozo/test/chaos/fakeslurm"
	"kozo/test/kozotest"
)

// workerTimeout is the wait that most faults cost.
const workerTimeout = 4 * time.Second

// A rig runs one job on a cluster of its own, and answers its scripts and sruns (see testdata/gate.sh).
type rig struct {
	tb      testing.TB
	box     *kozotest.Sandbox
	cluster *fakeslurm.Cluster
	network *network
	job     job
	faults  []fault
	timeout time.Duration
	// gates holds the FIFOs.
	gates string

	// These hooks are called with mu held. admit says whether an srun may leave the queue.
	admit    func(node int) bool
	overhear func(passage)
	// assembled is called once all workers have joined, while each has a script that waits.
	assembled func()

	mu      sync.Mutex
	reached map[moment]int
	struck  int
	// queued has the sruns that wait. held has the first scripts, which wait until every worker has one, so that none
	// is left out of a short job.
	queued, held []arrival
	begun        bool
	// By node: what its scripts are to do, what is wrong with its link, and how many scripts are at the gate.
	orders, links map[int]string
	atGate        map[int]int
	// The processes that are stopped, by when they are thawed.
	frozen, untilLoss fakeslurm.Processes
	untilEnd          map[int]fakeslurm.Processes
	stderr            strings.Builder
}

type arrival struct {
	gate string
	node int
}

func newRig(tb testing.TB, j job, faults ...fault) *rig {
	if !hasNetwork && slices.ContainsFunc(faults, fault.needsNetwork) {
		tb.Skip("only Linux has a loopback address for each node")
	}
	r := &rig{
		tb: tb, job: j, faults: faults, timeout: kozotest.Patience, gates: tb.TempDir(), reached: map[moment]int{}, atGate: map[int]int{},
		orders: map[int]string{}, links: map[int]string{}, untilEnd: map[int]fakeslurm.Processes{},
	}
	gate, err := filepath.Abs("testdata/gate.sh")
	if err == nil {
		prolog := fmt.Sprintf("export CHAOS=%s; . %s; gate queue-$NODE", show.Command(r.gates), show.Command(gate))
		r.cluster, err = fakeslurm.New(tb.TempDir(), filepath.Join(kozotest.RaceBinDir(tb), "kozo"), prolog)
	}
	if err != nil {
		tb.Fatal(err)
	}
	r.box, r.network = kozotest.NewWith(tb, r.cluster.Bin(), kozotest.RaceBinDir(tb)), newNetwork(tb, r.judge)
	return r
}

// result is what `kozo run --json` prints.
type result struct {
	State    string
	Failure  *event.Failure
	Counters map[string]map[string]int64
}

// run runs the job here and then on the cluster. It fails the test unless that gives the same answer, or fails with no
// output, and leaves nothing behind. It returns the job's failure, if any.
func (r *rig) run(more ...string) *event.Failure {
	options := append([]string{"run"}, r.job.write(r.box)...)
	want := kozotest.Decode[result](r.tb, r.box.MustRun("kozo", append(options, "-output", "want")...).Stdout)
	before := r.names()
	got := kozotest.Decode[result](r.tb, r.submit(slices.Concat(options, r.cluster.Options(), []string{
		"-output", "out", "--workers", fmt.Sprint(r.job.Workers), "--worker-cpus", fmt.Sprint(r.job.Slots),
		"-D", fmt.Sprint("kozo.worker.timeout=", r.timeout.Milliseconds()),
	}, more)))
	r.network.close() // nothing else now touches the rig
	if got.State == string(event.Succeeded) {
		r.compare(got, want)
		before = append(before, r.box.Path("out"))
	} else if got.State != string(event.Failed) || got.Failure == nil || got.Failure.Summary == "" {
		r.tb.Errorf("the job ended as %+v", got)
	}
	if left := slices.DeleteFunc(r.names(), func(name string) bool { return slices.Contains(before, name) }); len(left) > 0 {
		r.tb.Errorf("left behind: %q", left)
	}
	return got.Failure
}

// names lists what is beside the output, and in the temporary folders of the submitter and the nodes.
func (r *rig) names() []string {
	beside, _ := filepath.Glob(r.box.Path("*"))
	temporary, _ := filepath.Glob(r.box.Path("../tmp/*"))
	return slices.Concat(beside, temporary, r.cluster.Files())
}

var exactCounter = regexp.MustCompile(`^(map|reduce|(MAP|COMBINE|REDUCE)_(IN|OUT)PUT_(RECORDS|GROUPS|BYTES)|BYTES_(READ|WRITTEN))$`)

func (r *rig) compare(got, want result) {
	for group, counters := range want.Counters {
		for name, count := range counters {
			if exactCounter.MatchString(name) && got.Counters[group][name] != count {
				r.tb.Errorf("the counter %s is %d, want %d", name, got.Counters[group][name], count)
			}
		}
	}
	gotFiles, wantFiles := r.box.Files("out"), r.box.Files("want")
	entries, _ := filepath.Glob(r.box.Path("out/*"))
	if len(entries) != len(wantFiles) {
		r.tb.Errorf("the output has %q, want %q", entries, slices.Sorted(maps.Keys(wantFiles)))
	}
	for name, content := range wantFiles {
		if difference := kozotest.Difference(gotFiles[name], content); difference != "" {
			r.tb.Errorf("%s: %s", name, difference)
		}
	}
}

// submit runs kozo until it and every process that descends from it have ended, and returns its stdout.
func (r *rig) submit(args []string) string {
	defer r.listen()()
	cmd := r.box.Command("kozo", args...)
	var stdout strings.Builder
	// All descendants inherit this pipe, under a number that none of them uses, so it ends when the last one does.
	alive, inherited, err := os.Pipe()
	if err != nil {
		r.tb.Fatal(err)
	}
	defer alive.Close()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &stdout, stderrOf{r}, append(make([]*os.File, 6), inherited)
	err = cmd.Run()
	inherited.Close()
	r.tb.Logf("%+v\n%s: %v\n%s", r.job, kozotest.CommandLine("kozo", args...), err, r.said())
	r.bringBack()
	_ = alive.SetReadDeadline(time.Now().Add(kozotest.Patience))
	if _, err := io.ReadAll(alive); err != nil {
		r.tb.Error("a process is left")
		r.mu.Lock()
		defer r.mu.Unlock()
		slices.Concat(r.frozen, r.untilLoss).Signal(syscall.SIGCONT)
	}
	return stdout.String()
}

// bringBack thaws the nodes that have outlasted the job. Their scripts get a head start, in which to do harm.
func (r *rig) bringBack() {
	r.mu.Lock()
	late := maps.Clone(r.untilEnd)
	r.mu.Unlock()
	for node, processes := range late {
		processes.Scripts().Signal(syscall.SIGCONT)
		for deadline := time.Now().Add(workerTimeout); r.waitingOn(node) && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		processes.Signal(syscall.SIGCONT)
	}
}

func (r *rig) waitingOn(node int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.atGate[node] > 0 && r.orders[node] == ""
}

func (r *rig) said() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stderr.String()
}

type stderrOf struct{ *rig }

func (r stderrOf) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if strings.Contains(string(p), " was lost") {
		r.untilLoss.Signal(syscall.SIGCONT)
		r.untilLoss = nil
	}
	return r.stderr.Write(p)
}
