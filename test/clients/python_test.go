package clients

import (
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

// withPython returns an installation whose python and python3 have mrjob and luigi, and the path of that python.
func withPython(t *testing.T) (installation, string) {
	t.Helper()
	t.Parallel()
	venv := testenv.Need(t, "KOZO_TEST_CLIENTS", "a Python environment with test/clients/requirements.txt")
	in := install(t, "python")
	path := strings.TrimSpace(in.MustRun("printenv", "PATH").Stdout)
	in.Env = append(in.Env, "PATH="+filepath.Join(venv, "bin")+":"+path)
	in.Write("text.txt", "the cat sat\nthe dog sat\nthe cat hid\n")
	return in, filepath.Join(venv, "bin", "python")
}

// onBothStores runs a test on the embedded store and on HDFS.
func onBothStores(t *testing.T, test func(t *testing.T, in installation, python string)) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) {
		in, python := withPython(t)
		test(t, in, python)
	})
	t.Run("HDFS", func(t *testing.T) {
		in, python := withPython(t)
		in.configure(t, "fs.defaultFS="+hdfs(t))
		test(t, in, python)
	})
}

func TestMrjob(t *testing.T) {
	onBothStores(t, func(t *testing.T, in installation, python string) {
		r := in.MustRun(python, "words_by_count.py", "-r", "hadoop", "text.txt")
		wantText(t, "the output", r.Stdout, "1\t\"dih god\"\n2\t\"tac tas\"\n3\t\"eht\"\n")
		kozotest.Says(t, r.Stderr, "Using Hadoop version 3.4.2", "Running step 2 of 2", "Running job: job_",
			"map 100% reduce 100%", "\ttext\n\t\tlines=3\n", "Combine input records=9\n", "Reduce input records=5\n")
	})
}

func TestMrjobShowsWhyAStepFailed(t *testing.T) {
	in, python := withPython(t)
	r := in.Run(python, "words_by_count.py", "-r", "hadoop", "--forbid", "dog", "text.txt")
	_, cause, found := strings.Cut(r.Stderr, "Probable cause of failure:")
	if r.Status == 0 || !found {
		t.Fatalf("exit %d\n%s", r.Status, r.Stderr)
	}
	kozotest.Says(t, cause, "ValueError: dog is forbidden", "words_by_count.py", "Step 2 of 2 failed")
}

func TestLuigi(t *testing.T) {
	onBothStores(t, func(t *testing.T, in installation, python string) {
		dir := in.folder(t, "/tmp/")
		in.Write("luigi.cfg", "[hadoop]\nstreaming-jar="+in.shim+"/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar\n"+
			"[retcode]\ntask_failed=1\nmissing_data=1\nscheduling_error=1\nnot_run=1\n")
		r := in.MustRun(python, "-m", "luigi", "--module", "pipeline", "Report", "--folder", dir, "--local-scheduler")
		kozotest.Says(t, r.Stderr, "3 ran successfully", "Running job: job_")
		wantText(t, "the report", in.Read("report.txt"), "cat\t2\ndog\t1\nhid\t1\nsat\t2\nthe\t3\n")
		wantText(t, "the folder", namesIn(in.MustRun("hadoop", "fs", "-ls", dir).Stdout), "counts text.txt")
	})
}
