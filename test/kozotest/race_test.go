package kozotest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// A copy of this test's process races, and fails as kozo might be expected to.
func TestARaceInAnotherProcessIsReported(t *testing.T) {
	if !raceEnabled {
		t.Skip("needs -race")
	}
	if os.Getenv("IN_COPY") != "" {
		shared := 0
		go func() { shared++ }()
		time.Sleep(time.Second) // any better wait would order the two
		shared++
		os.Exit(1)
	}
	dir := t.TempDir()
	Await(t, func() error {
		racer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		racer.Env = []string{"IN_COPY=1", raceOptions(dir)}
		if out, _ := racer.CombinedOutput(); strings.Contains(string(out), "DATA RACE") {
			t.Fatalf("the report went to stderr:\n%s", out)
		}
		return Lacks(raceReports(dir), "DATA RACE")
	})
}
