package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

func TestRaceOnStores(t *testing.T) {
	needGNU(t)
	testenv.Need(t, "KOZO_TEST_HDFS", "a real HDFS")
	testenv.Need(t, "KOZO_TEST_S3_ENDPOINT", "an S3 server")
	before := os.Environ()
	t.Cleanup(func() { // the race sets many variables
		os.Clearenv()
		for _, variable := range before {
			name, value, _ := strings.Cut(variable, "=")
			_ = os.Setenv(name, value) //nolint:usetesting // t.Setenv would undo it again
		}
	})
	var out strings.Builder
	err := bench(t.Context(), &out, settings{
		stores: true, workloads: "put,many,awk", smallFiles: 6000, scale: 0.0005, seed: 1,
		dir: t.TempDir(), kozo: filepath.Join(kozotest.BinDir(t), "kozo"), hadoop: testenv.Hadoop(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, goal := range []string{"put hdfs many: speed-up", "put s3 many", "awk on hdfs: time", "awk on s3: CPU time"} {
		if !strings.Contains(out.String(), goal) {
			t.Errorf("no %q in:\n%s", goal, &out)
		}
	}
}
