package home

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kozo/internal/problem"
)

// TestMain lets the test binary stand in for a job's process.
func TestMain(m *testing.M) {
	mode := os.Getenv("KOZO_TEST_JOB")
	if mode == "" {
		m.Run()
		return
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	job, err := NewJob()
	if err != nil {
		panic(err)
	}
	child := exec.Command("cat") // It outlives a killed parent, until the test closes its stdin.
	child.Stdin = os.Stdin
	if err := child.Start(); err != nil {
		panic(err)
	}
	fmt.Println(job.ID)
	<-stop
	if mode == "deaf" {
		time.Sleep(time.Hour)
	}
	if err := errors.Join(os.WriteFile(job.SpecPath(), nil, 0o600), job.Close()); err != nil {
		panic(err)
	}
}

func startJob(t *testing.T, mode string) (*exec.Cmd, Entry) {
	t.Helper()
	stdin, hold, err := os.Pipe()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "KOZO_TEST_JOB="+mode), stdin, os.Stderr
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		stdin.Close()
		hold.Close()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	entry, err := Find(strings.TrimSpace(line))
	must(t, err)
	return cmd, entry
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func useNewHome(tb testing.TB) (jobs string) {
	dir := filepath.Join(tb.TempDir(), "kozo")
	tb.Setenv("KOZO_HOME", dir)
	return filepath.Join(dir, "jobs")
}

func TestDirIsPrivateAndFollowsTheEnvironment(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	t.Setenv("HOME", filepath.Join(root, "user"))
	for _, c := range []struct{ home, data, want string }{
		{"relative", root + "/data", root + "/relative"},
		{"", root + "/data", root + "/data/kozo"},
		{"", "relative data is ignored", root + "/user/"},
	} {
		t.Setenv("KOZO_HOME", c.home)
		t.Setenv("XDG_DATA_HOME", c.data)
		dir, err := Dir()
		must(t, err)
		info, err := os.Stat(dir)
		must(t, err)
		if !strings.HasPrefix(dir, c.want) || info.Mode().Perm() != 0o700 {
			t.Errorf("%+v gives %s with mode %v", c, dir, info.Mode())
		}
	}
}

func TestUnusableHomeNamesTheFix(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	t.Setenv("KOZO_HOME", file)
	if _, err := NewJob(); !strings.Contains(problem.FixOf(err), "KOZO_HOME") {
		t.Errorf("got %v", err)
	}
}

func TestFind(t *testing.T) {
	useNewHome(t)
	if _, err := Find(""); !errors.Is(err, ErrNoJob) {
		t.Errorf("the latest of none: %v", err)
	}
	var job *Job
	for range 2 {
		time.Sleep(2 * time.Millisecond)
		var err error
		job, err = NewJob()
		must(t, err)
		must(t, job.Close())
	}
	for _, name := range []string{"", string(job.ID), job.ID.Application()} {
		if entry, err := Find(name); err != nil || entry != job.Entry || entry.Running() {
			t.Errorf("Find(%q) = %v, %v", name, entry, err)
		}
	}
	if _, err := Find("job_1_0001"); !errors.Is(err, ErrNoJob) {
		t.Errorf("an unknown id: %v", err)
	}
	for _, name := range []string{"..", "job_1_2/../..", "job_+1_2", "job_1", "1_2"} {
		if _, err := Find(name); err == nil || problem.KindOf(err) != problem.Usage {
			t.Errorf("Find(%q): %v", name, err)
		}
	}
}

func TestManyJobsAtOnce(t *testing.T) {
	useNewHome(t)
	var group sync.WaitGroup
	for range 100 {
		group.Go(func() {
			job, err := NewJob()
			if err != nil {
				t.Error(err)
				return
			}
			time.Sleep(time.Millisecond)
			if running, err := job.Running(), job.Close(); !running || err != nil {
				t.Errorf("running: %v; close: %v", running, err)
			}
		})
	}
	group.Wait()
	if entries, err := List(); len(entries) != 100 {
		t.Errorf("%d jobs: %v", len(entries), err)
	}
}

func TestKillEndsOnlyItsJobAndWaits(t *testing.T) {
	useNewHome(t)
	_, victim := startJob(t, "polite")
	_, other := startJob(t, "polite")
	must(t, victim.Kill(t.Context()))
	if !exists(victim.SpecPath()) || victim.Running() || !other.Running() {
		t.Errorf("cleaned up: %v; running: %v; the other is running: %v", exists(victim.SpecPath()), victim.Running(), other.Running())
	}
}

func TestKillGivesUpWithItsContext(t *testing.T) {
	useNewHome(t)
	_, entry := startJob(t, "deaf")
	ctx, cancel := context.WithTimeout(t.Context(), 2*killPoll)
	defer cancel()
	if err := entry.Kill(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestDeathShowsEvenIfAScriptLivesOn(t *testing.T) {
	useNewHome(t)
	cmd, entry := startJob(t, "polite")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	if entry.Running() {
		t.Error("a dead job shows as running")
	}
	if err := entry.Kill(t.Context()); err != nil || exists(filepath.Join(entry.Dir, killFile)) {
		t.Errorf("killing a dead job should do nothing: %v", err)
	}
}
