package clusters

import (
	"strings"
	"testing"

	"kozo/test/kozotest"
)

func TestCommandsOnAClusterJob(t *testing.T) {
	onEachLong(t, func(t *testing.T, r *rig) {
		job := r.submit(firstMaps)
		holds := job.held(workers)
		job.until("status to show three attempts", func() bool { return len(r.status().Running) == workers })
		running := r.status()
		kozotest.Says(t, r.mustKozo("status"), "RUNNING", "worker-1", "worker-2", "worker-3", "live", running.Running[0].ID)
		trackers := r.MustRun("mapred", "job", "-list-active-trackers").Stdout
		for _, worker := range running.Workers {
			kozotest.Says(t, trackers, worker.Host)
		}
		release(holds)
		job.succeeds()

		serial := strings.TrimPrefix(running.ID, "job_")
		kozotest.Says(t, r.mustKozo("logs", "attempt_"+serial+"_m_000005_0"), "mapping on ")
		r.mustKozo("logs", "worker-2")
		kozotest.Says(t, r.mustKozo("doctor", "--json"), running.ID, `"SUCCEEDED"`, `"checks"`)
		r.mustKozo("report", "-o", "report.html")
		kozotest.Says(t, r.Read("report.html"), running.ID, running.Workers[workers-1].Host)
		r.mustKozo("replay", "attempt_"+serial+"_r_000002_0", "-D", "hold=none", "-o", "replayed")
		if r.Read("replayed") != r.Read("want/part-00002") {
			t.Error("the replayed reduce wrote other bytes than the job's")
		}
	})
}

func TestFailedScriptIsExplainedAndReplayed(t *testing.T) {
	onEachLong(t, func(t *testing.T, r *rig) {
		r.Script("map", `if grep -q ' 12345$'; then echo 'cannot count 12345' >&2; exit 7; fi`)
		for _, args := range [][]string{r.arguments(), {"replay"}} {
			if result := r.kozo(args...); result.Status != 1 || !strings.Contains(result.Stderr, "cannot count 12345") {
				t.Errorf("%s: exit %d\n%s", args[0], result.Status, result.Stderr)
			}
		}
		if logs := r.mustKozo("logs"); !strings.Contains(logs, "cannot count 12345") {
			t.Errorf("the logs are:\n%s", logs)
		}
		if names := r.published(); len(names) > 0 {
			t.Errorf("beside the input are %q", names)
		}
	})
}
