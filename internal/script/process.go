package script

import (
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// lingerNotice is how long stdout may outlive the script before the user is told.
const lingerNotice = 2 * time.Second

// process is a running script, the leader of its own process group.
type process struct {
	spec           *Spec
	pid            int
	stdin          *Stdin
	stdout, stderr *output
	exited, over   chan struct{}
	// ended tells the pipes to wait no longer.
	ended atomic.Bool
	// beats rises with every sign of life. taking is set while the script waits for the engine.
	beats  atomic.Int64
	taking atomic.Bool

	mu sync.Mutex
	// groupGone is set once the group is known to be empty, after which its id may name another.
	groupGone bool
	reaped    bool
	cause     error
	result    Result
}

func start(spec *Spec) (*process, error) {
	var pipes [3][2]int
	for i := range pipes {
		var err error
		if pipes[i], err = newPipe(); err != nil {
			for _, made := range pipes[:i] {
				closeAll(made[:]...)
			}
			return nil, err
		}
	}
	p := &process{spec: spec, exited: make(chan struct{}), over: make(chan struct{})}
	p.stdin = &Stdin{pipe: openEnd(p, pipes[0][1], spec.PipeSize), readEnd: pipes[0][0]}
	p.stdout = &output{pipe: openEnd(p, pipes[1][0], spec.PipeSize)}
	p.stderr = &output{pipe: openEnd(p, pipes[2][0], 0)}
	defer closeAll(pipes[1][1], pipes[2][1])

	attr := &syscall.ProcAttr{Dir: spec.Dir, Env: spec.Env, Sys: &syscall.SysProcAttr{Setpgid: true},
		Files: []uintptr{uintptr(pipes[0][0]), uintptr(pipes[1][1]), uintptr(pipes[2][1])}}
	var err error
	p.pid, err = syscall.ForkExec(spec.Program, spec.Args, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		// A file with no #! line is a shell script, to Java as to execvp.
		p.pid, err = syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", spec.Program}, spec.Args[1:]...), attr)
	}
	if err != nil {
		p.stdin.close()
		p.closePipes()
		return nil, err
	}
	go p.wait()
	return p, nil
}

func (p *process) closePipes() { closeAll(p.stdin.readEnd, p.stdout.fd, p.stderr.fd) }

func (p *process) wait() {
	defer close(p.exited)
	var status unix.WaitStatus
	var usage unix.Rusage
	_, err := unix.Wait4(p.pid, &status, 0, &usage)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(p.pid, &status, 0, &usage)
	}
	p.mu.Lock()
	p.reaped, p.groupGone = true, unix.Kill(-p.pid, 0) != nil
	p.result.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	if p.result.PeakMemory = usage.Maxrss; runtime.GOOS != "darwin" {
		p.result.PeakMemory <<= 10
	}
	if status.Signaled() {
		p.result.Signal = status.Signal()
	} else {
		p.result.ExitCode = status.ExitStatus()
	}
	p.mu.Unlock()
	if err != nil {
		p.stop(err)
	} else if status != 0 && !p.spec.IgnoreExit {
		p.stop(ErrExit)
	}
}

// stop kills the process group. The first cause given is the run's error.
func (p *process) stop(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause == nil {
		p.cause = cause
	}
	if !p.groupGone {
		_ = unix.Kill(-p.pid, unix.SIGKILL) // fails only if the group is already empty
		if !p.reaped {
			_ = unix.Kill(p.pid, unix.SIGKILL) // it may have left its group
		}
		p.groupGone = true
	}
	p.ended.Store(true)
}

// finish clears the process group of a script that has exited and closed its stdout.
func (p *process) finish() {
	p.stop(nil)
	close(p.over)
}

// outcome is the run's result and its first cause of failure.
func (p *process) outcome() (Result, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.result, p.cause
}

func (p *process) take(lines []byte) error {
	p.taking.Store(true)
	defer p.taking.Store(false)
	defer p.beats.Add(1)
	return p.spec.Take(lines)
}

// watch enforces the time-out, and tells of a child that keeps stdout open.
func (p *process) watch() {
	interval := time.Second
	if p.spec.Timeout > 0 {
		interval = min(interval, max(p.spec.Timeout/8, time.Millisecond))
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	exited, lingering := p.exited, (<-chan time.Time)(nil)
	beats, lastBeat := int64(0), time.Now()
	for {
		select {
		case <-p.over:
			return
		case <-exited:
			exited, lingering = nil, time.After(lingerNotice)
		case <-lingering:
			if !p.taking.Load() {
				p.tellLingering()
			}
		case now := <-ticker.C:
			// A tick that comes far too late means that the whole job was suspended, which is no fault of the script.
			if latest := p.beats.Load(); latest != beats || p.taking.Load() || time.Since(now) > 2*time.Second {
				beats, lastBeat = latest, time.Now()
			} else if p.spec.Timeout > 0 && now.Sub(lastBeat) > p.spec.Timeout {
				if exited == nil {
					p.tellLingering()
				} else {
					p.spec.Stalled(p.pid)
				}
				p.stop(ErrTimeout)
				return
			}
		}
	}
}

func (p *process) tellLingering() {
	if fd, err := unix.FcntlInt(uintptr(p.stdout.fd), unix.F_DUPFD_CLOEXEC, 0); err == nil {
		stdout := os.NewFile(uintptr(fd), "stdout")
		defer stdout.Close()
		p.spec.Lingering(stdout)
	}
}

var stderrBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (p *process) drainStderr(w io.Writer) {
	buf := stderrBuffers.Get().(*[32 << 10]byte)
	defer stderrBuffers.Put(buf)
	if _, err := io.CopyBuffer(w, p.stderr, buf[:]); err != nil {
		p.stop(err)
	}
}
