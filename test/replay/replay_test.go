// Package replay tests kozo replay on jobs that really ran.
package replay

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

type failure struct{ Summary, Attempt, Command, Input, Stderr, Cause, Fix, Replay string }

type place struct {
	File, Text string
	Line       int
}

type result struct {
	ID, State, Output string
	Failure           failure
	ChangedFiles      []string `json:"changed_files"`
	ChangedInputs     []string `json:"changed_inputs"`
	MissingSecrets    []string `json:"missing_secrets"`
	Find              struct {
		Verdict string
		place
		Needs place
	}
}

func (r result) attempt(phase string, number int) string {
	return fmt.Sprintf("attempt%s_%s_%06d_0", strings.TrimPrefix(r.ID, "job"), phase, number)
}

func kozo(t *testing.T, box *kozotest.Sandbox, args ...string) (r result) {
	t.Helper()
	ran := box.Run("kozo", append(args, "--json")...)
	if err := json.Unmarshal([]byte(ran.Stdout), &r); err != nil || (ran.Status == 0) != (r.State == "SUCCEEDED") {
		t.Fatalf("status %d, %v:\n%s%s", ran.Status, err, ran.Stdout, ran.Stderr)
	}
	return r
}

func run(t *testing.T, box *kozotest.Sandbox, options ...string) result {
	t.Helper()
	return kozo(t, box, append([]string{"run", "-input", "in", "-output", "out"}, options...)...)
}

// numbered is so many lines, of which some are replaced.
func numbered(lines int, special map[int]string) string {
	var text strings.Builder
	for n := 1; n <= lines; n++ {
		if line, ok := special[n]; ok {
			fmt.Fprintln(&text, line)
		} else {
			fmt.Fprintf(&text, "key%d\t%d\n", n%37, n)
		}
	}
	return text.String()
}

const failsOnBad = `awk '/bad/ { print "cannot parse " $0 > "/dev/stderr"; exit 3 } { print }'`

func TestFailedMapIsExplainedAlikeAndThenFixed(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", numbered(300, map[int]string{250: "bad"}))
	box.Script("m", failsOnBad)
	job := run(t, box, "-mapper", "m", "-D", "mapreduce.job.maps=3")
	for _, name := range [][]string{{job.Failure.Attempt}, {job.ID}, nil} {
		if again := kozo(t, box, append([]string{"replay"}, name...)...); again.Failure != job.Failure || again.ChangedFiles != nil {
			t.Errorf("replay %v: got %+v, want %+v", name, again, job.Failure)
		}
	}
	if r := box.Run("sh", "-c", job.Failure.Replay); r.Status != 1 || !strings.HasPrefix(r.Stderr, "cannot parse bad\n") {
		t.Errorf("%+v", r)
	}

	box.Script("m", "grep bad")
	if r := box.MustRun("kozo", "replay"); r.Stdout != "bad\n" || !strings.Contains(r.Stderr, box.Path("m")+" has changed") {
		t.Errorf("with the edited script: %+v", r)
	}
	box.Script("elsewhere/m", "grep -c bad")
	if r := box.MustRun("sh", "-c", "cd elsewhere && kozo replay -mapper ./m"); r.Stdout != "1\n" {
		t.Errorf("with another script: %+v", r)
	}
	if jobs, _ := filepath.Glob(box.Home + "/jobs/job_*[0-9]"); len(jobs) != 1 || box.Exists("out") {
		t.Errorf("replays left the jobs %v, or an output", jobs)
	}
}

func TestEachTaskGivesItsPart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ phase, options string }{
		"hash":     {"r", "-numReduceTasks 3 -reducer uniq"},
		"balanced": {"r", "-numReduceTasks 3 -partitioner balanced -combiner cat -reducer cat"},
		"map only": {"m", "-reducer NONE"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := kozotest.New(t)
			box.Write("in", numbered(900, nil))
			job := run(t, box, append(strings.Fields(c.options), "-mapper", "cat", "-D", "mapreduce.job.maps=3")...)
			for n := range 3 {
				file := fmt.Sprint("again", n)
				box.MustRun("kozo", "replay", job.attempt(c.phase, n), "-o", file)
				if d := kozotest.Difference(box.Read(file), box.Read(fmt.Sprintf("out/part-%05d", n))); d != "" {
					t.Errorf("task %d: %s", n, d)
				}
			}
		})
	}
}

func TestFailedReduce(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", numbered(300, map[int]string{7: "bad\t1"}))
	box.Script("m", `echo from the mapper >&2; case $mapreduce_task_attempt_id in *_0) exit 1; esac; cat`)
	box.Script("r", failsOnBad)
	job := run(t, box, "-mapper", "m", "-reducer", "r", "-numReduceTasks", "4")
	if again := kozo(t, box, "replay"); again.Failure.Summary != job.Failure.Summary || again.Failure.Stderr != job.Failure.Stderr {
		t.Errorf("got %+v, want %+v", again.Failure, job.Failure)
	}
	if r := box.MustRun("kozo", "replay", "-reducer", "grep bad"); r.Stdout != "bad\t1\n" || strings.Contains(r.Stderr, "\nfrom the mapper") {
		t.Errorf("%+v", r)
	}
}

func TestEnvironmentIsTheSameAndTheOutputUntouched(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("data", numbered(100, nil))
	box.Script("m", `cat >/dev/null; env | grep -E '^(map|stream|my|MY)' | grep -v -E '(task|work)_output_dir' | sort`,
		`[ -z "$SIDE" ] || echo x > "${mapreduce_task_output_dir#file:}/side"`)
	box.MustRun("hadoop", "fs", "-put", "data", "/in")
	box.MustRun("mapred", "streaming", "-D", "my.setting=a b", "-D", "mapreduce.job.maps=2", "-input", "/in", "-output", "/out",
		"-mapper", "m", "-reducer", "NONE", "-cmdenv", "MY=1")
	before := box.MustRun("hadoop", "fs", "-ls", "/out").Stdout
	want := box.MustRun("hadoop", "fs", "-cat", "/out/part-00001").Stdout
	_, attempt, _ := strings.Cut(want, "mapreduce_task_attempt_id=")
	box.Env = append(box.Env, "SIDE=1")
	if d := kozotest.Difference(box.MustRun("kozo", "replay", strings.Fields(attempt)[0]).Stdout, want); d != "" {
		t.Error(d)
	}
	if after := box.MustRun("hadoop", "fs", "-ls", "/out").Stdout; after != before {
		t.Errorf("the output became:\n%s", after)
	}
}

func TestSecretsAreNotSaved(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", "a\n")
	box.Script("m", `cat >/dev/null; test "${#API_TOKEN}" = 7 && echo "$COLOUR"`)
	job := run(t, box, "-mapper", "m", "-reducer", "sh -c cat --password=hunter2", "-cmdenv", "API_TOKEN=hunter2", "-cmdenv", "COLOUR=red",
		"-D", "db.password=hunter2", "-D", "db.url=x://u:${db.password}@h")
	for path, content := range kozotest.Tree(t, box.Home) {
		if strings.Contains(content, "hunter2") {
			t.Errorf("%s has the secret", path)
		}
	}
	r := kozo(t, box, "replay", job.attempt("m", 0))
	if missing := strings.Join(r.MissingSecrets, ","); r.State != "FAILED" || missing != "-D db.password,-D db.url,-cmdenv API_TOKEN" {
		t.Errorf("%s without %s", r.State, missing)
	}
	r = kozo(t, box, "replay", job.attempt("m", 0), "-cmdenv", "API_TOKEN=hunter3", "-Ddb.password=x", "-D", "db.url=y")
	if r.Output != "red\n" || r.MissingSecrets != nil {
		t.Errorf("with the secrets: %+v", r)
	}
	if r := box.Run("kozo", "replay", job.attempt("r", 0)); r.Status != 1 || !strings.Contains(r.Stderr, "-reducer COMMAND") {
		t.Errorf("a command with a secret: %+v", r)
	}
}

func TestChangedInputIsSaid(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", "a\nbad\n")
	box.Script("m", failsOnBad)
	run(t, box, "-mapper", "m")
	box.Write("in", "a\nmended\n")
	if r := kozo(t, box, "replay"); r.Output != "a\nmended\n" || len(r.ChangedInputs) != 1 {
		t.Errorf("%+v", r)
	}
	os.Remove(box.Path("in"))
	if r := box.Run("kozo", "replay"); r.Status != 1 || !strings.Contains(r.Stderr, "has changed since the run") {
		t.Errorf("%+v", r)
	}
}

func TestStderrIsLiveAndASignalStopsTheScript(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", "a\n")
	job := run(t, box, "-mapper", "cat")
	box.Script("m", `echo $$ >&2; exec sleep 600`)
	cmd := box.Command("kozo", "replay", job.attempt("m", 0), "-mapper", "m")
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("kozo did not start")
	}
	var pid int
	if _, err := fmt.Fscanln(bufio.NewReader(stderr), &pid); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || syscall.Kill(pid, 0) == nil {
		t.Errorf("status %d, or the script lives on", cmd.ProcessState.ExitCode())
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", "a\n")
	job := run(t, box, "-mapper", "cat")
	for args, want := range map[string]string{
		"":                              "was not ended by a failed task",
		"nonsense":                      "is not an attempt id",
		"attempt_1_0001_m_000000_0":     "no job",
		job.attempt("m", 1):             "has no map 1",
		job.attempt("r", 0) + " --find": "is a reduce",
		job.attempt("m", 0) + " -o in":  "already exists",
		job.attempt("m", 0) + " -x":     "not defined",
	} {
		if r := box.Run("kozo", append([]string{"replay"}, strings.Fields(args)...)...); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("replay %s: want %q, got %+v", args, want, r)
		}
	}
}
