package slurm

import (
	"errors"
	"strings"
	"testing"

	"kozo/internal/launch"
	"kozo/internal/problem"
)

func TestPending(t *testing.T) {
	jobs := readPending("main Resources\nmain Priority\nmain ReqNodeNotAvail, UnavailableNodes:n1\nmain Priority\n")
	if want := "4 jobs pending in Slurm's partition main (Priority; ReqNodeNotAvail, UnavailableNodes:n1; Resources)"; jobs.String() != want {
		t.Errorf("got %q, want %q", jobs, want)
	}
	for listing, want := range map[string]bool{
		"main PartitionConfig\nmain PartitionConfig\n": true,
		"main PartitionConfig\nmain Resources\n":       false,
		"main,big PartitionConfig\n":                   false,
		"main PartitionDown\n":                         false,
	} {
		if got := readPending(listing).hopeless(); got != want {
			t.Errorf("%q: hopeless is %t", listing, got)
		}
	}
}

func TestRefusalsNameTheirFix(t *testing.T) {
	for said, fix := range map[string]string{
		"srun: error: Unable to allocate resources: Invalid account or account/partition combination specified":      "--account",
		"srun: error: Unable to allocate resources: User's group not permitted to use this partition":                "--partition",
		"srun: error: Unable to allocate resources: Requested time limit is invalid (missing or exceeds some limit)": "--time",
		"1 job pending in Slurm's partition main (PartitionTimeLimit)":                                               "--time",
		"mktemp: failed to create directory via template '/tmp/kozo-XXXXXXXXXX': No space left on device":            "TMPDIR",
	} {
		if err := refusal(errors.New(said)); !errors.Is(err, launch.ErrUnfit) || !strings.Contains(problem.FixOf(err), fix) {
			t.Errorf("%v: the fix is %q", err, problem.FixOf(err))
		}
	}
}
