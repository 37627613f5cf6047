package clusters

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type application struct {
	ID, Name, ApplicationTags string
	AllocatedMB               int
}

// application is what the ResourceManager says of the one that is running.
func (r *rig) application() application {
	r.t.Helper()
	var answer struct{ Apps struct{ App []application } }
	text := r.cluster.Ask(r.t, "enter", "curl", "--silent", "--noproxy", "*", "http://login:8088/ws/v1/cluster/apps?states=RUNNING")
	if err := json.Unmarshal([]byte(strings.Join(text, "")), &answer); err != nil || len(answer.Apps.App) != 1 {
		r.t.Fatalf("%v in %q", err, text)
	}
	return answer.Apps.App[0]
}

func TestYARNGetsItsSettings(t *testing.T) {
	r := longRig(t, "yarn")
	r.Write("odd, #1 100%/file", "")
	r.Env = append(r.Env, "TMPDIR="+r.Path("odd, #1 100%"))
	job := r.submit(firstMaps[:1], "--workers", "1", "--worker-memory", "2g", "--queue", "default", "--engine-option=-Dmapreduce.job.tags=physics")
	holds := job.held(1)
	got := r.application()
	if want := (application{got.ID, "kozo workers for " + r.status().ID, "physics", 1024 + 2048}); got != want {
		t.Errorf("the application is %+v, want %+v", got, want)
	}
	environment, err := os.ReadFile(fmt.Sprint("/proc/", holds[0].sleeper, "/environ"))
	if text := string(environment); err != nil || !strings.Contains(text, "CONTAINER_ID=") || strings.Contains(text, "NullOutputFormat") {
		t.Errorf("a script's environment is %q, %v", text, err)
	}
	release(holds)
	job.succeeds()
}

func TestYARNRefuses(t *testing.T) {
	r := longRig(t, "yarn")
	r.refused(r.kozo(r.arguments("--queue", "gpu")...), "unknown queue: gpu", "--queue")
	r.refused(r.kozo(r.arguments("--worker-memory", "9g")...), "maxContainerCapability:<memory:3072", "--worker-memory")
	r.Script("wrapper", `exec `+r.program()+` hadoop "$@"`)
	jar := r.cluster.Ask(t, "enter", "printenv", "HADOOP_HOME")[0] + "/hadoop-streaming.jar"
	r.refused(r.kozo(r.arguments("-D", "kozo.yarn.client=wrapper", "-D", "kozo.yarn.jar="+jar)...), "leads back to kozo", "kozo.yarn.client")
}

// The application never gets its master, which is what would remove its files.
func TestYARNSubmitterKilledInTheQueue(t *testing.T) {
	job := longRig(t, "yarn").submit(nil, "--queue", "full")
	job.untilWaiting()
	if err := job.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
}

func TestYARNApplicationKilled(t *testing.T) {
	r := longRig(t, "yarn")
	job := r.submit(firstMaps[:1], "--workers", "1")
	job.held(1)
	r.cluster.Ask(t, "enter", "yarn", "application", "-kill", r.application().ID)
	if exit := job.wait(); exit != 1 || !strings.Contains(job.stderr(), "KILLED") || len(r.published()) > 0 {
		t.Errorf("exit %d, and beside the input are %q", exit, r.published())
	}
}

// A shim comes first on PATH and is HADOOP_HOME, as it would for a script that has been moved to kozo.
func TestYARNIsPickedByTheHadoopFace(t *testing.T) {
	r := longRig(t, "yarn")
	r.MustRun("kozo", "shim", "shim")
	hosts := func(output string, generic ...string) []string {
		r.MustRun(r.cluster.Path("enter"), slices.Concat(
			[]string{"env", "HADOOP_HOME=" + r.Path("shim"), r.Path("shim/bin/hadoop"), "jar", "hadoop-streaming.jar"}, generic,
			[]string{"-input", r.data + "/in/0", "-output", r.data + "/" + output, "-mapper", "sh -c 'cat >/dev/null; uname -n'", "-reducer", "NONE"})...)
		return strings.Fields(r.mustKozo("fs", "-cat", r.data+"/"+output+"/part-*"))
	}
	if got := hosts("there"); len(got) != 1 || !strings.HasPrefix(got[0], "n") {
		t.Errorf("the map ran on %q", got)
	}
	if got := hosts("here", "-jt", "local"); !slices.Equal(got, []string{"login"}) {
		t.Errorf("with -jt local, the map ran on %q", got)
	}
}

// Each block is on one of the three nodes, so maps placed by chance would find theirs a third of the time.
func TestYARNPlacesMapsNearTheirBlocks(t *testing.T) {
	const files = 60
	r := longRig(t, "yarn")
	for file := range files {
		r.Write(filepath.Join("many", fmt.Sprint(file)), "word\n")
	}
	r.mustKozo("fs", "-put", "many", r.data+"/many")
	r.MustRun("sh", "-c", "echo sleep 0.1 >>map")
	// A node has room for only one worker of this size.
	job := r.submit(firstMaps, "-input", r.data+"/many", "--worker-memory", "2g")
	release(job.held(workers))
	exit := job.wait()
	near := r.status().Counters["org.apache.hadoop.mapreduce.JobCounter"]["DATA_LOCAL_MAPS"]
	t.Logf("%d of %d maps ran beside their block", near, files)
	if exit != 0 || near < files*6/10 {
		t.Errorf("exit %d, and too few maps ran beside their block", exit)
	}
}
