// Package jobcontrol tests the commands that list, inspect and kill jobs, against jobs that really run.
package jobcontrol

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

type tally struct{ Succeeded, Failed, Killed, Unfinished int }

// status is the part of `kozo status --json` that the tests look at.
type status struct {
	ID, Name, State, Status, History, Waiting string
	Maps                                      int
	MapsDone                                  int `json:"maps_done"`
	Attempts                                  struct{ Map, Reduce tally }
	Workers                                   []struct {
		Name, State string
		Slots       int
	}
	Running  []struct{ ID, Input string }
	Failure  *struct{ Summary, Attempt, Stderr string }
	Counters map[string]map[string]int64
}

func (s status) application() string { return strings.Replace(s.ID, "job", "application", 1) }

func statusOf(t *testing.T, box *kozotest.Sandbox, job ...string) status {
	t.Helper()
	return kozotest.Decode[status](t, box.MustRun("kozo", append([]string{"status", "--json"}, job...)...).Stdout)
}

func listed(t *testing.T, box *kozotest.Sandbox) []status {
	t.Helper()
	return kozotest.Decode[struct{ Jobs []status }](t, box.MustRun("kozo", "jobs", "--json").Stdout).Jobs
}

// expect checks a command's exit status, and that it prints each of the texts.
func expect(t *testing.T, r kozotest.Result, exit int, texts ...string) {
	t.Helper()
	if r.Status != exit {
		t.Errorf("exit %d, want %d\n%s%s", r.Status, exit, r.Stdout, r.Stderr)
	}
	kozotest.Says(t, r.Stdout+r.Stderr, texts...)
}

// newBox has two input files. Its mapper copies them and counts, and then acts on the second as the lines say.
func newBox(t *testing.T, onSecond ...string) *kozotest.Sandbox {
	box := kozotest.New(t)
	box.Write("in/first", "b\t1\na\t2\n")
	box.Write("in/second", "c\t3\n")
	box.Script("map.sh", "cat", "echo reporter:counter:mine,maps,1 >&2",
		`case $mapreduce_map_input_file in *first) exit;; esac`, strings.Join(onSecond, "\n"))
	return box
}

func jobArgs(name string) []string {
	return []string{"run", "-D", "mapreduce.job.name=" + name, "-D", "mapreduce.map.maxattempts=2", "--slots", "1",
		"-input", "in", "-output", "out", "-file", "map.sh", "-mapper", "map.sh", "-reducer", "cat"}
}

// stall keeps a script going for as long as someone reads its stderr.
const stall = `echo "still here" >&2; while echo reporter:status:stalled >&2; do sleep 0.1; done`

// startStalled starts a job in a box whose second map stalls, and waits for that.
func startStalled(t *testing.T, box *kozotest.Sandbox, name string) (*exec.Cmd, status) {
	t.Helper()
	args := jobArgs(name)
	args[slices.Index(args, "-output")+1] = name
	cmd := box.Command("kozo", args...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	var stalled status
	kozotest.Await(t, func() error {
		jobs := listed(t, box)
		at := slices.IndexFunc(jobs, func(job status) bool { return job.Name == name && job.Status == "stalled" })
		if at < 0 {
			return fmt.Errorf("%s has not stalled: %+v", name, jobs)
		}
		stalled = statusOf(t, box, jobs[at].ID)
		return nil
	})
	return cmd, stalled
}

func TestNoJobsAndBadNames(t *testing.T) {
	box := kozotest.New(t)
	box.Write("notes", "shopping list")
	expect(t, box.Run("kozo", "jobs"), 0, "No job has run yet")
	expect(t, box.Run("kozo", "jobs", "--json"), 0, `"jobs": []`)
	expect(t, box.Run("kozo", "status"), 1, "no job has run yet")
	expect(t, box.Run("kozo", "status", "job_1_0001"), 1, "no job job_1_0001", "kozo jobs")
	expect(t, box.Run("kozo", "status", "notes"), 1, "not a job history")
	expect(t, box.Run("kozo", "logs", "nonsense"), 2, "neither a job id nor")
	expect(t, box.Run("kozo", "jar", "hadoop-streaming.jar", "-input", "in"), 2, "`kozo run`")
	expect(t, box.Run("kozo", "kill", ""), 2, "empty")
	expect(t, box.Run("kozo", "kill", "1234"), 2, "not a job id")
}

func TestFinishedJob(t *testing.T) {
	box := newBox(t, "printf 'no newline' >&2", "echo data > left.txt")
	box.MustRun("kozo", jobArgs("nightly")...)
	job := statusOf(t, box)
	if job.State != "SUCCEEDED" || job.Attempts.Map != (tally{Succeeded: 2}) || job.Attempts.Reduce != (tally{Succeeded: 1}) ||
		job.Counters["mine"]["maps"] != 2 || len(job.Workers) != 1 || job.Workers[0].Slots != 1 || job.Failure != nil {
		t.Errorf("%+v", job)
	}
	for _, name := range []string{job.ID, job.application(), "out", job.History, filepath.Dir(job.History)} {
		expect(t, box.Run("kozo", "status", name), 0, job.ID+"  SUCCEEDED", "2 of 2 done", "Map input records")
	}
	expect(t, box.Run("kozo", "jobs"), 0, job.ID+"  SUCCEEDED", "nightly")
	expect(t, box.Run("kozo", "logs"), 0, "in/second:0+4 <==\nno newline\nleft behind: ")
	expect(t, box.Run("kozo", "kill", job.ID), 1, "had already ended: SUCCEEDED")

	logs := kozotest.Decode[struct {
		Attempts []struct {
			ID, Stderr string
			Files      []string
		}
	}](t, box.MustRun("kozo", "logs", "--json", job.ID).Stdout).Attempts
	if len(logs) != 1 || !strings.HasPrefix(logs[0].Stderr, "no newline") || len(logs[0].Files) != 1 {
		t.Fatalf("%+v", logs)
	}
	if kept, err := os.ReadFile(logs[0].Files[0]); string(kept) != "data\n" {
		t.Errorf("the left file holds %q: %v", kept, err)
	}
	if got := box.MustRun("kozo", "logs", logs[0].ID).Stdout; got != "no newline\n" {
		t.Errorf("one attempt's log is %q", got)
	}
	expect(t, box.Run("kozo", "logs", logs[0].ID+"7"), 1, "has no attempt")

	later := time.Now().Add(time.Hour)
	if err := os.Chtimes(box.Path("out/_SUCCESS"), later, later); err != nil {
		t.Fatal(err)
	}
	expect(t, box.Run("kozo", "status", "out"), 1, "no job that is kept wrote it")
}

func TestAFolderOfHadoopsHistories(t *testing.T) {
	const job = "1798883545408_0023"
	box := kozotest.New(t)
	for _, dir := range []string{"histories", "histories/copies"} {
		if err := os.CopyFS(box.Path(dir), os.DirFS("../../internal/history/testdata/hadoop3")); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{"jobs", "status"} {
		if text := box.MustRun("kozo", command, "histories").Stdout; strings.Count(text, job+"  SUCCEEDED") != 1 {
			t.Errorf("kozo %s prints:\n%s", command, text)
		}
	}
	expect(t, box.Run("kozo", "doctor", "histories"), 0, "7 jobs, ")
	if got := statusOf(t, box, "histories", "--id", "application_"+job); got.ID != "job_"+job {
		t.Errorf("%+v", got)
	}
	expect(t, box.Run("kozo", "status", "histories", "--id", "23"), 2, "`kozo jobs histories` lists the ids")
}

func TestFailedJob(t *testing.T) {
	box := newBox(t, "echo 'KeyError: 7' >&2", "exit 3")
	expect(t, box.Run("kozo", jobArgs("doomed")...), 1)
	job := statusOf(t, box)
	if job.State != "FAILED" || job.Attempts.Map != (tally{Succeeded: 1, Failed: 2}) || job.Counters["mine"]["maps"] != 1 {
		t.Fatalf("%+v", job)
	}
	expect(t, box.Run("kozo", "status"), 0, "exited with status 3", "KeyError: 7", "2 failed")
	expect(t, box.Run("kozo", "logs", job.Failure.Attempt), 0, "KeyError: 7\n")
	expect(t, box.Run("mapred", "job", "-status", job.ID), 0, "Job state: FAILED\n", "reason for failure: map 1")
	expect(t, box.Run("mapred", "job", "-kill", job.ID), 255, "as killed, as it has already failed.")
	expect(t, box.Run("yarn", "application", "-status", job.application()), 0, "\tState : FINISHED\n\tFinal-State : FAILED\n", "KeyError: 7")
}

func TestKillOneOfTwoRunningJobs(t *testing.T) {
	box := newBox(t, stall)
	cmd, job := startStalled(t, box, "victim")
	_, other := startStalled(t, box, "other")
	if job.State != "RUNNING" || job.MapsDone != 1 || len(job.Running) != 1 || !strings.HasSuffix(job.Running[0].Input, "second:0+4") ||
		job.Counters["mine"]["maps"] != 1 {
		t.Fatalf("%+v", job)
	}
	expect(t, box.Run("kozo", "status", job.ID), 0, "status:  stalled", job.Running[0].ID)
	expect(t, box.Run("kozo", "logs", job.ID), 0, "RUNNING", "still here")

	expect(t, box.Run("kozo", "kill", job.ID), 0, "Killed "+job.ID)
	if after := statusOf(t, box, job.ID); after.State != "KILLED" || after.Attempts.Map != (tally{Succeeded: 1, Killed: 1}) || box.Exists("victim") {
		t.Errorf("%+v", after)
	}
	if cmd.Wait() == nil || statusOf(t, box, other.ID).State != "RUNNING" {
		t.Errorf("the victim's process ended with %v, and the jobs are %+v", cmd.ProcessState, listed(t, box))
	}
	if killed := kozotest.Decode[status](t, box.MustRun("kozo", "kill", "--json", other.ID).Stdout); killed.State != "KILLED" {
		t.Errorf("%+v", killed)
	}
}

func TestJobWhoseProcessDied(t *testing.T) {
	box := newBox(t, stall)
	cmd, job := startStalled(t, box, "unlucky")
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		t.Fatal(err)
	}
	expect(t, box.Run("kozo", "jobs"), 0, job.ID+"  DIED")
	expect(t, box.Run("kozo", "status"), 0, "DIED", "1 of 2 done", "SIGKILL")
	expect(t, box.Run("kozo", "logs"), 0, "still here")
	expect(t, box.Run("kozo", "kill", job.ID), 1, "had already ended: DIED")
	expect(t, box.Run("mapred", "job", "-list"), 0, "Total jobs:0")
	expect(t, box.Run("mapred", "job", "-status", job.ID), 0, "Job state: FAILED")
	expect(t, box.Run("mapred", "job", "-history", job.ID), 0, "Status: Incomplete")
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const nasty = "\x1b]0:title\x07\u009b2J"
	box := newBox(t, "echo 'say "+nasty+"' >&2", "echo 'reporter:status:"+nasty+"' >&2", "exit 1")
	box.Write("map.sh", strings.Replace(box.Read("map.sh"), "mine,maps", "a"+nasty+",b"+nasty, 1))
	box.Run("kozo", jobArgs("name"+nasty)...)
	job := statusOf(t, box)
	if job.Name != "name"+nasty {
		t.Errorf("JSON gives the name as %q", job.Name)
	}
	for _, line := range []string{
		"kozo jobs", "kozo jobs --json", "kozo status", "kozo status --json", "kozo logs", "kozo logs --json", "kozo logs " + job.Failure.Attempt,
		"mapred job -list all", "mapred job -status " + job.ID, "mapred job -history all " + job.ID, "mapred job -history " + job.ID + " -format json",
		"yarn application -list -appStates ALL", "yarn application -status " + job.application(), "yarn logs -applicationId " + job.application(),
	} {
		words := strings.Fields(line)
		r := box.MustRun(words[0], words[1:]...)
		if text := r.Stdout + r.Stderr; !strings.Contains(text, "]0:title") ||
			strings.ContainsFunc(text, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) {
			t.Errorf("%s prints %q", line, text)
		}
	}
}

func TestRecordsArePrivateAndHoldNoSecret(t *testing.T) {
	box := newBox(t, "echo hello >&2")
	box.MustRun("kozo", append(jobArgs("secretive"), "-D", "fs.s3a.secret.key=hunter2", "-cmdenv", "DB_PASSWORD=hunter2")...)
	settings := 0
	err := filepath.WalkDir(filepath.Join(box.Home, "jobs"), func(path string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := file.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		content, _ := os.ReadFile(path) // A folder has none.
		settings += strings.Count(string(content), "<name>fs.s3a.secret.key</name>")
		if file.Name() != "spec" && strings.Contains(string(content), "hunter2") {
			t.Errorf("%s holds the secret", path)
		}
		return err
	})
	if err != nil || settings != 1 {
		t.Errorf("the setting is recorded %d times: %v", settings, err)
	}
}
