package yarn

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/launch"
)

type host struct {
	launch.Host
	waiting func(string)
}

func (host) ID() id.Job              { return "job_1_1" }
func (host) Listen() ([]byte, error) { return []byte("the secret"), nil }
func (host) Log() io.Writer          { return io.Discard }
func (h host) Waiting(reason string) { h.waiting(reason) }

// The real engine is in test/clusters. Here a script stands in for the client, to see what is cleared up after each end.
func TestSweep(t *testing.T) {
	const kill, remove = "job -kill job_17_0003\n", "fs -rm -r -f -skipTrash /staging/ann/.staging/job_17_0003\n"
	for name, c := range map[string]struct{ output, then, failure, want string }{
		"queued":    {submitted, "sleep 600", "", kill + remove},
		"succeeded": {running + succeeded, "sleep 600", "", ""},
		"killed":    {running + "Job job_17_0003 failed with state KILLED due to: ann\n", "exit 1", "KILLED due to: ann", remove},
		"refused":   {refused + "unknown queue: q\n", "exit 5", "unknown queue", ""},
		"crashed":   {staged, "exit 1", "did not take the workers", kill + remove},
	} {
		t.Run(name, func(t *testing.T) {
			dir := hideHadoop(t)
			write(t, dir+"/output", c.output)
			write(t, dir+"/calls", "")
			write(t, dir+"/bin/hadoop", `#!/bin/sh
cd "$HADOOP_HOME" || exit
if [ "$1" = jar ]; then
  ls -l "${4%/*}/ticket" >ticket
  cat output
  `+c.then+`
else
  verb=$1
  shift 3
  echo "$verb $*" >>calls
fi`)
			writeJar(t, dir+"/hadoop-streaming.jar", "StreamJob.class")
			request := newRequest(t, job.Cluster{Workers: 1}, onYARN+";yarn.app.mapreduce.am.staging-dir=/staging", "")
			t.Setenv("HADOOP_HOME", dir)
			t.Setenv("HADOOP_USER_NAME", "ann")
			t.Setenv("KOZO_HOME", dir)
			t.Setenv("TMPDIR", dir)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			run, err := Launch(ctx, request)
			if err != nil {
				t.Fatal(err)
			}
			if c.failure != "" {
				wantProblem(t, run(ctx, host{waiting: func(string) {}}), c.failure, "")
			} else if err := run(ctx, host{waiting: func(string) { cancel() }}); err != nil {
				t.Error(err)
			}
			for left := []string{""}; left != nil; time.Sleep(20 * time.Millisecond) {
				left, _ = filepath.Glob(dir + "/kozo-yarn-*")
			}
			if calls, _ := os.ReadFile(dir + "/calls"); string(calls) != c.want {
				t.Errorf("the sweep ran %q, want %q", calls, c.want)
			}
			if listing, _ := os.ReadFile(dir + "/ticket"); !strings.HasPrefix(string(listing), "-rw-------") {
				t.Errorf("the ticket is %s", listing)
			}
		})
	}
}

func TestWorkerGetsTheContainersEnvironmentAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("workers run on Linux")
	}
	dir := hideHadoop(t)
	write(t, filepath.Join(dir, startFile), string(startScript))
	write(t, filepath.Join(dir, binaryFile), "#!/bin/sh\necho \"$*|$TMPDIR|$SITE|$mapreduce_job_reduces\"\n")
	jvm := exec.Command("/bin/sh", "-c", "mapreduce_job_reduces=0 "+mapper+"; exit")
	jvm.Dir, jvm.Env = dir, []string{"SITE=two\nlines $a"}
	want := "worker --ticket " + dir + "/ticket|" + dir + "/tmp|two\nlines $a|\n"
	if got, err := jvm.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
