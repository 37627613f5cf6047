package clusters

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// holding is what a held attempt runs. The nodes are on this machine, so a test finds it among the workers'
// descendants, and needs no channel into the cluster.
const holding = "sleep 3599"

// firstMaps keeps each worker's one slot busy until all workers have joined.
var firstMaps = []string{"m_000000_0", "m_000001_0", "m_000002_0"}

// A hold is an attempt that waits for the test.
type hold struct {
	t               *testing.T
	sleeper, worker int
}

func (h hold) release()                  { h.send(h.sleeper, syscall.SIGKILL) }
func (h hold) signal(sig syscall.Signal) { h.send(h.worker, sig) }

func (h hold) send(pid int, sig syscall.Signal) {
	h.t.Helper()
	if err := syscall.Kill(pid, sig); err != nil {
		h.t.Fatalf("signal %d: %v", pid, err)
	}
}

func release(holds []hold) {
	for _, h := range holds {
		h.release()
	}
}

// held waits until just so many attempts are held.
func (s *submitter) held(count int) (holds []hold) {
	s.t.Helper()
	s.until(fmt.Sprint(count, " held attempts"), func() bool {
		holds = nil
		workers, all := s.cluster.Ask(s.t, "workers"), processes(s.t)
		for pid, p := range all {
			for above := p.parent; p.args == holding && above > 0; above = all[above].parent {
				if slices.Contains(workers, strconv.Itoa(above)) {
					holds = append(holds, hold{s.t, pid, above})
					break
				}
			}
		}
		return len(holds) == count
	})
	return holds
}

type process struct {
	parent int
	args   string
}

func processes(t *testing.T) map[int]process {
	listing, err := exec.Command("ps", "-e", "-ww", "-o", "pid=,ppid=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[int]process{}
	for line := range strings.Lines(string(listing)) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err != nil {
			t.Fatalf("ps printed %q: %v", line, err)
		}
		all[pid] = process{parent, strings.Join(strings.Fields(line)[2:], " ")}
	}
	return all
}
