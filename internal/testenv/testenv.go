// Package testenv finds the real services that some tests need.
package testenv

import (
	"os"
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

// Hadoop returns the folder of a real Hadoop, which holds bin/hadoop, lib and hadoop-streaming.jar.
func Hadoop(tb testing.TB) string {
	tb.Helper()
	return Need(tb, "KOZO_TEST_HADOOP", "real Hadoop")
}
