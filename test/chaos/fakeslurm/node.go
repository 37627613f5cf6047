package fakeslurm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Node is one srun's machine.
type Node struct{ path string }

// Node returns the node with a number.
func (c *Cluster) Node(number int) Node {
	return Node{filepath.Join(c.dir, "nodes", strconv.Itoa(number))}
}

// Processes are those of a node, parents before children.
type Processes []int

// Processes lists the shell that srun has started, its worker, and then the worker's scripts and their children. The
// list is empty once the shell has ended.
func (n Node) Processes() (Processes, error) {
	text, _ := os.ReadFile(n.path + ".pid") // it is there while the shell runs
	shell, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, nil
	}
	listing, err := exec.Command("ps", "-e", "-o", "pid=,ppid=,stat=").Output()
	if err != nil {
		return nil, fmt.Errorf("list the processes: %w", err)
	}
	children := map[int][]int{}
	for line := range strings.Lines(string(listing)) {
		var pid, parent int
		var state string
		// Those that lead a session are the worker's guards, which only wait for it to end.
		if _, err := fmt.Sscan(line, &pid, &parent, &state); err == nil && !strings.Contains(state, "s") {
			children[parent] = append(children[parent], pid)
		}
	}
	all := Processes{shell}
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i]]...)
	}
	return all, nil
}

// Worker narrows the list to the worker itself, and Scripts to what that has started.
func (p Processes) Worker() Processes  { return p[min(len(p), 1):min(len(p), 2)] }
func (p Processes) Scripts() Processes { return p[min(len(p), 2):] }

// Signal signals each process that is still there.
func (p Processes) Signal(signal syscall.Signal) {
	for _, pid := range p {
		_ = syscall.Kill(pid, signal)
	}
}

// Freeze stops the worker and its scripts, and returns the node's processes. SIGCONT thaws them.
func (n Node) Freeze() (Processes, error) {
	var stopped Processes
	for {
		all, err := n.Processes()
		if err != nil || slices.Equal(all, stopped) { // until then, one may have forked
			return stopped, err
		}
		all.Worker().Signal(syscall.SIGSTOP)
		all.Scripts().Signal(syscall.SIGSTOP)
		stopped = all
	}
}

// Down puts the node out of Slurm's reach: when its srun is told to end it, that ends alone.
func (n Node) Down() error { return os.WriteFile(n.path+".down", nil, 0o600) }
