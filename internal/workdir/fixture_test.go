package workdir

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/store"
	"kozo/internal/store/local"
)

type localResolver struct{}

func (localResolver) Resolve(_ context.Context, name string) (store.Location, error) {
	_, _, path := store.SplitURI(name)
	return store.Location{Store: local.New(), Root: store.LocalRoot, Path: path}, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree makes a folder from pairs of name and content.
func tree(t testing.TB, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(pairs[i+1]), 0o644))
	}
	return dir
}

func shell(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func newScratch(t testing.TB) *Scratch {
	t.Helper()
	scratch, err := NewScratch(filepath.Join(t.TempDir(), "my scratch"), "job_1_0001")
	must(t, err)
	t.Cleanup(func() { must(t, scratch.Remove()) })
	return scratch
}

func ship(t testing.TB, files ...File) *Cache {
	t.Helper()
	cache, err := Ship(t.Context(), localResolver{}, newScratch(t), files)
	must(t, err)
	return cache
}

func newFolder(t testing.TB, cache *Cache, slot int) *Folder {
	t.Helper()
	folder, err := cache.NewFolder(slot)
	must(t, err)
	return folder
}

// snapshot is all that a script could learn about a tree, apart from times.
func snapshot(t testing.TB, dir string) string {
	t.Helper()
	var text strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			bytes, err := os.ReadFile(path)
			must(t, err)
			content = string(bytes)
		}
		fmt.Fprintf(&text, "%s %v %q\n", path[len(dir):], info.Mode(), content)
		return nil
	}))
	return text.String()
}
