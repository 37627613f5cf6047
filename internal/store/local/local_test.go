package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"kozo/internal/store"
	"kozo/internal/store/storetest"
)

const largeSize = 2*writeBackStep + 12345

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func embedded(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Embedded(dir)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func wantEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func wantMode(t *testing.T, name string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(name)
	check(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has mode %v, want %v", name, got, want)
	}
}

func TestDisk(t *testing.T)     { storetest.Run(t, New(), t.TempDir(), largeSize) }
func TestEmbedded(t *testing.T) { storetest.Run(t, embedded(t, t.TempDir()), "/", largeSize) }

func TestNothingLeadsOutOfTheEmbeddedStore(t *testing.T) {
	ctx, top := t.Context(), t.TempDir()
	s := embedded(t, top+"/store")
	check(t, os.Mkdir(top+"/outside", 0o755))
	check(t, os.WriteFile(top+"/outside/secret", []byte("x"), 0o600))
	check(t, os.WriteFile(top+"/store/mine", nil, 0o600))
	check(t, os.Symlink("../outside", top+"/store/relative"))
	check(t, os.Symlink(top+"/outside", top+"/store/absolute"))
	mode := fs.FileMode(0o777)
	for _, dir := range []string{"/relative", "/absolute", "/../outside"} {
		second := func(_ any, err error) error { return err }
		for call, err := range map[string]error{
			"stat":       second(s.Stat(ctx, dir+"/secret")),
			"list":       second(s.List(ctx, dir)),
			"open":       second(s.Open(ctx, dir+"/secret")),
			"append":     second(s.Append(ctx, dir+"/secret")),
			"stage":      second(s.Stage(ctx, dir+"/out", "job")),
			"mkdir":      s.Mkdir(ctx, dir+"/new"),
			"rename in":  s.Rename(ctx, dir+"/secret", "/stolen"),
			"rename out": s.Rename(ctx, "/mine", dir+"/planted"),
			"remove":     s.Remove(ctx, dir+"/secret"),
			"remove all": s.RemoveAll(ctx, dir+"/secret"),
			"change":     s.Change(ctx, dir+"/secret", store.Attributes{Mode: &mode}),
		} {
			if err == nil {
				t.Errorf("%s went through %s", call, dir)
			}
		}
	}
	for _, link := range []string{"/relative", "/absolute"} {
		if _, err := s.Create(ctx, link+"/new", store.CreateOptions{}); err == nil {
			t.Errorf("create went through %s", link)
		}
		check(t, s.RemoveAll(ctx, link))
	}
	check(t, s.Change(ctx, "/", store.Attributes{Mode: &mode}))
	wantMode(t, top+"/store", 0o700)
	wantEntries(t, top+"/outside", "secret")
}

func TestListMarksLinksAndHidesChecksums(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"part", ".part.crc", ".alone.crc"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("12"), 0o600))
	}
	check(t, os.Symlink("part", dir+"/link"))
	check(t, os.Symlink("none", dir+"/broken"))
	got, err := New().List(t.Context(), dir)
	check(t, err)
	if len(got) != 4 || got[0].Name != ".alone.crc" || got[1].Mode&fs.ModeSymlink == 0 ||
		!got[2].Link || got[2].Size != 2 || !got[2].Mode.IsRegular() || got[3].Link {
		t.Errorf("listed %+v", got)
	}
}

func TestRenameByClaim(t *testing.T) {
	t.Chdir(t.TempDir())
	rename := func(from, to string) error { return renameByClaim(unix.AT_FDCWD, from, unix.AT_FDCWD, to) }
	check(t, errors.Join(os.MkdirAll("dir/sub", 0o755), os.Mkdir("empty", 0o755), os.WriteFile("file", nil, 0o600), os.WriteFile("other", nil, 0o600)))
	for _, from := range []string{"dir", "file"} {
		for _, to := range []string{"empty", "other"} {
			if err := rename(from, to); !errors.Is(err, syscall.EEXIST) {
				t.Errorf("rename %s to %s: %v", from, to, err)
			}
		}
	}
	if rename("dir", "dir/in") == nil {
		t.Error("a folder moved into itself")
	}
	check(t, errors.Join(rename("dir", "dir2"), rename("file", "file2")))
	wantEntries(t, ".", "dir2", "empty", "file2", "other")
	wantEntries(t, "dir2", "sub")
}
