package workdir

import (
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"kozo/internal/problem"
)

func TestSweepRemovesOnlyDeadJobs(t *testing.T) {
	base, precious := tree(t, "mine", "x"), tree(t, "file", "x")
	before := snapshot(t, precious)
	live, err := NewScratch(base, "job_1_0001")
	must(t, err)
	dead, err := NewScratch(base, "job_1_0001")
	must(t, err)
	shell(t, dead.Dir, "mkdir -p a/b/c; touch a/b/c/f; ln -s '"+precious+"' a/link; chmod 0 a/b/c a/b; chmod 500 a .")
	must(t, dead.lock.Close()) // all that SIGKILL does

	next, err := NewScratch(base, "job_1_0002")
	must(t, err)
	if _, err := os.Lstat(dead.Dir); err == nil {
		t.Error("the dead job's folder is still there")
	}
	if info, err := os.Stat(live.Dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the live job's folder: %v, %v", info, err)
	}
	must(t, next.Remove())
	must(t, live.Remove())
	must(t, live.Remove())
	if got := shell(t, base, "ls -A"); got != "mine\n" {
		t.Errorf("the base holds %q", got)
	}
	if after := snapshot(t, precious); after != before {
		t.Errorf("clean-up followed a link:\n%s", after)
	}
}

func TestJobsStartAndEndAtOnce(t *testing.T) {
	base := t.TempDir()
	var jobs sync.WaitGroup
	for range 8 {
		jobs.Go(func() {
			for range 50 {
				scratch, err := NewScratch(base, "job_1_0001")
				if err == nil {
					if err = os.WriteFile(filepath.Join(scratch.Dir, "spill"), nil, 0o600); err == nil {
						err = scratch.Remove()
					}
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	jobs.Wait()
}

func TestScratchRefusesAPlantedLink(t *testing.T) {
	base := t.TempDir()
	must(t, os.Symlink(t.TempDir(), filepath.Join(base, "kozo-"+strconv.Itoa(os.Geteuid()))))
	if _, err := NewScratch(base, "job_1_0001"); problem.FixOf(err) == "" {
		t.Errorf("got %v, want a refusal with a fix", err)
	}
}

func TestDefaultScratchIsUnderTMPDIRIfThatSuits(t *testing.T) {
	base := t.TempDir()
	if !suitsScratch(base) {
		t.Skip("the temporary folder is not on a disk")
	}
	t.Setenv("TMPDIR", base)
	scratch, err := NewScratch("", "job_1_0001")
	must(t, err)
	defer func() { must(t, scratch.Remove()) }()
	if filepath.Dir(filepath.Dir(scratch.Dir)) != base {
		t.Errorf("got %s", scratch.Dir)
	}
}
