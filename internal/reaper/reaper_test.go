package reaper

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// sleeper starts a script that leaves a child in its group. gone returns once both have ended.
func sleeper(t *testing.T) (g *Group, gone func()) {
	t.Helper()
	out, end, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer end.Close()
	t.Cleanup(func() { out.Close() })
	if g, err = Start("/bin/sh", []string{"sh", "-c", "sleep 100 &"}, os.Environ(), "/", [3]uintptr{0, end.Fd(), 2}); err != nil {
		t.Fatal(err)
	}
	if status, _, err := g.Wait(); status != 0 || err != nil {
		t.Fatalf("status %v, error %v", status, err)
	}
	return g, func() {
		t.Helper()
		_ = out.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadAll(out); err != nil {
			t.Errorf("the child is still running: %v", err)
		}
	}
}

func TestWatcherKillsListedGroupsWhenThePipeEnds(t *testing.T) {
	w := startWatcher(0)
	defer w.close()
	listed, gone := sleeper(t)
	unlisted, _ := sleeper(t)
	defer unlisted.Kill()
	w.replace(0, unlisted.ID)
	w.replace(0, listed.ID)
	w.replace(unlisted.ID, 0)
	w.pipe.Close()
	gone()
	if _, _, err := wait(w.pid); err != nil || unix.Kill(-unlisted.ID, 0) != nil {
		t.Errorf("a group that had left the table was killed, or the watcher was lost: %v", err)
	}
}

func TestTableStaysAsSmallAsTheRunningGroups(t *testing.T) {
	defer Watch()()
	for range 20 {
		g, gone := sleeper(t)
		g.Kill()
		gone()
	}
	if info, err := watch.watcher().table.Stat(); err != nil || info.Size() != lineSize {
		t.Errorf("the table is not one line: %v, %v", info, err)
	}
}

func TestOwnHelpersKeepTheirStatus(t *testing.T) {
	stop := Watch()
	helper := exec.Command("sh", "-c", "sleep 0.1; exit 3")
	if err := helper.Start(); err != nil {
		t.Fatal(err)
	}
	stop()
	if err := helper.Wait(); helper.ProcessState.ExitCode() != 3 {
		t.Errorf("the helper ended with %v", err)
	}
}
