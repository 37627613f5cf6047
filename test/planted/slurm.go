package planted

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kozo/internal/doctor"
	"kozo/test/chaos/fakeslurm"
)

// slurmSlots is what scripts/clusters/slurm has: three nodes of two cores.
const slurmSlots = 6

// onSlurm plants the faults of hosts and queues.
func (r *round) onSlurm() {
	r.slots = slurmSlots
	r.base = job{Files: r.files((5+r.random.IntN(2))*r.slots, 2000), Reduces: r.slots, MapCost: r.between(1.5, 2) / 2000}
	r.base.ReduceCost = r.between(1, 2) * float64(r.slots) / float64(r.base.records())
	base, nodes := r.healthy("base", r.base), []string{"n1", "n2", "n3"}
	seconds := func(low, high float64) time.Duration {
		return time.Duration(r.between(low, high) * float64(time.Second))
	}
	onNode := func(name string, cause doctor.Cause, fault func(j *job, node string)) {
		node := nodes[r.random.IntN(len(nodes))]
		label := Label{Engine: r.engine, Cause: cause, Twin: base}
		if r.engine == Slurm { // The stand-in's nodes all have this machine's name.
			label.Host = node
		}
		r.add(name, label, vary(r.base, func(j *job) { fault(j, node) }))
	}
	const thirdWave = "*_m_00001[2-7]_0@"
	onNode("slow-host", doctor.SlowHost, func(j *job, node string) { j.Victim, j.Slow = "*@"+node, r.between(2.5, 6) })
	onNode("failing-host", doctor.FailedAttempts, func(j *job, node string) {
		j.Victim, j.Slow, j.Fail = "*@"+node, r.between(0, 1), true
		j.Settings = []string{"mapreduce.map.maxattempts=1000"} // The node may be the first to join, and for a while the only one.
	})
	onNode("killed-in-reduce", doctor.FailedAttempts, func(j *job, node string) { j.Victim, j.Signal = "*_r_*_0@"+node, "KILL" })
	onNode("killed-in-map", doctor.FailedAttempts, func(j *job, node string) { j.Victim, j.Signal = thirdWave+node, "KILL" })
	onNode("frozen", doctor.FailedAttempts, func(j *job, node string) {
		j.Victim, j.Signal, j.Settings = thirdWave+node, "STOP", []string{fmt.Sprint("kozo.worker.timeout=", seconds(4, 10).Milliseconds())}
	})
	onNode("late-worker", doctor.IdleHost, func(j *job, node string) { j.Taken, j.Pause = []string{node}, seconds(9, 11) })
	r.plant(doctor.IdleHost, r.base, func(j *job) { j.Taken, j.Pause = nodes[:1+r.random.IntN(2)], time.Hour })
	r.plant(doctor.SlowStart, r.base, func(j *job) { j.Taken, j.Pause = nodes, seconds(9, 14) })

	r.healthy("brief-queue", vary(r.base, func(j *job) { j.Taken, j.Pause = nodes, seconds(1, 3) }))
	r.healthy("staggered", vary(r.base, func(j *job) { j.Taken, j.Pause = nodes[:1], seconds(1, 3) }))
	r.healthy("shared-hosts", vary(r.base, func(j *job) { j.Options = []string{"--workers", "6", "--worker-cpus", "1"} }))
	r.healthy("quick-failure", vary(r.base, func(j *job) { j.Victim, j.Fail = attempts("m", 0, "0"), true }))
	r.healthy("one-wave", vary(r.base, func(j *job) { j.Files, j.Reduces = j.Files[:r.slots], 0 }))
	r.healthy("two-sizes", vary(r.base, func(j *job) { j.Files = append(r.files(r.slots, 4000), r.files(2*r.slots, 600)...) }))
}

func (r Runner) onSlurm(ctx context.Context, run Run, dir string) ([]byte, error) {
	enter, j := filepath.Join(r.Cluster, "enter"), run.job
	if len(j.Taken) > 0 {
		holder := exec.CommandContext(ctx, enter, "srun", "--job-name=holder", "--exclusive", "--nodelist="+strings.Join(j.Taken, ","),
			"--nodes="+strconv.Itoa(len(j.Taken)), "sh", "-c", fmt.Sprintf("echo held; exec sleep %.1f", j.Pause.Seconds()))
		release, err := hold(holder)
		if err != nil {
			return nil, fmt.Errorf("take Slurm's nodes: %w", err)
		}
		defer release()
	}
	return runKozo(ctx, dir, "", enter, slices.Concat([]string{r.Program, "run", "--on", "slurm"}, j.clusterArguments(run.Name, dir)))
}

func (r Runner) onStandIn(ctx context.Context, run Run, dir string) ([]byte, error) {
	j := run.job
	prolog := fmt.Sprintf(`export SLURMD_NODENAME=n$NODE
		case ' %s ' in *" n$NODE "*) left=%d; while [ $((left -= 1)) -ge 0 ]; do sleep 0.5; done ;; esac`, strings.Join(j.Taken, " "), int(2*j.Pause.Seconds()))
	cluster, err := fakeslurm.New(filepath.Join(dir, "cluster"), r.Program, prolog)
	if err != nil {
		return nil, err
	}
	return runKozo(ctx, dir, cluster.Bin()+":", r.Program, slices.Concat([]string{"run"}, cluster.Options(), j.clusterArguments(run.Name, dir)))
}

func (j job) clusterArguments(name, dir string) []string {
	if j.Options == nil {
		j.Options = []string{"--workers", "3", "--worker-cpus", "2"}
	}
	return j.arguments(name, dir)
}

// hold starts an srun, and returns once its command has printed a line.
func hold(srun *exec.Cmd) (release func(), err error) {
	stdout, err := srun.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := srun.Start(); err != nil {
		return nil, err
	}
	release = func() {
		_ = srun.Process.Signal(syscall.SIGTERM) // It may have ended.
		_ = srun.Wait()
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
