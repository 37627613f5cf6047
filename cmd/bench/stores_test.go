package main

import (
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
	for _, name := range []string{"HADOOP_CONF_DIR", "KOZO", "HDFS", "S3"} {
		t.Setenv(name, "") // restores what the race sets
	}
	var out strings.Builder
	err := bench(t.Context(), &out, settings{
		stores: true, workloads: "small-put,awk", smallFiles: 6000, scale: 0.0005, seed: 1,
		dir: t.TempDir(), kozo: filepath.Join(kozotest.BinDir(t), "kozo"), hadoop: testenv.Hadoop(t),
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, goal := range []string{"small-put: speed-up", "awk on HDFS: time", "awk on S3: CPU time"} {
		if !strings.Contains(out.String(), goal) {
			t.Errorf("no %q in:\n%s", goal, &out)
		}
	}
}
