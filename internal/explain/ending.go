package explain

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"kozo/internal/job"
	"kozo/internal/show"
)

const allowAnyStatus = "-D stream.non.zero.exit.is.failure=false"

func outOfMemory(f Facts) finding {
	if match(f.Stderr, `(?m)^(\S*MemoryError\b|Out of memory)|std::bad_alloc|heap out of memory|\(NoMemoryError\)|`+
		`Cannot allocate memory$|: (out of memory|memory exhausted)`) == nil {
		return finding{}
	}
	return because("the %s ran out of memory%s", f.Role, f.memoryEvidence()).so("%s", f.lessMemory())
}

func (f Facts) memoryEvidence() (text string) {
	if f.PeakMemory > 0 {
		text = "; its memory peaked at " + show.Bytes(f.PeakMemory)
	}
	if f.LastKey != "" {
		text += `; the last key sent to it was "` + shown(f.LastKey) + `"`
	}
	if f.HeavyRecords > 1 {
		text += fmt.Sprintf(`; its largest key so far was "%s", with %d records`, shown(f.HeavyKey), f.HeavyRecords)
	}
	return text
}

func (f Facts) lessMemory() string {
	if f.Role == job.Mapper {
		return "keep less in memory, or run fewer tasks at once with --slots"
	}
	return "handle a key's values as they arrive instead of keeping them, or run fewer tasks at once with --slots"
}

func signalled(f Facts) finding { return f.killed("the "+string(f.Role), f.Signal) }

func (f Facts) killed(who string, signal syscall.Signal) finding {
	d := because("%s was killed by %s", who, cmp.Or(unix.SignalName(signal), signal.String()))
	switch signal {
	case syscall.SIGKILL:
		d.cause += ", which the system sends when memory runs out" + f.memoryEvidence()
		return d.so("if dmesg shows the out-of-memory killer, %s", f.lessMemory())
	case syscall.SIGTERM:
		d.cause += ", sent by a person or by a watcher of time or memory" + f.memoryEvidence()
	case syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGABRT, syscall.SIGFPE:
		d.cause += ": it crashed"
		d.fix = "run the task again with kozo replay to debug it"
	case syscall.SIGILL:
		d.cause += ": it crashed, or was built for another processor"
	case syscall.SIGPIPE:
		d.cause += ": it wrote to a pipe whose reader had gone, as happens in front of head"
	case syscall.SIGXCPU:
		return d.so("raise the limit on processor time: ulimit -t")
	case syscall.SIGXFSZ:
		return d.so("raise the limit on file size: ulimit -f")
	}
	return d
}

// exitStatus reads the statuses that have a settled meaning.
func exitStatus(f Facts) finding {
	switch signal := syscall.Signal(f.ExitCode - 128); {
	case f.ExitCode == 1 && f.Stderr == "" && f.endsInGrep():
		return because("grep exits with status 1 when no line matches, and that fails the task").
			so("add %s before the other options", allowAnyStatus)
	case f.ExitCode == 126:
		return because("status 126 is how a shell says that a command could not be executed").so("check that command's execute bit")
	case f.ExitCode == 127:
		return because("status 127 is how a shell says that a command was not found").so("check the commands that the script runs, and the PATH")
	case signal == syscall.SIGKILL, signal == syscall.SIGTERM, signal == syscall.SIGSEGV, signal == syscall.SIGABRT, signal == syscall.SIGPIPE:
		return f.killed(fmt.Sprintf("status %d says that a process of the %s", f.ExitCode, f.Role), signal)
	}
	return finding{}
}

// endsInGrep reports whether the script's status is grep's: as the command, or last in sh -c or a short shell script.
func (f Facts) endsInGrep() bool {
	text := f.Args[0]
	if len(f.Args) > 2 && f.Args[1] == "-c" && strings.HasSuffix(family(f.Args[0]), "sh") {
		text = f.Args[2]
	} else if start := head(f.Program); len(start) < 256 && start != "" {
		text = lastLine(start)
	}
	return match(text, `(^|\|)\s*(exec )?(\S*/)?([efz]?grep|rg)( ('[^']*'|"[^"]*"|[^|;&'"])*)?$`) != nil
}

func withoutInput(f Facts, d finding) finding {
	if !d.found() {
		d = because("the %s had no input, and it is started all the same", f.Role)
	} else {
		d.cause += " (this task had no input)"
	}
	d.fix = cmp.Or(d.fix, "make the script exit with status 0 when it reads nothing")
	return d
}

// stoppedReading explains a script whose status was no failure.
func stoppedReading(f Facts) finding {
	if f.UnreadBytes == 0 {
		return finding{}
	}
	d := because("the %s exited with at least %s of its input unread", f.Role, show.Bytes(f.UnreadBytes))
	const passOn = "make the script pass failures on, with exec or set -e"
	if match(f.Stderr, `(?m)(^|\d +)(Killed|Terminated|Segmentation fault)\b`) != nil {
		d.cause += ", after a process that it started was killed" + f.memoryEvidence()
		return d.so("%s; if memory ran out, %s", passOn, f.lessMemory())
	}
	if inner := ownError(f); inner.found() {
		d.cause = inner.cause + "; then " + d.cause
		d.fix = cmp.Or(inner.fix, passOn)
		return d
	}
	if f.operator() != "" {
		return shellSyntax(f)
	}
	return d.so("if it means to stop early, have it discard the rest: %s", f.throughShell(f.command()+"; cat >/dev/null"))
}

func timedOut(f Facts) finding {
	if f.Holders != "" {
		return because("the %s exited, but %s kept its stdout open for %v", f.Role, f.Holders, f.Timeout).
			so("wait for that process or stop it, or start it with >/dev/null 2>&1")
	}
	d := because("the %s read and wrote nothing for %v", f.Role, f.Timeout)
	if f.Activity != "" {
		d.cause += "; it was " + f.Activity
	}
	return d.so("if it needs that long, print reporter:status:MESSAGE to stderr now and then, or raise -D mapreduce.task.timeout (milliseconds; 0 is no limit)")
}
