package explain

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// start runs a script in a group of its own, with a stdin that stays silent and a stdout that nobody reads.
func start(t *testing.T, script string) (cmd *exec.Cmd, stdout *os.File) {
	stdout, write, err := os.Pipe()
	must(t, err)
	defer write.Close()
	cmd = exec.Command("/bin/sh", "-c", script)
	cmd.Stdout, cmd.SysProcAttr = write, &syscall.SysProcAttr{Setpgid: true}
	_, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		stdout.Close()
	})
	return cmd, stdout
}

func eventually(t *testing.T, want string, ask func() string) {
	t.Helper()
	got := ask()
	for deadline := time.Now().Add(time.Minute); !strings.HasPrefix(got, want); {
		if time.Now().After(deadline) {
			t.Fatalf("got %q, want %q", got, want)
		}
		time.Sleep(20 * time.Millisecond)
		got = ask()
	}
}

func TestActivityOfABusyScript(t *testing.T) {
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip(err)
	}
	cmd, _ := start(t, "while :; do :; done")
	eventually(t, "computing", func() string { return Activity(cmd.Process.Pid) })
}
