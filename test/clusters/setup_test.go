package clusters

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

// refused checks that a job failed before any attempt, with a fix and with all these words.
func (r *rig) refused(result kozotest.Result, words ...string) {
	r.t.Helper()
	for _, word := range append(words, "fix: ") {
		if result.Status == 0 || !strings.Contains(result.Stderr, word) {
			r.t.Errorf("exit %d, want a refusal with %q:\n%s", result.Status, word, result.Stderr)
		}
	}
	if latest := r.status(); latest.ID != r.want.ID && latest.Attempts["map"].Succeeded+latest.Attempts["map"].Failed > 0 {
		r.t.Errorf("maps ran: %v", latest.Attempts)
	}
	if names := r.published(); len(names) > 0 {
		r.t.Errorf("beside the input are %q", names)
	}
}

func TestInputThatNodesCannotSee(t *testing.T) {
	onEachLong(t, func(_ *testing.T, r *rig) {
		r.refused(r.kozo(r.arguments("-input", "file://"+r.Path("in"))...), r.Path("in"), "HDFS")
	})
}

func TestOutputThatNodesCannotSee(t *testing.T) {
	onEachLong(t, func(t *testing.T, r *rig) {
		r.refused(r.kozo(r.arguments("-output", "file://"+r.Path("out"))...), r.Path("out"), "HDFS")
		if r.Exists("out") {
			t.Error("the output exists")
		}
	})
}

func TestInterpreterThatNodesLack(t *testing.T) {
	onEachLong(t, func(_ *testing.T, r *rig) {
		r.MustRun("sh", "-c", `cp /bin/sh ../rare-sh && sed -i "1s|.*|#!${PWD%/*}/rare-sh|" map`)
		r.refused(r.kozo(r.arguments()...), "rare-sh")
	})
}

func TestWorkBeginsWhileOthersWait(t *testing.T) {
	onEachLong(t, func(_ *testing.T, r *rig) {
		job := r.submit(firstMaps[:1], r.tooMany()...)
		holds := job.held(1)
		job.untilWaiting()
		release(holds)
		job.succeeds()
	})
}

// tooMany asks for workers of which the cluster has room for some, but not all.
func (r *rig) tooMany() []string {
	switch r.cluster.Engine {
	case "slurm":
		return []string{"--workers", "5", "--worker-cpus", "2"}
	case "yarn":
		return []string{"--workers", "6", "--worker-memory", "2g"}
	}
	// Without the template's small requests, one pod takes all the node's cores.
	template := regexp.MustCompile(`(?m)^ *resources:.*$`).ReplaceAllString(strings.Join(r.cluster.Read(r.t, "pod.yaml"), "\n"), "")
	r.Write("pod.yaml", template)
	return []string{"--workers", "2", "--worker-cpus", fmt.Sprint(runtime.NumCPU()), "-D", "kozo.k8s.pod.template=" + r.Path("pod.yaml")}
}

func (s *submitter) untilWaiting() {
	s.t.Helper()
	s.untilSaid(map[string]string{"slurm": "Resources", "yarn": "queue", "k8s": "Insufficient cpu"}[s.cluster.Engine])
}
