package pitfalls

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"kozo/test/kozotest"
)

// A terminal is a shell command with a pseudo-terminal of its own, and a mapper that waits for the file "go".
type terminal struct {
	*kozotest.Sandbox
	t      *testing.T
	cmd    *exec.Cmd
	screen *os.File
	shown  strings.Builder
	// running ends when every process that the command started has.
	running *os.File
}

func openTerminal(t *testing.T, command string) *terminal {
	term := &terminal{Sandbox: kozotest.New(t), t: t}
	term.Write("in", records)
	term.Script("m.sh", `echo reporter:status:holding on >&2`, fmt.Sprintf(`for i in $(seq 9000); do [ -e '%s' ] && exec cat; sleep 0.02; done`, term.Path("go")), "exit 1")
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	term.must(err)
	term.screen = os.NewFile(uintptr(fd), "screen")
	t.Cleanup(func() { term.screen.Close() })
	term.must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	term.must(err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	term.must(err)
	defer tty.Close()
	term.cmd = term.Command("sh", "-c", command)
	term.cmd.Env = append(term.cmd.Env, "TERM=xterm")
	term.cmd.Stdin, term.cmd.Stdout, term.cmd.Stderr = tty, tty, tty
	term.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	running, end, err := os.Pipe()
	term.must(err)
	defer end.Close()
	t.Cleanup(func() { running.Close() })
	term.running, term.cmd.ExtraFiles = running, []*os.File{nil, nil, end}
	term.must(term.cmd.Start())
	term.must(term.screen.SetReadDeadline(time.Now().Add(kozotest.Patience)))
	return term
}

func (term *terminal) must(err error) {
	term.t.Helper()
	if err != nil {
		term.t.Fatalf("%v; the terminal shows %q", err, &term.shown)
	}
}

func (term *terminal) await(pattern string) string {
	term.t.Helper()
	wanted, buf := regexp.MustCompile(pattern), make([]byte, 4096)
	for !wanted.MatchString(term.shown.String()) {
		n, err := term.screen.Read(buf)
		term.shown.Write(buf[:n])
		term.must(err)
	}
	return wanted.FindString(term.shown.String())
}

// wait returns the command's exit status and all that it showed.
func (term *terminal) wait() (int, string) {
	_, _ = io.Copy(&term.shown, term.screen) // a terminal ends with an error
	_ = term.cmd.Wait()
	return term.cmd.ProcessState.ExitCode(), term.shown.String()
}

const waitingJob = " -input in -output out -mapper m.sh -file m.sh"

func TestProgressBar(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "exec "+native.command+waitingJob)
	term.await(`\r[^\n]*map  \[[= ]+\] +\d+%  0/1  \S+ \S*B/s.*holding on`)
	term.Write("go", "")
	status, shown := term.wait()
	if erased := regexp.MustCompile(`holding on[^\n]*\r\x1b\[Kjob_\S+ succeeded[^\x1b]*$`); status != 0 || !erased.MatchString(shown) {
		t.Errorf("exit status %d, and the summary does not take the bar's line: %q", status, shown)
	}
}

func TestNoColorDrawsNothing(t *testing.T) {
	t.Parallel()
	status, shown := openTerminal(t, "(sleep 1; touch go) & NO_COLOR=1 exec "+native.command+waitingJob).wait()
	if status != 0 || !strings.Contains(shown, "succeeded") || strings.Contains(shown, "\x1b") {
		t.Errorf("exit status %d, and the terminal shows %q", status, shown)
	}
}

func TestHadoopFaceDrawsNothing(t *testing.T) {
	t.Parallel()
	term := openTerminal(t, "(sleep 1; touch go) & exec "+hadoop.command+waitingJob)
	status, shown := term.wait()
	if status != 0 || !strings.Contains(shown, "map 100% reduce 100%") || strings.ContainsAny(strings.ReplaceAll(shown, "\r\n", "\n"), "\r\x1b") {
		t.Errorf("exit status %d after %q", status, shown)
	}
}

func TestControlC(t *testing.T) {
	t.Parallel()
	onBothFaces(t, func(t *testing.T, f face) {
		term := openTerminal(t, "exec "+f.command+waitingJob)
		term.await(`holding on|map 0%`)
		_, err := term.screen.WriteString("\x03")
		term.must(err)
		status, shown := term.wait()
		if status != map[face]int{native: 130, hadoop: 1}[f] || !strings.Contains(shown, "stopped by SIGINT") || term.Exists("out") {
			t.Errorf("exit status %d after %q", status, shown)
		}
	})
}

func TestBackgroundJobOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	onBothFaces(t, func(t *testing.T, f face) {
		term := openTerminal(t, f.command+waitingJob+` -background; echo "returned $?"; exec sleep 300`)
		job := term.await(`job_\d+_\d+\s`)
		term.await("returned 0")
		term.must(term.screen.Close())
		if err := term.cmd.Wait(); err == nil || !strings.Contains(err.Error(), "hangup") {
			t.Errorf("the shell's end: %v", err)
		}
		term.Write("go", "")
		_, err := io.ReadAll(term.running)
		term.must(err)
		if status := term.MustRun("kozo", "status", strings.TrimSpace(job)).Stdout; !strings.Contains(strings.ToLower(status), "succeeded") {
			t.Errorf("status: %s", status)
		}
		if got := term.Read("out/part-00000"); got != sorted {
			t.Errorf("output %q", got)
		}
	})
}
