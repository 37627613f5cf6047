// Package kozotest runs the real kozo binary in end-to-end tests.
//
//	func TestMain(m *testing.M) { kozotest.Main(m) }
//
//	func TestSort(t *testing.T) {
//		box := kozotest.New(t)
//		box.Write("in", "b\t1\na\t2\n")
//		box.MustRun("kozo", "run", "-input", "in", "-output", "out", "-mapper", "cat")
//		got := box.Read("out/part-00000")
//		...
//	}
package kozotest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	binDir    string
	buildOnce = sync.OnceValue(build)
)

// Main runs a package's tests and then removes the binary that they used. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "kozotest"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// BinDir returns a folder that holds kozo and the links hadoop, hdfs, mapred and yarn. The first call builds it.
func BinDir(tb testing.TB) string {
	tb.Helper()
	if binDir == "" {
		tb.Fatal("call kozotest.Main from TestMain")
	}
	if err := buildOnce(); err != nil {
		tb.Fatal(err)
	}
	return binDir
}

func build() error {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("find the module: %w", err)
	}
	if err := watchSource(strings.TrimSpace(string(root))); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags="+buildTags, "-o", binDir, "kozo/cmd/kozo")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build kozo: %w\n%s", err, out)
	}
	for _, name := range []string{"hadoop", "hdfs", "mapred", "yarn"} {
		if err := os.Symlink("kozo", filepath.Join(binDir, name)); err != nil {
			return err
		}
	}
	return nil
}

// watchSource makes a cached test result depend on kozo's source, which the test binary does not import.
// The cache remembers the size and time of whatever a running test has listed or examined.
func watchSource(root string) error {
	for _, name := range []string{"go.mod", "go.sum", "cmd/kozo", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, name), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return fmt.Errorf("list kozo's source: %w", err)
		}
	}
	return nil
}
