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
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var (
	// workDir holds the binaries and the race detector's reports.
	workDir    string
	buildPlain = sync.OnceValues(func() (string, error) { return build("bin", "CGO_ENABLED=0", "-tags="+buildTags) })
	// The detector needs cgo. The tags keep the C library out of lookups all the same.
	buildRace = sync.OnceValues(func() (string, error) {
		return build("race", "CGO_ENABLED=1", "-race", "-tags=netgo,osusergo,"+buildTags)
	})
)

// Main runs a package's tests, and fails them if the race detector has found anything in kozo. Call it from TestMain.
func Main(m *testing.M) {
	// Under nohup or a script's &, kozo would inherit the ignoring of signals that tests send it.
	for _, stop := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(stop) {
			signal.Notify(make(chan os.Signal, 1), stop)
		}
	}
	var err error
	if workDir, err = os.MkdirTemp("", "kozotest"); err != nil {
		panic(err)
	}
	status := m.Run()
	if reports := raceReports(workDir); reports != "" {
		fmt.Printf("FAIL: the race detector has reports from kozo\n%s", reports)
		status = 1
	}
	os.RemoveAll(workDir)
	os.Exit(status)
}

// BinDir returns a folder that holds kozo as it is released, and the links hadoop, hdfs, mapred and yarn.
// The first call builds it.
func BinDir(tb testing.TB) string {
	tb.Helper()
	return built(tb, buildPlain)
}

// RaceBinDir is BinDir, but under go test -race its kozo has the race detector too. Run that one only in a Sandbox,
// which collects its reports. It takes several times the memory, and needs the C library.
func RaceBinDir(tb testing.TB) string {
	tb.Helper()
	if raceEnabled {
		return built(tb, buildRace)
	}
	return BinDir(tb)
}

func built(tb testing.TB, once func() (string, error)) string {
	tb.Helper()
	if workDir == "" {
		tb.Fatal("call kozotest.Main from TestMain")
	}
	dir, err := once()
	if err != nil {
		tb.Fatal(err)
	}
	return dir
}

func build(name, variable string, flags ...string) (dir string, err error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	dir = filepath.Join(workDir, name)
	if err := errors.Join(watchSource(strings.TrimSpace(string(root))), os.Mkdir(dir, 0o700)); err != nil {
		return "", err
	}
	// Unlike go build, go run keeps the linked program in the build cache, so all suites share one link.
	// In place of the program it runs `cp PROGRAM DIR`.
	cmd := exec.Command("go", slices.Concat([]string{"run", "-buildvcs=false", "-exec=cp"}, flags, []string{"kozo/cmd/kozo", dir})...)
	cmd.Env = append(os.Environ(), variable)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build kozo: %w\n%s", err, out)
	}
	for _, name := range []string{"hadoop", "hdfs", "mapred", "yarn"} {
		if err := os.Symlink("kozo", filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	return dir, nil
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
