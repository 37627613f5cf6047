package script

import (
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kozo/internal/reaper"
)

// lingerNotice is how long stdout may outlive the script before the user is told.
const lingerNotice = 2 * time.Second

// hugeLine is where a line's copies take so much memory that they cannot wait for the collector's next round.
const hugeLine = 4 << 20

// process is a running script, the leader of its own process group.
type process struct {
	spec           *Spec
	group          *reaper.Group
	stdin          *Stdin
	stdout, stderr *output
	exited, over   chan struct{}
	// ended tells the pipes to wait no longer.
	ended atomic.Bool
	// beats rises with every sign of life. taking is set while the script waits for the engine.
	beats  atomic.Int64
	taking atomic.Bool
	// longest is about the length of the longest line that was past hugeLine.
	longest int

	mu     sync.Mutex
	cause  error
	result Result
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

	files := [3]uintptr{uintptr(pipes[0][0]), uintptr(pipes[1][1]), uintptr(pipes[2][1])}
	var err error
	p.group, err = reaper.Start(spec.Program, spec.Args, spec.Env, spec.Dir, files)
	if errors.Is(err, syscall.ENOEXEC) {
		// A file with no #! line is a shell script, to Java as to execvp.
		p.group, err = reaper.Start("/bin/sh", append([]string{"/bin/sh", spec.Program}, spec.Args[1:]...), spec.Env, spec.Dir, files)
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
	status, usage, err := p.group.Wait()
	p.mu.Lock()
	p.result.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	p.result.PeakMemory = max(p.result.PeakMemory, peakAtExit(&usage))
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
	p.group.Kill()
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
	if len(lines) > max(hugeLine, 2*p.longest) {
		p.longest = len(lines)
		debug.FreeOSMemory() // the buffers that the line outgrew
	}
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
	beats, backlog, lastBeat := int64(0), 0, time.Now()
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
			if exited == nil {
				p.group.Check()
			} else {
				p.notePeak()
			}
			// A slow script may take longer than the time-out to work through what its pipe holds.
			if waiting := p.stdin.backlog(); waiting != backlog {
				backlog = waiting
				p.beats.Add(1)
			}
			// A tick that comes far too late means that the whole job was suspended, which is no fault of the script.
			if latest := p.beats.Load(); latest != beats || p.taking.Load() || time.Since(now) > 2*time.Second {
				beats, lastBeat = latest, time.Now()
			} else if p.spec.Timeout > 0 && now.Sub(lastBeat) > p.spec.Timeout {
				if exited == nil {
					p.tellLingering()
				} else {
					p.spec.Stalled(p.group.ID)
				}
				p.stop(ErrTimeout)
				return
			}
		}
	}
}

func (p *process) notePeak() {
	peak := peakSoFar(p.group.ID)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.result.PeakMemory = max(p.result.PeakMemory, peak)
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
