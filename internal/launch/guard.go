package launch

import (
	"fmt"
	"os/exec"
	"syscall"
)

// Guard sees to it that a command runs even if this process is killed outright: a shell in a session of its own
// waits for a pipe from this process to end. Calling dismiss ends the shell without running the command.
func Guard(command ...string) (dismiss func(), err error) {
	shell := exec.Command("/bin/sh", append([]string{"-c", `read -r _ || exec "$@"`, "kozo-guard"}, command...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the guard that clears up after the job: %w", err)
	}
	return func() {
		fmt.Fprintln(pipe)
		_ = shell.Wait() // it has nothing to tell
	}, nil
}
