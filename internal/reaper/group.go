package reaper

import (
	"errors"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Group is a script and the process group that it leads. It is safe for concurrent use.
type Group struct {
	// ID is the script's process id, and the group's.
	ID      int
	watcher *watcher

	mu     sync.Mutex
	waited bool
	// gone is set once the group is killed or found empty, after which its id may come to name another.
	gone bool
}

// unwaited holds the ids of the scripts whose status Wait is still to take.
var unwaited sync.Map

// Start is syscall.ForkExec into a new process group, with files as stdin, stdout and stderr. The caller calls Wait
// once, and Kill at least once.
func Start(program string, args, env []string, dir string, files [3]uintptr) (*Group, error) {
	watch.RLock()
	defer watch.RUnlock()
	g := &Group{}
	if watch.watcher != nil {
		g.watcher = watch.watcher()
	}
	var err error
	g.ID, err = syscall.ForkExec(program, args, &syscall.ProcAttr{Dir: dir, Env: env, Files: files[:], Sys: &syscall.SysProcAttr{Setpgid: true}})
	if err != nil {
		return nil, err
	}
	g.watcher.replace(0, g.ID)
	unwaited.Store(g.ID, nil)
	return g, nil
}

// Wait waits for the script itself to end.
func (g *Group) Wait() (status unix.WaitStatus, usage unix.Rusage, err error) {
	status, usage, err = wait(g.ID)
	unwaited.Delete(g.ID)
	g.mu.Lock()
	g.waited = true
	g.mu.Unlock()
	g.Check()
	return status, usage, err
}

// Check forgets the group if it is empty. Call it now and then between Wait and a late Kill, which could otherwise
// meet a new process with the same id.
func (g *Group) Check() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.waited && !g.gone && unix.Kill(-g.ID, 0) != nil {
		g.forgetLocked()
	}
}

// Kill kills the script and its group.
func (g *Group) Kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.gone {
		return
	}
	_ = unix.Kill(-g.ID, unix.SIGKILL) // fails only if the group is already empty
	if !g.waited {
		_ = unix.Kill(g.ID, unix.SIGKILL) // it may have left its group
	}
	g.forgetLocked()
}

func (g *Group) forgetLocked() {
	g.gone = true
	g.watcher.replace(g.ID, 0)
}

func wait(pid int) (status unix.WaitStatus, usage unix.Rusage, err error) {
	for {
		if _, err = unix.Wait4(pid, &status, 0, &usage); !errors.Is(err, unix.EINTR) {
			return status, usage, err
		}
	}
}
