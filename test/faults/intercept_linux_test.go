package faults

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"kozo/test/kozotest"
)

// fileCalls are the system calls that count as file operations. Those marked onFile count only if their first argument
// is a file's descriptor, and not a pipe's.
var fileCalls = map[uint32]struct {
	name   string
	onFile bool
}{
	unix.SYS_OPENAT: {"open", false}, unix.SYS_MKDIRAT: {"mkdir", false}, unix.SYS_UNLINKAT: {"unlink", false},
	unix.SYS_RENAMEAT: {"rename", false}, unix.SYS_RENAMEAT2: {"rename", false}, unix.SYS_NEWFSTATAT: {"stat", false},
	unix.SYS_FCHMODAT: {"chmod", false}, unix.SYS_UTIMENSAT: {"utimes", false}, unix.SYS_FACCESSAT: {"access", false},
	unix.SYS_LINKAT: {"link", false}, unix.SYS_SYMLINKAT: {"symlink", false}, unix.SYS_READLINKAT: {"readlink", false},
	unix.SYS_PIPE2: {"pipe", false},
	unix.SYS_READ:  {"read", true}, unix.SYS_PREAD64: {"read", true}, unix.SYS_WRITE: {"write", true}, unix.SYS_PWRITE64: {"write", true},
	unix.SYS_SPLICE: {"splice", true}, unix.SYS_COPY_FILE_RANGE: {"copy", true}, unix.SYS_GETDENTS64: {"list", true},
	unix.SYS_FSTAT: {"stat", true}, unix.SYS_FCHMOD: {"chmod", true}, unix.SYS_FTRUNCATE: {"truncate", true},
	unix.SYS_FSYNC: {"sync", true}, unix.SYS_FLOCK: {"lock", true},
}

// The kernel's struct seccomp_notif and struct seccomp_notif_resp.
type (
	notification struct {
		id                        uint64
		thread, flags, call, arch uint32
		address                   uint64
		args                      [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// intercept starts the job under a seccomp filter that holds up each of kozo's own file operations until decide has
// returned the error for it, or 0. Unlike strace, this counts across threads. Call stop after wait.
func (j *run) intercept(decide func(thread int, operation string) syscall.Errno) (stop func()) {
	t := j.rig.t
	kozo, err := filepath.EvalSymlinks(filepath.Join(kozotest.BinDir(t), "kozo"))
	j.rig.must(err)
	self, err := os.Executable()
	j.rig.must(err)
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	j.rig.must(err)
	defer unix.Close(sockets[0])
	j.Path, j.Env, j.ExtraFiles[0] = self, append(j.Env, filteredVariable+"="+kozo), os.NewFile(uintptr(sockets[1]), "socket")
	j.started(errors.Join(j.Start(), j.ExtraFiles[0].Close()))
	listener, err := receiveDescriptor(sockets[0])
	if err != nil && os.Getenv("CI") == "" {
		j.wait()
		t.Skipf("needs seccomp's user notification: %s", &j.stderr)
	}
	j.rig.must(err)

	var over atomic.Bool
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer unix.Close(listener)
		for !over.Load() {
			ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
			var n notification
			if _, _ = unix.Poll(ready, 10); ready[0].Revents&unix.POLLHUP != 0 {
				return // the last process has ended
			}
			if ready[0].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != 0 {
				continue
			}
			answer := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
			if operation := n.describe(kozo); operation != "" {
				if errno := decide(int(n.thread), operation); errno != 0 {
					answer.errno, answer.flags = -int32(errno), 0
				}
			}
			_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // the caller may have been killed
		}
	}()
	return func() {
		over.Store(true)
		<-stopped
	}
}

// filteredVariable names the program that a copy of the test process is to become, under the filter. The test process
// cannot filter a thread of its own: the collector would stop the world, and with it the answer that the thread awaits.
const filteredVariable = "FILTERED_PROGRAM"

func TestMain(m *testing.M) {
	program := os.Getenv(filteredVariable)
	if program == "" {
		kozotest.Main(m)
		return
	}
	const socket = 3
	runtime.LockOSThread()
	syscall.CloseOnExec(socket)
	listener, err := filterThread()
	if err == nil {
		err = unix.Sendmsg(socket, []byte{0}, unix.UnixRights(listener), nil, 0)
	}
	if err == nil {
		err = unix.Exec(program, os.Args, os.Environ())
	}
	log.Fatal(err)
}

func receiveDescriptor(socket int) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	n, _, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if n != 1 {
		return -1, errors.Join(io.ErrUnexpectedEOF, err)
	}
	return int(binary.NativeEndian.Uint32(control[unix.CmsgLen(0):])), nil
}

// describe names the operation, or returns "" if it is not one of kozo's on a file.
func (n *notification) describe(kozo string) string {
	if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", n.thread)); program != kozo {
		return ""
	}
	call := fileCalls[n.call]
	if !call.onFile {
		return call.name
	}
	if file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", n.thread, n.args[0])); strings.HasPrefix(file, "/") {
		return call.name + " " + file
	}
	return ""
}

func filterThread() (listener int, err error) {
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for call := range fileCalls {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, err
	}
	// Without WAIT_KILLABLE_RECV, a signal for Go's scheduler would withdraw an operation that has been counted.
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) syscall.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg))
	return errno
}
