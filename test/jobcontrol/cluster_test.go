package jobcontrol

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kozo/test/chaos/fakeslurm"
	"kozo/test/kozotest"
)

// newClusterBox returns the options of a job of three maps, on one worker at a time. The second map kills the first
// worker. No worker starts until the file "go" exists, and the third map waits for the file "finish".
func newClusterBox(t *testing.T) (*kozotest.Sandbox, []string) {
	gates := t.TempDir()
	await := func(name string) string {
		return "until [ -e '" + filepath.Join(gates, name) + "' ] || [ ! -d '" + gates + "' ]; do sleep 0.05; done"
	}
	cluster, err := fakeslurm.New(t.TempDir(), filepath.Join(kozotest.RaceBinDir(t), "kozo"), await("go")+`; echo "booted $NODE" >&2`)
	if err != nil {
		t.Fatal(err)
	}
	box := kozotest.NewWith(t, cluster.Bin(), kozotest.RaceBinDir(t))
	box.MustRun("ln", "-s", gates, "gates")
	for _, name := range []string{"aaa", "bb", "c"} {
		box.Write("in/"+name, name+"\n")
	}
	box.Script("map.sh", "cat", `case $mapreduce_task_attempt_id in *_m_000001_0) kill -9 $PPID;; *_m_000002_*) `+await("finish")+";; esac")
	return box, append(cluster.Options(), "--workers", "1", "-input", "in", "-output", "out", "-file", "map.sh", "-mapper", "map.sh", "-reducer", "cat")
}

func awaitStatus(t *testing.T, box *kozotest.Sandbox, reached func(status) bool) (job status) {
	t.Helper()
	kozotest.Await(t, func() error {
		if job = statusOf(t, box); reached(job) {
			return nil
		}
		if job.State != "RUNNING" {
			t.Fatalf("the job ended as %+v", job)
		}
		return fmt.Errorf("the job has got no further than %+v", job)
	})
	return job
}

func TestAClusterJobInTheBackground(t *testing.T) {
	box, options := newClusterBox(t)
	id := strings.TrimSpace(box.MustRun("kozo", append([]string{"run", "-background"}, options...)...).Stdout)
	defer box.Run("kozo", "kill", id)
	if job := awaitStatus(t, box, func(job status) bool { return job.Waiting != "" }); len(job.Workers) > 0 {
		t.Errorf("before any worker: %+v", job)
	}
	box.Write("gates/go", "")
	awaitStatus(t, box, func(job status) bool {
		return slices.ContainsFunc(job.Running, func(a struct{ ID, Input string }) bool { return strings.Contains(a.ID, "_m_000002_") })
	})
	expect(t, box.Run("kozo", "status"), 0, "cluster: slurm, 1 of 1 worker\n", "  live  ", "\nworker-1 was lost: ")
	if trackers := box.MustRun("mapred", "job", "-list-active-trackers").Stdout; strings.Count(trackers, "\n") != 1 || !strings.HasSuffix(trackers, ":"+id+"/worker-2\n") {
		t.Errorf("the active trackers are %q", trackers)
	}
	box.Write("gates/finish", "")
	job := awaitStatus(t, box, func(job status) bool { return job.State == "SUCCEEDED" })
	if job.Attempts.Map != (tally{Succeeded: 3, Killed: 2}) || job.Workers[0].State != "lost" || job.Workers[1].State != "done" || job.Waiting != "" {
		t.Errorf("at the end: %+v", job)
	}
	expect(t, box.Run("kozo", "logs", "worker-1"), 0, "booted 1\n")
	expect(t, box.Run("kozo", "logs", id, "worker-3"), 1, "has no worker-3")
	expect(t, box.Run("kozo", "logs", id, "../spec"), 2, "neither launcher nor")
	expect(t, box.Run("kozo", "doctor"), 0, "2 went with a lost host", "worker-1 (")
	expect(t, box.Run("kozo", "replay", "attempt"+strings.TrimPrefix(id, "job")+"_m_000000_0"), 0, "aaa\n")
	box.Script("map.sh", "cat")
	expect(t, box.Run("kozo", append([]string{"try", "--scratch", "/on/the/nodes"}, options...)...), 0, "after the reducer")
}

func TestTheHadoopFaceTellsOfALostWorker(t *testing.T) {
	box, options := newClusterBox(t)
	box.Write("gates/go", "")
	box.Write("gates/finish", "")
	ran := box.Run("mapred", append([]string{"streaming", "-fs", "file:///"}, options...)...)
	expect(t, ran, 0, "INFO kozo.Job: asked slurm for 1 worker\n", "WARN kozo.Job: worker-1 on ", "was lost, with the output of 1 map: ", " map 100% reduce 100%")
	t.Run("and Hadoop reads the history", func(t *testing.T) {
		expect(t, sameView(t, realHadoop(t), box, statusOf(t, box).History), 0, "\nMap\t5\t3\t\t0\t2\t", "its output was lost with worker-1")
	})
}
