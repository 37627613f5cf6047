package slurm

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// node returns nodeScript as a command. It must leave its folder empty.
func node(t *testing.T) *exec.Cmd {
	folder := t.TempDir()
	t.Cleanup(func() {
		if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
			t.Errorf("left on the node: %v, %v", left, err)
		}
	})
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", nodeScript, "kozo-node", "worker", "two words")
	cmd.Env = append(os.Environ(), "TMPDIR="+folder)
	return cmd
}

func shipment(program string) string { return fmt.Sprintf("%d\n%s", len(program), program) }

func TestNodeRunsOnlyAWholeProgram(t *testing.T) {
	whole := shipment("#!/bin/sh\nmkdir -p $TMPDIR/a/b; chmod 0 $TMPDIR/a; echo \"$2\"; exit 3\n")
	for _, c := range []struct {
		stdin, want string
		status      int
	}{{whole, "two words\n", 3}, {whole[:len(whole)-1], "", 1}, {"", "", 1}} {
		cmd := node(t)
		cmd.Stdin = strings.NewReader(c.stdin)
		if out, _ := cmd.Output(); string(out) != greeting+"\n"+c.want || cmd.ProcessState.ExitCode() != c.status {
			t.Errorf("given %q: printed %q, %v", c.stdin, out, cmd.ProcessState)
		}
	}
}

func TestNodeEndsAWorkerThatStays(t *testing.T) {
	cmd := node(t)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	for _, step := range [][2]string{{"", greeting}, {shipment("#!/bin/sh\necho hello; exec cat\n"), "hello"}, {"ping\n", "ping"}} {
		if _, err := io.WriteString(stdin, step[0]); err != nil || !lines.Scan() || lines.Text() != step[1] {
			t.Fatalf("got %q and %v, want %q", lines.Text(), err, step[1])
		}
	}
	if err := cmd.Process.Signal(syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	if lines.Scan() { // returns once the worker is gone too
		t.Errorf("got %q", lines.Text())
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v", err)
	}
}

func TestNodeClearsUpThoughSignalledAsItExits(t *testing.T) {
	cmd := node(t)
	// This chmod signals the shell at the first step of its clearing up.
	const signalling = `chmod() { [ "$1" != -R ] || [ -n "$sent" ] || { sent=yes; kill -USR1 $$; }; command chmod "$@"; }` + "\n"
	cmd.Args[2], cmd.Stdin = signalling+nodeScript, strings.NewReader(shipment("#!/bin/sh\necho done\n"))
	if out, _ := cmd.Output(); string(out) != greeting+"\ndone\n" {
		t.Errorf("printed %q", out)
	}
}
