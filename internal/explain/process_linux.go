//go:build linux && !portable

package explain

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a line of /proc/PID/stat.
type process struct {
	pid, group, ticks int
	name, state       string
}

func (p process) String() string { return fmt.Sprintf("%s (pid %d)", shown(p.name), p.pid) }

func (p process) path(name string) string { return "/proc/" + strconv.Itoa(p.pid) + "/" + name }

func (p process) read(name string) string {
	text, _ := os.ReadFile(p.path(name))
	return string(text)
}

func (p process) file(fd uint64) string {
	target, _ := os.Readlink(p.path("fd/" + strconv.FormatUint(fd, 10)))
	return target
}

func readProcess(pid int) (p process, alive bool) {
	p.pid = pid
	stat := p.read("stat")
	start, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[end+1:])
	if start < 0 || len(fields) < 13 {
		return p, false
	}
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	p.group, _ = strconv.Atoi(fields[2])
	p.name, p.state, p.ticks = stat[start+1:end], fields[0], user+system
	return p, p.state != "Z"
}

func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, alive := readProcess(pid); alive {
				all = append(all, p)
			}
		}
	}
	return all
}

// A doing is what a process is at. The greatest in a group is the one that the others wait for.
type doing int

const (
	unknown doing = iota
	waiting
	reading
	sleeping
	onNetwork
	onDisk
	writing
	stopped
	computing
)

func (d doing) String() string {
	return [...]string{
		"", "waiting", "waiting for input", "sleeping", "waiting for the network", "waiting for a disk",
		"blocked on output", "stopped by a signal", "computing",
	}[d]
}

// Activity says what the process group of a script is doing, in words that follow "it was", such as "computing" or
// "sleeping, in its child sleep (pid 12)". It watches for a tenth of a second, and returns "" if it cannot tell.
func Activity(pid int) string {
	var group []process
	for _, p := range processes() {
		if p.group == pid || p.pid == pid {
			group = append(group, p)
		}
	}
	time.Sleep(100 * time.Millisecond)
	leader := process{pid: pid}
	most, who := unknown, leader
	for _, before := range group {
		if p, alive := readProcess(before.pid); alive {
			if d := p.doing(before, leader); d > most {
				most, who = d, p
			}
		}
	}
	if who.pid == pid {
		return most.String()
	}
	return fmt.Sprintf("%v, in its child %v", most, who)
}

func (p process) doing(before, leader process) doing {
	switch {
	case p.ticks > before.ticks+1, p.state == "R" && before.state == "R":
		return computing
	case p.state == "T", p.state == "t":
		return stopped
	case p.state == "D":
		return onDisk
	}
	var call, fd uint64
	if _, err := fmt.Sscanf(p.read("syscall"), "%d %v", &call, &fd); err != nil {
		return waiting
	}
	switch call {
	case unix.SYS_WAIT4, unix.SYS_WAITID:
		return unknown
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		return sleeping
	case unix.SYS_PSELECT6:
		if fd == 0 { // no descriptors to watch
			return sleeping
		}
	case unix.SYS_CONNECT, unix.SYS_RECVFROM, unix.SYS_SENDTO, unix.SYS_ACCEPT4:
		return onNetwork
	case unix.SYS_READ, unix.SYS_READV:
		if p.file(fd) == leader.file(0) {
			return reading
		}
	case unix.SYS_WRITE, unix.SYS_WRITEV:
		if p.file(fd) == leader.file(1) || p.file(fd) == leader.file(2) {
			return writing
		}
	}
	return waiting
}

// Holders names the other processes that can still write to a pipe, as in "sleep (pid 12)". It returns "" if there are none.
func Holders(pipe *os.File) string {
	info, err := pipe.Stat()
	if err != nil {
		return ""
	}
	target := fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
	var names []string
	for _, p := range processes() {
		if p.pid != os.Getpid() && p.writesTo(target) {
			names = append(names, p.String())
		}
	}
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (p process) writesTo(target string) bool {
	links, _ := os.ReadDir(p.path("fd"))
	for _, link := range links {
		if to, _ := os.Readlink(p.path("fd/" + link.Name())); to == target {
			if info, err := link.Info(); err == nil && info.Mode()&0o200 != 0 { // the link's mode is the descriptor's
				return true
			}
		}
	}
	return false
}
