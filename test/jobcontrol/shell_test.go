package jobcontrol

import (
	"os"
	"strings"
	"testing"
)

func TestCompletion(t *testing.T) {
	box := newBox(t, "true")
	box.MustRun("kozo", jobArgs("done")...)
	job := statusOf(t, box).ID
	attempt := "attempt" + strings.TrimPrefix(job, "job")
	for line, want := range map[string]string{
		"status job":                 job,
		"doctor x --against job":     job,
		"kill job":                   "",
		"logs " + attempt + "_r":     attempt + "_r_000000_0",
		"replay att":                 attempt + "_m_000000_0 " + attempt + "_m_000001_0 " + attempt + "_r_000000_0",
		"replay --f":                 "--find",
		"run -input in --worker-":    "--worker-memory --worker-cpus",
		"run --inputf":               "--inputformat",
		"try -mapper cat --on s":     "slurm",
		"run -mapper cat -input dat": "",
	} {
		offered, _, _ := strings.Cut(box.MustRun("kozo", append([]string{"__completeNoDesc"}, strings.Fields(line)...)...).Stdout, ":")
		if got := strings.Join(strings.Fields(offered), " "); got != want {
			t.Errorf("kozo %s completes to %q, want %q", line, got, want)
		}
	}
}

func TestAClosedPipeGetsNoComplaint(t *testing.T) {
	box := newBox(t, "echo hello >&2")
	box.MustRun("kozo", jobArgs("done")...)
	job := statusOf(t, box).ID
	box.Write("letters", "a\n")
	reader, closed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closed.Close()
	for _, line := range []string{
		"kozo --help", "kozo run -help", "kozo version", "kozo completion bash", "kozo jobs", "kozo status -json", "kozo logs", "kozo doctor",
		"kozo report -o r.html", "kozo shim tree", "kozo try -input letters -mapper cat", "kozo fs -cat letters", "kozo fs -ls .",
		"hadoop version", "mapred job -list all", "mapred job -history " + job, "yarn application -list", "hdfs getconf -confKey dfs.replication",
	} {
		for _, before := range []string{"", "trap '' PIPE; "} {
			var stderr strings.Builder
			cmd := box.Command("sh", "-c", before+"exec "+line)
			cmd.Stdout, cmd.Stderr = closed, &stderr
			if err := cmd.Run(); stderr.Len() > 0 {
				t.Errorf("%s%s ends with %v and says %q", before, line, err, &stderr)
			}
		}
	}
}
