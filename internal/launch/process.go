package launch

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// patience is how long a client gets to end after its stdin has, and again after SIGTERM.
	patience = 3 * time.Second
	tailSize = 16 << 10
)

// process is an engine's client that relays a worker's stdin and stdout.
type process struct {
	io.Reader
	io.Writer
	stop   func()
	stderr *tail
}

// Start runs a client, such as srun, as a worker's channel. The client gets a process group of its own, so that a
// Ctrl-C reaches the coordinator alone and the workers are ended in order. Its WaitDelay, if set, is how long it gets
// to end after its stdin has.
func Start(client *exec.Cmd) (Channel, error) {
	// These pipes are not the command's own, which Wait would close under a reader that is not done.
	fromClient, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	p := &process{Reader: fromClient, stderr: &tail{}}
	wait := cmp.Or(client.WaitDelay, patience)
	client.Stdout, client.Stderr, client.WaitDelay = stdout, p.stderr, time.Second
	client.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := client.StdinPipe()
	if err == nil {
		err = client.Start()
	}
	if err != nil {
		return nil, errors.Join(err, fromClient.Close())
	}
	exited := make(chan struct{})
	go func() {
		_ = client.Wait() // engines' statuses say little
		close(exited)
	}()
	p.Writer, p.stop = stdin, sync.OnceFunc(func() {
		stdin.Close()
		defer fromClient.Close()
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			select {
			case <-exited:
				return
			case <-time.After(wait):
				wait = patience
				_ = client.Process.Signal(signal) // it may just have exited
			}
		}
		<-exited
	})
	return p, nil
}

func (p *process) Close() error {
	p.stop()
	return nil
}

func (p *process) Stderr() string { return p.stderr.String() }

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-tailSize, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}
