// Package faults breaks jobs in every way that kozo promises to survive. After each fault the output must be whole or
// absent, no process of the job may be left, its scratch and staging folders must be freed, and the same command must
// work.
package faults

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kozo/test/kozotest"
)

var (
	seed = flag.Uint64("seed", 1, "chooses the data, and when and how each fault strikes")
	long = flag.Bool("long", false, "strike at every point, and run the floods at full size")
)

// A rig is a job that sorts seeded records into two parts. Its scripts first run the shell text in $MAP and $REDUCE,
// so a fault is no part of the command.
type rig struct {
	*kozotest.Sandbox
	t    *testing.T
	rand *rand.Rand
	args []string
	// want is the sorted lines of all the parts.
	want  []string
	parts int
}

// spilling leaves no memory for the maps' output.
var spilling = []string{"--memory", "32M", "--slots", "8"}

func newRig(t *testing.T, recordsPerFile int, options ...string) *rig {
	return newRigOf(t, kozotest.RaceBinDir(t), recordsPerFile, options...)
}

// newPlainRig is newRig without the race detector, whose memory and file operations would be taken for kozo's.
func newPlainRig(t *testing.T, recordsPerFile int, options ...string) *rig {
	return newRigOf(t, kozotest.BinDir(t), recordsPerFile, options...)
}

func newRigOf(t *testing.T, bin string, recordsPerFile int, options ...string) *rig {
	r := &rig{Sandbox: kozotest.NewWith(t, bin), t: t, rand: rand.New(rand.NewPCG(*seed, 0)), parts: 2}
	for file := range 2 {
		var text strings.Builder
		for range recordsPerFile {
			line := fmt.Sprintf("%x\t%080d\n", r.rand.Uint64(), r.rand.Int())
			text.WriteString(line)
			r.want = append(r.want, line)
		}
		r.Write(fmt.Sprintf("in/%d", file), text.String())
	}
	slices.Sort(r.want)
	r.Script("map.sh", `eval "$MAP"`, "exec cat")
	r.Script("reduce.sh", `eval "$REDUCE"`, "exec cat")
	for _, dir := range []string{"scratch", "results"} {
		r.must(os.Mkdir(r.Path(dir), 0o700))
	}
	r.Env = append(r.Env, "CALLER="+r.Dir)
	r.args = append([]string{"run", "-input", "in", "-output", "results/out", "-mapper", "map.sh", "-reducer", "reduce.sh",
		"-files", "map.sh,reduce.sh", "-D", "mapreduce.job.reduces=2", "--scratch", "scratch"}, options...)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// A run is kozo with a witness: a pipe, as descriptor 9, that every process of the job inherits and can print to.
// The pipe ends when the last of them does.
type run struct {
	*exec.Cmd
	rig     *rig
	stderr  strings.Builder
	witness *os.File
	lines   *bufio.Reader
}

// prepare readies the job with more variables. If $BEFORE is among them, a shell runs that and then becomes kozo.
func (r *rig) prepare(env ...string) *run {
	j := &run{Cmd: r.Command("kozo", r.args...), rig: r}
	if slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "BEFORE=") }) {
		j.Cmd = r.Command("sh", append([]string{"-c", `eval "$BEFORE"; unset BEFORE; exec kozo "$@"`, "sh"}, r.args...)...)
	}
	witness, end, err := os.Pipe()
	r.must(err)
	j.witness, j.lines = witness, bufio.NewReader(witness)
	j.Env, j.Stderr, j.ExtraFiles = append(j.Env, env...), &j.stderr, append(make([]*os.File, 6), end)
	return j
}

func (r *rig) start(env ...string) *run {
	j := r.prepare(env...)
	j.started(j.Start())
	return j
}

func (j *run) started(err error) {
	j.ExtraFiles[6].Close()
	j.rig.must(err)
}

// pause is script text that tells the test, and waits until it calls resume.
const pause = `echo paused >&9; until [ -e "$CALLER/resume" ]; do sleep 0.02; done; `

func (r *rig) resume() { r.Write("resume", "") }

// await returns the next line that a script printed to the witness.
func (j *run) await() string {
	j.rig.t.Helper()
	j.rig.must(j.witness.SetReadDeadline(time.Now().Add(kozotest.Patience)))
	line, err := j.lines.ReadString('\n')
	if err != nil {
		_ = j.Process.Kill()
		_ = j.Wait()
		j.rig.t.Fatalf("no word from the scripts: %v\n%s", err, &j.stderr)
	}
	if !kozotest.Linux {
		time.Sleep(time.Second) // a script is safe from a SIGKILL of kozo only once the watcher knows of it
	}
	return strings.TrimSpace(line)
}

// killed is the status of a run that a signal ended.
const killed = -1

// wait returns the exit status once kozo's stderr has closed and every process of the job has ended.
func (j *run) wait() int {
	t := j.rig.t
	t.Helper()
	if err := j.Wait(); err != nil && j.ProcessState.Success() {
		t.Errorf("something kept kozo's stderr open: %v", err)
	}
	defer j.witness.Close()
	j.rig.must(j.witness.SetReadDeadline(time.Now().Add(kozotest.Patience)))
	if _, err := io.Copy(io.Discard, j.lines); err != nil {
		t.Fatalf("a process of the job is still running: %v\n%s", err, &j.stderr)
	}
	if text := j.stderr.String(); strings.Contains(text, "\ngoroutine ") {
		t.Fatalf("kozo crashed:\n%s", text)
	}
	return j.ProcessState.ExitCode()
}

// ends checks the run's status and words, and then that the job has survived.
func (j *run) ends(status int, says ...string) {
	t := j.rig.t
	t.Helper()
	got := j.wait()
	t.Logf("%.2000s", &j.stderr)
	if got != status {
		t.Fatalf("exit status %d, want %d", got, status)
	}
	kozotest.Says(t, j.stderr.String(), says...)
	j.rig.survived(got, j.stderr.String())
}

// survived is the check after every fault, given how the run ended and what it said.
func (r *rig) survived(status int, said string) {
	r.t.Helper()
	r.checkRemains(status, said)
	r.worksAgain()
}

func (r *rig) checkRemains(status int, said string) {
	r.t.Helper()
	switch published := r.Exists("results/out"); {
	case status == 0, published && (status == killed || strings.Contains(said, "the output is whole")):
		r.checkOutput()
	case published:
		r.t.Fatalf("there is output after exit status %d\n%s", status, said)
	case status != killed && said == "":
		r.t.Fatalf("exit status %d without a word", status)
	}
	if left := r.leftovers(); len(left) > 0 && status != killed && !strings.Contains(said, "left for the next job") {
		r.t.Fatalf("left behind %q\n%s", left, said)
	}
}

func (r *rig) worksAgain() {
	r.t.Helper()
	r.must(os.RemoveAll(r.Path("results/out")))
	again := r.start()
	if status := again.wait(); status != 0 {
		r.t.Fatalf("the same command then exits with %d\n%s", status, &again.stderr)
	}
	r.checkOutput()
	if left := r.leftovers(); len(left) > 0 {
		r.t.Fatalf("the next run left behind %q", left)
	}
	r.must(os.RemoveAll(r.Path("results/out")))
}

func (r *rig) checkOutput() {
	r.t.Helper()
	files := r.Files("results/out")
	if _, marked := files["_SUCCESS"]; !marked || len(files) != r.parts+1 {
		r.t.Fatalf("the output has %d files, want %d parts and _SUCCESS", len(files), r.parts)
	}
	var lines []string
	for _, text := range files {
		lines = slices.AppendSeq(lines, strings.Lines(text))
	}
	slices.Sort(lines)
	if diff := kozotest.Difference(strings.Join(lines, ""), strings.Join(r.want, "")); diff != "" {
		r.t.Fatalf("the output is wrong: %s", diff)
	}
}

// leftovers lists the scratch and staging folders.
func (r *rig) leftovers() []string {
	scratch, _ := filepath.Glob(r.Path("scratch/*/*"))
	staging, _ := filepath.Glob(r.Path("results/.*"))
	return append(scratch, staging...)
}

func needLinux(t *testing.T) {
	if !kozotest.Linux {
		t.Skip("needs Linux's own calls")
	}
}

// sized is small, or full with -long.
func sized(small, full int) int {
	if *long {
		return full
	}
	return small
}
