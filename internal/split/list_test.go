package split

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"kozo/internal/problem"
	"kozo/internal/store"
)

func TestBadInputIsExplained(t *testing.T) {
	f := newFolder(t, sizes{"_a": 1, "nested/sub/a": 1, "broken/a": 1, "piped/a": 1, "ring/sub/a": 1})
	must(t, os.Symlink("gone", f.path("broken/link")))
	must(t, os.Symlink("self", f.path("self")))
	must(t, os.Symlink("..", f.path("ring/sub/up")))
	must(t, syscall.Mkfifo(f.path("piped/fifo"), 0o600))
	for _, c := range []struct {
		inputs    string
		settings  Settings
		want, fix string
	}{
		{"", Settings{}, "No input paths specified", "-input"},
		{"x", Settings{}, "Input path does not exist: x", "spelling"},
		{"x nested y*", Settings{}, "Input path does not exist: x\nInput Pattern y* matches 0 files", "spelling"},
		{"_a", Settings{}, "Input path does not exist: _a", "begins with _ or ."},
		{"_*", Settings{}, "Input Pattern _* matches 0 files", "begins with _ or ."},
		{"nested", Settings{}, "Not a file: nested/sub", "recursive=true"},
		{"nested", Settings{Format: NLine, IgnoreSubdirs: true}, "Not a file: nested/sub", "glob"},
		{"nested", Settings{Format: Sequence}, "Not a file: nested/sub", "glob"},
		{"broken", Settings{}, "Input path does not exist: broken/link is a link", "Repair"},
		{"broken/link", Settings{}, "Input path does not exist: broken/link", "target is missing"},
		{"self", Settings{}, "cannot read input self", "cycle"},
		{"ring", Settings{Recursive: true}, "cannot read input ring/sub/up: ", "cycle"},
		{"piped", Settings{}, "Not a file: piped/fifo is a pipe", "Save the data"},
		{"piped/fifo", Settings{}, "Not a file: piped/fifo is a pipe", "Save the data"},
	} {
		_, err := Plan(t.Context(), f, strings.Fields(c.inputs), c.settings)
		got := strings.ReplaceAll(fmt.Sprint(err), "file:"+string(f)+"/", "")
		if !strings.HasPrefix(got, c.want) || !strings.Contains(problem.FixOf(err), c.fix) || problem.KindOf(err) != problem.Launch {
			t.Errorf("%q: got %q with the fix %q, want %q and %q", c.inputs, got, problem.FixOf(err), c.want, c.fix)
		}
	}
}

func TestTheCurrentFolderIsNoPattern(t *testing.T) {
	f := newFolder(t, sizes{"run[2]/a": 1, "run2/a": 2})
	splits, err := Plan(t.Context(), folder(f.path("run[2]")), []string{"a", "?"}, Settings{})
	if got, want := f.show(splits), "run[2]/a:0+1[0] run[2]/a:0+1[1]"; err != nil || got != want {
		t.Errorf("got %s, error %v, want %s", got, err, want)
	}
}

// locked is a store whose files nobody may open, not even root.
type locked struct {
	store.Store
	folder
}

func (locked) Open(context.Context, string) (store.File, error) { return nil, fs.ErrPermission }

func (l locked) Resolve(ctx context.Context, name string) (store.Location, error) {
	loc, err := l.folder.Resolve(ctx, name)
	loc.Store = l
	return loc, err
}

func TestTheFirstUnreadableFileIsNamed(t *testing.T) {
	_, err := Plan(t.Context(), locked{disk, newFolder(t, sizes{"a": 0, "b": 1, "c": 1})}, []string{"."}, Settings{})
	if !strings.HasSuffix(fmt.Sprint(err), "/a: permission denied") || problem.FixOf(err) == "" {
		t.Error(err)
	}
}

func TestNLineRefusesToCutACompressedFile(t *testing.T) {
	f := newFolder(t, nil)
	must(t, os.WriteFile(f.path("a.gz"), []byte("a\nb\n"), 0o600))
	if _, err := Plan(t.Context(), f, []string{"a.gz"}, Settings{Format: NLine}); !strings.Contains(problem.FixOf(err), "Decompress") {
		t.Error(err)
	}
}

type hinting struct{ folder }

func (hinting) LocalHint(_ context.Context, name string) string { return "Put " + name + " first." }

func TestTheResolversHintIsTheFix(t *testing.T) {
	_, err := Plan(t.Context(), hinting{newFolder(t, nil)}, []string{"a"}, Settings{})
	if fix := problem.FixOf(err); fix != "Put a first." {
		t.Errorf("%v has the fix %q", err, fix)
	}
}
