package doctor_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
	"kozo/test/planted"
)

// TestRecordedRuns keeps the figures of docs/doctor.md from getting worse.
func TestRecordedRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if out, err := exec.Command("tar", "-xzf", "testdata/planted.tar.gz", "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, want := range []struct {
		set                     string
		engine                  planted.Engine
		found, quiet, predicted int
	}{
		{"held-out", planted.Kozo, 96, 120, 81},
		{"held-out", planted.StandIn, 64, 56, 64},
		{"held-out", planted.YARN, 14, 6, 12},
		{"tuning", planted.Kozo, 39, 43, 28},
		{"tuning", planted.YARN, 11, 2, 9},
	} {
		got, err := planted.Judge(filepath.Join(dir, want.set), want.engine)
		if err != nil || got.Found.Passed < want.found || got.Quiet.Passed < want.quiet || got.Predicted.Passed < want.predicted {
			t.Errorf("want %v, got %v and %+v", want, err, got)
		}
	}
}

func TestJSONOfRealHistories(t *testing.T) {
	root := testenv.Need(t, "KOZO_TEST_HISTORIES", "a folder of Hadoop's job histories, with expected.json")
	text, err := os.ReadFile(filepath.Join(root, "expected.json"))
	var expected map[string]struct{ Jobs []map[string]any }
	if err != nil || json.Unmarshal(text, &expected) != nil || len(expected) == 0 {
		t.Fatal("cannot read expected.json", err)
	}
	box := kozotest.New(t)
	for name, file := range expected {
		report := kozotest.Decode[struct{ Jobs []map[string]any }](t, box.MustRun("kozo", "doctor", "--json", filepath.Join(root, name)).Stdout)
		for _, want := range file.Jobs {
			at := slices.IndexFunc(report.Jobs, func(job map[string]any) bool { return job["id"] == want["job_id"] })
			if at < 0 {
				t.Fatalf("%s: no %s", name, want["job_id"])
			}
			for _, key := range []string{"name", "user", "status", "submit_ms", "launch_ms", "finish_ms", "maps", "reduces", "attempts"} {
				if got := report.Jobs[at][key]; !reflect.DeepEqual(got, want[key]) {
					t.Errorf("%s: %s is %v, want %v", name, key, got, want[key])
				}
			}
		}
	}
}
