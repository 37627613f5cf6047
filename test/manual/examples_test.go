package manual_test

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	for _, script := range glob(t, "examples/*/run.sh") {
		dir := path.Dir(script)
		t.Run(path.Base(dir), func(t *testing.T) {
			t.Parallel()
			needInterpreters(t, read(t, script))
			got := newBox(t).MustRun(script).Stdout
			if diff := kozotest.Difference(got, read(t, dir+"/expected.txt")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// newBox returns a sandbox with a copy of the examples, less the output that a reader's own runs have left there.
func newBox(t *testing.T) *kozotest.Sandbox {
	t.Helper()
	box := kozotest.New(t)
	examples, err := fs.Sub(project, "examples")
	if err != nil {
		t.Fatal(err)
	}
	box.Copy("examples", examples)
	box.MustRun("sh", "-c", "rm -rf examples/*/out")
	return box
}

// needInterpreters skips a test whose commands need a program beyond the usual Unix tools, if that is missing.
func needInterpreters(t *testing.T, commands string) {
	t.Helper()
	if strings.Contains(commands, ".py") {
		testenv.Program(t, "python3")
	}
}
