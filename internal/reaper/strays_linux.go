//go:build linux && !portable

package reaper

import (
	"math/rand/v2"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// The outermost job's mark is from outerMarks up to twice that, and the mark of a job within a job is below it.
	outerMarks = 1 << 61
	// dyingTime bounds the wait for killed processes, which a hung disk can hold up for ever.
	dyingTime = 2 * time.Second
	// claimTime is how long a dead child in this process's own group is left for whoever started it.
	claimTime = 2 * time.Second
)

// takeMark makes this process adopt its orphaned descendants, and gives it a random limit on file locks, which it
// returns. Linux has not enforced that limit since 2.4, and it is inherited from the instant of a fork, through setsid,
// an emptied environment and a closed descriptor alike. A job that a script starts changes only the soft limit, so
// its processes bear the outermost job's mark too. The mark is 0 where an administrator has set a low hard limit.
func takeMark() uint64 {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, strays are found only by the watcher
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &limit) != nil || limit.Max < outerMarks {
		return 0
	}
	if limit.Cur = outerMarks/2 + rand.Uint64N(outerMarks/2); limit.Max >= 2*outerMarks {
		limit.Cur *= 2
		limit.Max = limit.Cur
	}
	if unix.Setrlimit(unix.RLIMIT_LOCKS, &limit) != nil {
		return 0
	}
	return limit.Cur
}

func newTable() (*os.File, error) {
	fd, err := unix.MemfdCreate("groups", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "groups"), err
}

// deadChild returns the id of a child that has died, or 0, and leaves its status to be taken. It fails if there are
// no children at all.
func deadChild() (int, error) {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	type childInfo struct {
		_   [3]int32
		_   [0]uintptr // aligns the union that follows
		pid int32
	}
	return int((*childInfo)(unsafe.Pointer(&info)).pid), err
}

func bury(pid int) { _, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil) } // fails if it is not a child

// inOwnGroup tells this process, and the helpers that it starts with os/exec, from scripts and their children.
func inOwnGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	return err == nil && group == unix.Getpgrp()
}

// orphans remembers a dead child that may have an owner, and that hides any others until it is buried.
type orphans struct {
	unclaimed int
	since     time.Time
}

// collect buries the dead children that nobody else will wait for. No script may be starting meanwhile.
func (o *orphans) collect() {
	for {
		pid, _ := deadChild()
		if _, script := unwaited.Load(pid); pid == 0 || script {
			return
		}
		if inOwnGroup(pid) {
			if pid != o.unclaimed {
				o.unclaimed, o.since = pid, time.Now()
			}
			if time.Since(o.since) < claimTime {
				return
			}
		}
		bury(pid)
	}
}

// killStrays kills what bears the mark, and waits until it is gone. Children that this process had before it took
// the mark, as after a shell's exec, are spared.
func killStrays(mark uint64) {
	for deadline := time.Now().Add(dyingTime); mark != 0; time.Sleep(time.Millisecond) {
		if _, noChildren := deadChild(); noChildren != nil || !killMarked(mark) || time.Now().After(deadline) {
			return
		}
	}
}

func killMarked(mark uint64) (found bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		var limit unix.Rlimit
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && (limit.Cur == mark || limit.Max == mark) && !inOwnGroup(pid) {
			found = unix.Kill(pid, unix.SIGKILL) == nil || found
			bury(pid)
		}
	}
	return found
}
