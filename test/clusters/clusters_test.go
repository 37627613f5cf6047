// Package clusters runs the same jobs and faults on each real engine, through what scripts/clusters provides.
// A cluster serves one test at a time, since a test takes whatever runs there for its own.
package clusters

import (
	"strings"
	"syscall"
	"testing"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

// onEach runs a test on each engine.
func onEach(t *testing.T, test func(*testing.T, *rig)) {
	kozotest.OnEachCluster(t, func(t *testing.T, cluster kozotest.Cluster) { test(t, newRig(t, cluster)) })
}

// onEachLong is onEach for a test that CI leaves out.
func onEachLong(t *testing.T, test func(*testing.T, *rig)) {
	kozotest.NeedLong(t)
	onEach(t, test)
}

// longRig is for a test of one engine, which CI leaves out.
func longRig(t *testing.T, engine string) *rig {
	kozotest.NeedLong(t)
	return newRig(t, kozotest.NeedCluster(t, engine))
}

func TestJob(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		job := r.submit(firstMaps)
		release(job.held(workers))
		ended := job.succeeds()
		if len(ended.Workers) != workers || ended.Attempts["map"].Killed+ended.Attempts["reduce"].Killed > 0 {
			t.Errorf("a healthy job had the workers %v and the attempts %v", ended.Workers, ended.Attempts)
		}
		if names := r.published(); len(names) != 1 {
			t.Errorf("beside the input are %q", names)
		}
	})
}

func TestWorkerKilledInMap(t *testing.T) {
	onEach(t, func(_ *testing.T, r *rig) {
		job := r.submit(firstMaps)
		holds := job.held(workers)
		holds[0].signal(syscall.SIGKILL)
		job.until("another worker to take its place", func() bool { return len(job.status().Workers) == workers+1 })
		release(holds[1:])
		job.survives("map")
	})
}

// survives is succeeds for a job that lost a worker, and with it an attempt of that phase.
func (s *submitter) survives(phase string) {
	s.t.Helper()
	if ended := s.succeeds(); ended.Attempts[phase].Killed == 0 {
		s.t.Errorf("no %s was lost: %v", phase, ended.Attempts)
	}
	if text := s.mustKozo("status"); !strings.Contains(text, "lost") {
		s.t.Errorf("no worker is shown as lost:\n%s", text)
	}
}
