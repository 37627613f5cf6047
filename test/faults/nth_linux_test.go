package faults

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// atEachOperation runs the job again and again, and calls strike in place of its n-th file operation, for every n or
// for one in each stride.
func atEachOperation(t *testing.T, stride int, env []string, strike func(r *rig, thread int) syscall.Errno) {
	r := newPlainRig(t, 100, spilling...)
	spilled, struck := false, 0
	for from := 0; ; from += stride {
		n, count, victim := from+1+r.rand.IntN(stride), 0, ""
		j := r.prepare(env...)
		stop := j.intercept(func(thread int, operation string) syscall.Errno {
			spilled = spilled || strings.Contains(operation, "/spill")
			if count++; count != n {
				return 0
			}
			victim = operation
			return strike(r, thread)
		})
		status := j.wait()
		stop()
		if victim == "" {
			break
		}
		struck++
		if !t.Run(fmt.Sprint(n), func(sub *testing.T) {
			r.t = sub
			defer func() { r.t = t }()
			sub.Logf("%s: exit status %d\n%s", victim, status, &j.stderr)
			r.survived(status, j.stderr.String())
		}) {
			r = newPlainRig(t, 100, spilling...)
		}
	}
	if t.Logf("struck %d operations", struck); struck*stride < 100 || !spilled {
		t.Errorf("saw too little of the job; spilled: %t", spilled)
	}
}

func TestNthFileOperationFails(t *testing.T) {
	t.Parallel()
	errnos := []syscall.Errno{unix.EIO, unix.ENOSPC, unix.EACCES, unix.EMFILE}
	atEachOperation(t, 1, nil, func(r *rig, _ int) syscall.Errno { return errnos[r.rand.IntN(len(errnos))] })
}

func TestSignalAtNthFileOperation(t *testing.T) {
	t.Parallel()
	needLinux(t)
	for signal, stride := range map[syscall.Signal]int{unix.SIGKILL: sized(4, 1), unix.SIGINT: sized(12, 1)} {
		t.Run(unix.SignalName(signal), func(t *testing.T) {
			t.Parallel()
			atEachOperation(t, stride, []string{"MAP=sleep 300 >/dev/null &"}, func(_ *rig, thread int) syscall.Errno {
				_ = unix.Kill(thread, signal) // it is held in a system call, so it is there
				return 0
			})
		})
	}
}
