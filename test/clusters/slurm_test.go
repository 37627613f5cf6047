package clusters

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kozo/test/kozotest"
)

func (r *rig) squeue(format string, options ...string) []string {
	lines := r.cluster.Ask(r.t, "enter", append([]string{"squeue", "--noheader", "--format=" + format}, options...)...)
	return slices.Sorted(slices.Values(lines))
}

func TestSlurmSpreadsWorkers(t *testing.T) {
	r := longRig(t, "slurm")
	job := r.submit(firstMaps)
	holds := job.held(workers)
	if got, want := r.squeue("%N %C %m"), []string{"n1 2 1800M", "n2 2 1800M", "n3 2 1800M"}; !slices.Equal(got, want) {
		t.Errorf("the jobs are %q, want %q", got, want)
	}
	release(holds)
	job.succeeds()
}

func TestSlurmGetsItsSettings(t *testing.T) {
	r := longRig(t, "slurm")
	r.Env = append(r.Env, "SLURM_LABELIO=1", "SLURM_STDINMODE=none", "SINFO_PARTITION=none")
	job := r.submit(firstMaps[:1], "--workers", "1", "--partition", "small", "--account", "physics", "--worker-cpus", "1",
		"--worker-memory", "300m", "--engine-option=--time=7", "--engine-option=--comment=a b; $c")
	holds := job.held(1)
	if got, want := r.squeue("%P %a %C %m %l %k"), []string{"small physics 1 300M 7:00 a b; $c"}; !slices.Equal(got, want) {
		t.Errorf("the jobs are %q, want %q", got, want)
	}
	release(holds)
	job.succeeds()
}

func TestSlurmRefuses(t *testing.T) {
	r := longRig(t, "slurm")
	r.refused(r.kozo(r.arguments("--partition", "gpu")...), "invalid partition specified: gpu", "--partition")
	r.refused(r.kozo(r.arguments("--worker-memory", "9g")...), "Memory specification can not be satisfied", "--worker-memory")
	r.refused(r.kozo(r.arguments("--worker-cpus", "9")...), "PartitionConfig", "--worker-cpus")
	r.refused(r.kozo(r.arguments("--engine-option=--colour")...), "unrecognized option '--colour'", "--engine-option")
	under := func(wrapper ...string) kozotest.Result {
		return r.Run(r.cluster.Path("enter"), slices.Concat(wrapper, []string{r.program()}, r.arguments())...)
	}
	r.refused(under("env", "SLURM_JOB_ID=99999"), "Invalid job id", "SLURM_JOB_ID")
	r.refused(under("salloc", "--nodes=1", "--ntasks=2"), "1 node with 2 CPUs", "--workers")
	r.MustRun("sh", "-c", `mkdir bin && for tool in sh awk tr grep; do ln -s "$(command -v $tool)" bin; done`)
	r.refused(under("env", "PATH="+r.Path("bin")), "srun is not on PATH", "login node")
}

func TestSlurmInsideAnAllocation(t *testing.T) {
	r := longRig(t, "slurm")
	job := r.submitUnder([]string{"salloc", "--nodes=3", "--ntasks-per-node=2", "--mem-per-cpu=400M"}, firstMaps)
	holds := job.held(workers)
	if jobs, steps := r.squeue("%N"), r.squeue("%N", "--steps"); len(jobs) != 1 || !slices.Equal(steps, []string{"n1", "n2", "n3"}) {
		t.Errorf("the jobs are on %q, and the steps on %q", jobs, steps)
	}
	holds[0].signal(syscall.SIGKILL)
	job.until("another worker to take its place", func() bool { return len(job.status().Workers) == workers+1 })
	release(holds[1:])
	job.survives("map")
}

// The submitter is itself on a node, in a step that holds all the allocation's CPUs and memory there.
func TestSlurmInsideABatchJob(t *testing.T) {
	r := longRig(t, "slurm")
	shared := strings.TrimPrefix(r.data, "file://")
	r.MustRun("cp", r.program(), "map", "reduce", "stop-words", shared)
	r.MustRun(r.cluster.Path("enter"), "sbatch", "--wait", "--nodes=3", "--exclusive", "--mem=0", "--chdir="+shared, "--output=log",
		"--export=PATH,KOZO_HOME="+shared+"/home", "--wrap",
		"srun --export=ALL --nodes=1 --ntasks=1 "+kozotest.CommandLine("./kozo", r.arguments()...))
	r.MustRun("diff", "-r", "want", shared+"/out")
}

// The allocation outlives the submitter, so its steps have to go by themselves, even one that is frozen.
func TestSlurmSubmitterKilledInsideAnAllocation(t *testing.T) {
	r := longRig(t, "slurm")
	job := r.submitUnder([]string{"salloc", "--nodes=3", "sh", "-c", `"$@" & echo $! >pid; wait; read -r _ <"$0"`, r.fifo("end")}, firstMaps)
	job.held(workers)[0].signal(syscall.SIGSTOP)
	r.MustRun("sh", "-c", "kill -KILL $(cat pid)")
	job.until("the steps to end", func() bool { return len(r.squeue("%i", "--steps")) == 0 })
	r.Write("end", "\n")
	job.wait()
}

func (r *rig) fifo(name string) string {
	r.MustRun("mkfifo", name)
	return r.Path(name)
}

func TestSlurmNodeLost(t *testing.T) {
	for name, wrapper := range map[string][]string{"login": nil, "allocation": {"salloc", "--nodes=3", "--no-kill"}} {
		t.Run(name, func(t *testing.T) {
			r := longRig(t, "slurm")
			job := r.submitUnder(wrapper, firstMaps[:2], "--workers", "2", "-D", "kozo.worker.timeout=10000")
			job.held(2)
			lost := job.status().Workers[0].Host
			r.cluster.Ask(t, "node", lost, "down")
			t.Cleanup(func() {
				r.cluster.Ask(t, "node", lost, "up")
				if out, err := exec.Command(r.cluster.Path("enter"), "srun", "--nodelist="+lost, "--chdir=/", "true").CombinedOutput(); err != nil {
					t.Errorf("%s did not come back: %v\n%s", lost, err, out)
				}
			})
			job.until("a worker on the third node", func() bool { return len(job.status().Workers) == 3 })
			release(job.held(1))
			job.survives("map")
		})
	}
}
