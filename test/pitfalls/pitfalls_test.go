// Package pitfalls makes the mistakes that streaming users commonly make, and checks what each face tells them.
package pitfalls

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

// A face is a way to start a job.
type face struct{ name, command string }

var (
	native = face{"kozo", "kozo run"}
	hadoop = face{"hadoop", "hadoop jar hadoop-streaming.jar -fs file:///"}
)

func onBothFaces(t *testing.T, test func(*testing.T, face)) {
	for _, f := range []face{native, hadoop} {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

// A pitfall is a job with a mistake in it. Its fields are shell text, as the user would type it.
type pitfall struct {
	name string
	// setup runs in the same shell as the job, in a folder where the file "in" has three records.
	setup string
	// generic comes before "-input in -output out", or before paths if that is set, and options after.
	// A time-out in generic is multiplied by $STRETCH: see kozotest.WithLeeway.
	generic, paths, options string
	// status is the exit status of kozo run, and of the Hadoop face unless hadoopStatus is set.
	status, hadoopStatus int
	// says must each be on stderr, once must be there exactly once, and never must not be there.
	says, once, never []string
	// output is the parts joined, where the job succeeds.
	output string
	// afterwards must succeed.
	afterwards string
	// only, if set, is the one face to which the case applies.
	only face
	// linux marks words that need Linux's view of processes.
	linux bool
}

const records = "b\t1\na\t2\nb\t3\n"
const sorted = "a\t2\nb\t1\nb\t3\n"

// script is for a setup: script NAME LINE... writes an executable file.
const script = `script() { name=$1; shift; printf '%s\n' "$@" >"$name"; chmod +x "$name"; }` + "\n"

func TestPitfalls(t *testing.T) {
	t.Parallel()
	for _, p := range slices.Concat(doesNotStart, diesOrHangs, surprises, refused, asSaved) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			if p.linux && !kozotest.Linux {
				t.Skip("needs Linux's view of processes")
			}
			onBothFaces(t, p.check)
		})
	}
}

func (p pitfall) check(t *testing.T, f face) {
	if p.only != (face{}) && p.only != f {
		t.Skip("the case is the other face's")
	}
	if strings.Contains(p.generic, "STRETCH") {
		kozotest.WithLeeway(t, func(stretch int) error { return p.try(t, f, stretch) })
	} else if err := p.try(t, f, 1); err != nil {
		t.Error(err)
	}
}

// try returns what is wrong with the job's status and words, and if nothing is, checks what it has left.
func (p pitfall) try(t *testing.T, f face, stretch int) error {
	box := kozotest.New(t)
	box.Write("in", records)
	box.Env = append(box.Env, fmt.Sprint("STRETCH=", stretch))
	if p.paths == "" {
		p.paths = "-input in -output out"
	}
	command := strings.Join([]string{f.command, p.generic, p.paths, p.options}, " ")
	r := box.Run("sh", "-ec", script+p.setup+"\n"+command)
	said := kozotest.WithoutFindings(r.Stderr)
	told, _, _ := strings.Cut(said, "Counters: ")
	t.Logf("$ %s\n%s", command, told)

	if f == hadoop && p.hadoopStatus != 0 {
		p.status = p.hadoopStatus
	}
	err := kozotest.Lacks(said, p.says...)
	if r.Status != p.status {
		err = errors.Join(err, fmt.Errorf("exit status %d, want %d", r.Status, p.status))
	}
	for _, words := range p.once {
		if n := strings.Count(said, words); n != 1 {
			err = errors.Join(err, fmt.Errorf("says %q %d times, want once", words, n))
		}
	}
	if strings.ContainsAny(r.Stderr, "\x1b\r") {
		err = errors.Join(err, errors.New("prints a control character"))
	}
	for _, words := range p.never {
		if strings.Contains(said, words) {
			err = errors.Join(err, fmt.Errorf("says %q", words))
		}
	}
	if err == nil {
		p.checkRemains(t, box)
	}
	return err
}

func (p pitfall) checkRemains(t *testing.T, box *kozotest.Sandbox) {
	if p.status == 0 {
		if diff := kozotest.Difference(box.MustRun("sh", "-c", "cat out/part-* out/_SUCCESS").Stdout, p.output); diff != "" {
			t.Errorf("output: %s", diff)
		}
	} else if box.Exists("out/_SUCCESS") {
		t.Error("a failed job wrote _SUCCESS")
	}
	if p.afterwards != "" {
		box.MustRun("sh", "-ec", p.afterwards)
	}
}

func words(list ...string) []string { return list }

// noWarning is how each face begins a warning, and noAttempt what only a task that ran is told with.
var (
	noWarning = words("warning:", " WARN ")
	noAttempt = words("attempt_")
)
