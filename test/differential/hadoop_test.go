package differential

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

// hadoop is real Hadoop in one long-lived JVM. testdata/Driver.java describes its requests.
type hadoop struct {
	requests io.Writer
	answers  *bufio.Reader
	dir      string
}

func startHadoop(t *testing.T) *hadoop {
	t.Helper()
	home := testenv.Hadoop(t)
	driver, err := os.ReadFile("testdata/Driver.java")
	if err != nil {
		t.Fatal(err)
	}
	box := kozotest.NewWith(t)
	box.Write("Driver.java", string(driver))
	classPath := strings.Join([]string{home + "/etc/hadoop", home + "/hadoop-streaming.jar", home + "/lib/*"}, ":")
	// Not box.Command, whose time limit is too short for a long series.
	java := exec.CommandContext(t.Context(), "java", append(strings.Fields(kozotest.QuickJVM), "-Xmx1g",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "-Dhadoop.home.dir="+home, "-Djava.io.tmpdir="+box.Dir,
		"-cp", classPath, "Driver.java")...)
	var stderr strings.Builder
	java.Dir, java.Env, java.Stderr = box.Dir, box.Env, &stderr
	requests, inErr := java.StdinPipe()
	answers, outErr := java.StdoutPipe()
	if err := errors.Join(inErr, outErr, java.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = java.Wait() // the end of the test has killed it
		if java.ProcessState.Exited() {
			t.Errorf("Hadoop's JVM ended early:\n%s", &stderr)
		}
	})
	return &hadoop{requests, bufio.NewReader(answers), box.Dir}
}

func (h *hadoop) ask(t *testing.T, words ...string) kozotest.Result {
	t.Helper()
	logPath := filepath.Join(h.dir, "log")
	request := url.QueryEscape(logPath)
	for _, word := range words {
		request += " " + url.QueryEscape(word)
	}
	var result kozotest.Result
	_, writeErr := fmt.Fprintln(h.requests, request)
	_, readErr := fmt.Fscanln(h.answers, &result.Status)
	log, logErr := os.ReadFile(logPath)
	if err := errors.Join(writeErr, readErr, logErr); err != nil {
		t.Fatalf("ask Hadoop to %s: %v", words[0], err)
	}
	result.Stderr = string(log)
	return result
}

// convert runs one of the driver's file conversions.
func (h *hadoop) convert(t *testing.T, words ...string) {
	t.Helper()
	if result := h.ask(t, words...); result.Status != 0 {
		t.Fatalf("Hadoop cannot %s:\n%s", strings.Join(words, " "), result.Stderr)
	}
}

// run runs a job, with settings that save time and do not change its answer.
func (h *hadoop) run(t *testing.T, options []string) kozotest.Result {
	t.Helper()
	return h.ask(t, append([]string{
		"job",
		"-Dmapreduce.client.progressmonitor.pollinterval=5",
		"-Dmapreduce.client.completion.pollinterval=5",
		"-Dmapreduce.task.io.sort.mb=4", // no map spills twice, so a combiner runs once, as in kozo
		"-Dhadoop.tmp.dir=" + h.dir,
		"-Dmapreduce.jobtracker.staging.root.dir=" + h.dir,
	}, options...)...)
}
