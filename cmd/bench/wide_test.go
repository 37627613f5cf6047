package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kozo/test/kozotest"
)

func runSmall(t *testing.T, r row) map[string]result {
	t.Helper()
	if err := r.missingTool(); err != nil {
		t.Skip(err)
	}
	r.reducers = min(r.reducers, 8)
	s := settings{dir: t.TempDir(), kozo: filepath.Join(kozotest.BinDir(t), "kozo"), scale: 0.3, seed: 1}
	field, err := r.run(t.Context(), small, nil, s, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return field
}

func TestEveryRowAgreesWithItsPipeline(t *testing.T) {
	needGNU(t)
	for _, r := range rows() {
		t.Run(r.name, func(t *testing.T) {
			field := runSmall(t, r)
			for _, name := range []string{"pipeline", "kozo"} {
				if run := field[name]; run.runs != 1 || run.err != nil {
					t.Errorf("%s ran %d times: %v", name, run.runs, run.err)
				}
			}
		})
	}
}

func TestWrongRowIsCaught(t *testing.T) {
	needGNU(t)
	for complaint, r := range map[string]row{
		"not the":      {mapper: "'sed 1d'"},
		"out of order": {reducers: 2, order: sortedWhole},
	} {
		r.input = file(randomKeys, usual)
		if err := runSmall(t, r)["kozo"].err; err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("got %v, want %q", err, complaint)
		}
	}
}

func TestWideVerdicts(t *testing.T) {
	took := func(seconds int) result { return result{wall: time.Duration(seconds) * time.Second, runs: 1} }
	in := file(randomKeys, gB)
	ran := []row{
		{name: "base", input: in},
		{name: "slow", input: in, near: "base"},
		{name: "busy", input: in, near: "base", reason: "processes", starts: 1000, hadoopAt: medium},
	}
	all := results{
		"base": {"kozo": took(10), "pipeline": took(10), "hadoop": took(30), "tight": {peak: tight << 20}}, "base/medium": {"kozo": took(1)},
		"slow": {"kozo": took(21), "pipeline": took(20), "hadoop": took(60), "tight": {peak: 2 * tight << 20}}, "slow/medium": {"kozo": took(1)},
		"busy": {"kozo": took(50), "pipeline": took(1), "starts": took(49)}, "busy/medium": {"kozo": took(5), "hadoop": took(15)},
	}
	var out strings.Builder
	reportWide(&out, ran, all, 1)
	if got := strings.Count(out.String(), "| **missed** by slow |"); got != len(wideGoals()) {
		t.Errorf("only the slow row should miss, and every goal:\n%s", &out)
	}
}

func TestLogsAreTotalled(t *testing.T) {
	needGNU(t)
	s := settings{dir: t.TempDir(), kozo: filepath.Join(kozotest.BinDir(t), "kozo"), scale: 0.00002, seed: 1, logs: true}
	if err := bench(t.Context(), io.Discard, s); err != nil {
		t.Error(err)
	}
}
