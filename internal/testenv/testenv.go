// Package testenv finds the real services and the programs that some tests need.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the environment variable that locates a service. Without it the test is skipped, or in CI fails.
func Need(tb testing.TB, variable, service string) string {
	tb.Helper()
	value := os.Getenv(variable)
	if value == "" && os.Getenv("CI") != "" {
		tb.Fatalf("CI must provide %s in %s", service, variable)
	}
	if value == "" {
		tb.Skipf("needs %s: set %s (see docs/testing.md)", service, variable)
	}
	return value
}

// Program skips a test that needs a program which is not on the PATH, or in CI fails it.
func Program(tb testing.TB, name string) {
	tb.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "" {
		tb.Fatalf("CI must provide %s", name)
	} else if err != nil {
		tb.Skipf("needs %s on the PATH", name)
	}
}

// Hadoop returns the folder of a real Hadoop, which holds bin/hadoop, lib and hadoop-streaming.jar.
func Hadoop(tb testing.TB) string {
	tb.Helper()
	return Need(tb, "KOZO_TEST_HADOOP", "real Hadoop")
}
