package clusters

import (
	"slices"
	"syscall"
	"testing"
)

// A worker with finished maps stops answering just before the reduces fetch from it, and is killed while they wait.
func TestWorkerKilledInShuffle(t *testing.T) {
	onEachLong(t, func(_ *testing.T, r *rig) {
		job := r.submit(firstMaps, "-D", "mapreduce.job.reduce.slowstart.completedmaps=1", "-D", "kozo.worker.timeout=600000")
		holds := job.held(workers)
		victim := holds[0]
		victim.release()
		job.until("the victim to finish its maps", func() bool { return job.status().MapsDone == mapCount-(workers-1) })
		victim.signal(syscall.SIGSTOP)
		release(holds[1:])
		job.until("the reduces to start", func() bool {
			now := job.status()
			return now.MapsDone == mapCount && len(now.Running) >= workers-1
		})
		victim.signal(syscall.SIGKILL)
		job.survives("map")
	})
}

func TestWorkerKilledInReduce(t *testing.T) {
	onEachLong(t, func(_ *testing.T, r *rig) {
		job := r.submit(slices.Concat(firstMaps, []string{"r_000000_0"}))
		release(job.held(workers))
		job.until("the maps to end", func() bool { return job.status().MapsDone == mapCount })
		job.held(1)[0].signal(syscall.SIGKILL)
		job.survives("reduce")
	})
}

// Nothing thaws the worker, so the launcher has to remove it.
func TestWorkerFrozen(t *testing.T) {
	onEachLong(t, func(_ *testing.T, r *rig) {
		job := r.submit(firstMaps, "-D", "kozo.worker.timeout=10000")
		holds := job.held(workers)
		holds[0].signal(syscall.SIGSTOP)
		release(holds[1:])
		job.survives("map")
	})
}

// Some workers are running and some are still in the queue. The rig checks that nothing is left after a minute.
func TestSubmitterKilled(t *testing.T) {
	onEachLong(t, func(t *testing.T, r *rig) {
		job := r.submit(firstMaps[:1], r.tooMany()...)
		job.held(1)
		job.untilWaiting()
		if err := job.cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		job.wait()
		if state := r.status().State; state != "DIED" || slices.Contains(r.published(), "out") {
			t.Errorf("the job is %s, and beside its input are %q", state, r.published())
		}
	})
}

func TestKillCommand(t *testing.T) {
	onEachLong(t, func(t *testing.T, r *rig) {
		job := r.submit(firstMaps)
		job.held(workers)
		r.mustKozo("kill", r.status().ID)
		if exit, state, names := job.wait(), r.status().State, r.published(); exit != 130 || state != "KILLED" || len(names) > 0 {
			t.Errorf("exit %d; the job is %s, and beside its input are %q", exit, state, names)
		}
	})
}
