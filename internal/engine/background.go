package engine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A job goes to the background by running the same command line again in a session of its own. The copy prints to
// the caller's terminal until the job has passed its checks, and then says so through this descriptor.
const (
	backgroundVariable = "KOZO_BACKGROUND"
	readyDescriptor    = 3
)

// Background hands the process's command line to a copy that outlives it, and waits until that has started the job
// or given up. It returns the status to exit with. In the copy it returns at once, with handedOver false.
func Background() (status int, handedOver bool, err error) {
	if os.Getenv(backgroundVariable) != "" {
		syscall.CloseOnExec(readyDescriptor)
		return 0, false, os.Unsetenv(backgroundVariable)
	}
	self, err := os.Executable()
	if err != nil {
		return 0, false, err
	}
	ready, signal, err := os.Pipe()
	if err != nil {
		return 0, false, err
	}
	defer ready.Close()
	background := &exec.Cmd{
		Path: self, Args: os.Args, Env: append(os.Environ(), backgroundVariable+"=1"),
		Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{signal}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := errors.Join(background.Start(), signal.Close()); err != nil {
		return 0, false, fmt.Errorf("start the job in the background: %w", err)
	}
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		return 0, true, nil
	}
	_ = background.Wait() // it has said what went wrong
	if !background.ProcessState.Exited() {
		return 0, false, fmt.Errorf("the job ended before it could go to the background: %v", background.ProcessState)
	}
	return background.ProcessState.ExitCode(), true, nil
}

// detach lets go of the caller's terminal, and lets the caller return.
func detach() {
	if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
		_ = unix.Dup2(int(null.Fd()), 1) // at worst the job goes on printing
		_ = unix.Dup2(int(null.Fd()), 2)
		null.Close()
	}
	_, _ = unix.Write(readyDescriptor, []byte{0}) // the caller may have gone
	_ = unix.Close(readyDescriptor)
}
