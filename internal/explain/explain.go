// Package explain turns the facts of a failed script into a likely cause and a fix. It says nothing rather than guess.
// It reads the files that the facts name, and changes nothing.
package explain

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kozo/internal/job"
	"kozo/internal/show"
	"kozo/internal/workdir"
)

// Facts describe one run of a script. Leave out what is not known.
type Facts struct {
	Role job.Role
	// Command is as the user wrote it, and Args is Command split into words.
	Command string
	Args    []string
	// Program is the file that Args[0] led to, or empty if there is none.
	Program string
	// Env is the script's environment, in which the last value of a name counts.
	Env []string
	// WorkDir is the script's working folder, which should not have been reset yet.
	WorkDir, CallerDir string
	// Sources has the local path of each file that was shipped, by its name in the working folder.
	Sources map[string]string
	// Isolated is set if files were not shipped unasked.
	Isolated bool
	// IgnoreExit is set if the script may exit with any status.
	IgnoreExit bool

	StartErr error
	ExitCode int
	// Signal is the one that killed the script, or 0.
	Signal syscall.Signal
	// Stderr is the end of what the script wrote there.
	Stderr string

	// NoInput is set if the task had no record to give the script.
	NoInput bool
	// UnreadBytes is the input that the script left unread.
	UnreadBytes int64
	// PeakMemory is in bytes.
	PeakMemory int64
	// LastKey is the last key that a reducer or combiner was sent.
	LastKey string
	// HeavyKey is the key of which it was sent the most records, HeavyRecords.
	HeavyKey     string
	HeavyRecords int64

	TimedOut bool
	Timeout  time.Duration
	// Activity and Holders are the answers of the functions of those names. Set Holders only if the script itself
	// had exited.
	Activity, Holders string
}

// NewFacts returns what is known of a stage's script before its program is looked for.
func NewFacts(j *job.Job, stage *job.Stage, folder *workdir.Folder, env []string) Facts {
	return Facts{
		Role: stage.Role, Command: stage.Command, Args: stage.Args, IgnoreExit: stage.IgnoreExit, Env: env, Timeout: j.Timeout,
		WorkDir: folder.Dir, CallerDir: j.Dir, Sources: folder.Sources(), Isolated: j.Isolate,
	}
}

// A finding with no cause is none.
type finding struct{ cause, fix string }

func because(format string, args ...any) finding { return finding{cause: fmt.Sprintf(format, args...)} }

func (d finding) so(format string, args ...any) finding {
	d.fix = fmt.Sprintf(format, args...)
	return d
}

func (d finding) found() bool { return d.cause != "" }

func first(f Facts, rules ...func(Facts) finding) finding {
	for _, rule := range rules {
		if d := rule(f); d.found() {
			return d
		}
	}
	return finding{}
}

// Script explains a failure. The cause is a clause without a capital or a full stop; either result may be empty.
func Script(f Facts) (cause, fix string) {
	if len(f.Args) == 0 {
		return "", ""
	}
	var d finding
	switch {
	case f.StartErr != nil:
		d = first(f, hugeEnvironment, cannotStart, missingLoader)
	case f.TimedOut:
		d = timedOut(f)
	case f.Signal != 0:
		d = first(f, outOfMemory, signalled)
	case f.ExitCode == 0 || f.IgnoreExit:
		d = stoppedReading(f)
	default:
		d = first(f, exitsAtOnce, wrongEncoding, wrongReader, carriageReturns, strayOperator, ownError, shellSyntax, exitStatus)
		if f.NoInput {
			d = withoutInput(f, d)
		}
	}
	return d.cause, d.fix
}

// Foresee explains why a script is certain to fail, from the facts that are known before it runs. Its cause is empty
// if the script might work.
func Foresee(f Facts) (cause, fix string) {
	if len(f.Args) == 0 {
		return "", ""
	}
	d := cannotStart(f)
	if !d.found() && !f.IgnoreExit {
		d = exitsAtOnce(f)
	}
	return d.cause, d.fix
}

// ownError reads what the script or its interpreter said.
func ownError(f Facts) finding {
	return first(f, outOfMemory, pythonError, nodeError, rubyError, perlError, awkError, shellError, toolError)
}

func (f Facts) getenv(name string) (value string, set bool) {
	for _, pair := range f.Env {
		if v, ok := strings.CutPrefix(pair, name+"="); ok {
			value, set = v, true
		}
	}
	return value, set
}

func (f Facts) command() string {
	if f.Command != "" {
		return f.Command
	}
	return strings.Join(f.Args, " ")
}

// withCommand spells the option that would run command instead.
func (f Facts) withCommand(command string) string {
	return "-" + string(f.Role) + " " + show.Command(command)
}

// shown makes a script's text short and safe for a terminal.
func shown(text string) string {
	quoted := strconv.Quote(show.Clip(text, 200))
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
}
