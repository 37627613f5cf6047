package kozotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/job"
	"kozo/internal/testenv"
)

// A Cluster is one that scripts/clusters has started. scripts/clusters/common says what its folder holds.
type Cluster struct {
	Engine, Dir string
}

// NeedCluster returns an engine's cluster. Without it the test is skipped, or in CI fails.
func NeedCluster(tb testing.TB, engine string) Cluster {
	tb.Helper()
	return Cluster{engine, testenv.Need(tb, "KOZO_TEST_"+strings.ToUpper(engine), "a cluster from scripts/clusters/"+engine)}
}

// OnEachCluster runs a test once for each engine. The engines run side by side.
func OnEachCluster(t *testing.T, test func(*testing.T, Cluster)) {
	for _, engine := range job.Engines() {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, NeedCluster(t, engine))
		})
	}
}

// NeedLong skips a test that is too long for CI, unless it was asked for.
func NeedLong(tb testing.TB) {
	tb.Helper()
	if os.Getenv("KOZO_TEST_LONG") == "" {
		tb.Skip("takes minutes: set KOZO_TEST_LONG, or run scripts/clusters/prove")
	}
}

// Path returns the path of a name in the cluster's folder.
func (c Cluster) Path(name string) string { return filepath.Join(c.Dir, name) }

// Options returns the options that send a job to the cluster.
func (c Cluster) Options(tb testing.TB) []string {
	tb.Helper()
	return append([]string{"--on", c.Engine}, c.Read(tb, "options")...)
}

// Read returns the lines of a file in the cluster's folder.
func (c Cluster) Read(tb testing.TB, name string) []string {
	tb.Helper()
	text, err := os.ReadFile(c.Path(name))
	if err != nil {
		tb.Fatal(err)
	}
	return lines(text)
}

// Ask runs a program in the cluster's folder, and returns the lines that it printed.
func (c Cluster) Ask(tb testing.TB, name string, args ...string) []string {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.Command(c.Path(name), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return lines(out)
}

func lines(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
