package main

import (
	"bytes"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	kozotest.Main(m)
}

func needGNU(t *testing.T) {
	t.Helper()
	if version, _ := exec.Command("split", "--version").Output(); !bytes.Contains(version, []byte("GNU")) {
		t.Skip("needs GNU coreutils")
	}
}

// firstTurn runs a contestant once on a small input, with its output checked.
func firstTurn(t *testing.T, w workload, c contestant) error {
	t.Helper()
	r, err := prepare(t.Context(), w, settings{dir: t.TempDir(), scale: 0.0005, seed: 1}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	_, err = r.turn(t.Context(), c, true)
	return err
}

func TestKozoAndGNUSortAgree(t *testing.T) {
	needGNU(t)
	for _, w := range workloads() {
		t.Run(w.name, func(t *testing.T) {
			for _, tool := range map[string][]string{"words.pl": {"perl"}, "visits.py": {"python3"}}[w.mapper] {
				if _, err := exec.LookPath(tool); err != nil {
					t.Skip(err)
				}
			}
			for _, c := range contestants(filepath.Join(kozotest.BinDir(t), "kozo"), "") {
				if slices.Contains([]string{"kozo", "sort", "pipeline", "floor"}, c.name) && slices.Contains(w.contestants, c.name) {
					if err := firstTurn(t, w, c); err != nil {
						t.Errorf("%s: %v", c.name, err)
					}
				}
			}
		})
	}
}

func TestWrongOutputIsCaught(t *testing.T) {
	needGNU(t)
	for _, tt := range []struct{ workload, command, complaint string }{
		{"random", `LC_ALL=C sort -t "$TAB" -k2,2`, "out of order"},
		{"fields", byKey, "out of order"},
		{"fields", byKey + " -k2,2r", "out of order"},
		{"words", byKey + " -u", "not the"},
		{"urls", byKey + " | sed '7s/$/x/'", "not the"},
		{"ordered", "head -c -1", "EOF"},
		{"awk", `sed 1d | "$MAPPER" | ` + byKey + ` | "$REDUCER"`, "not the"},
	} {
		chosen, err := pick(workloads(), tt.workload)
		if err != nil {
			t.Fatal(err)
		}
		cheat := contestant{command: func(*race) []string { return shell(`cat "$INPUT"/* | ` + tt.command + " >out") }}
		if err := firstTurn(t, chosen[0], cheat); err == nil || !strings.Contains(err.Error(), tt.complaint) {
			t.Errorf("%s by %s: got %v, want %q", tt.workload, tt.command, err, tt.complaint)
		}
	}
}

func TestInputFollowsItsSeed(t *testing.T) {
	for _, w := range workloads() {
		generate := func(seed uint64) string {
			dir := t.TempDir()
			if err := (input{shape: w.input.shape, files: 1, size: 5 * kB}).generate(dir, seed); err != nil {
				t.Fatal(err)
			}
			content, err := os.ReadFile(filepath.Join(dir, "0000.txt"))
			if err != nil {
				t.Fatal(err)
			}
			return string(content)
		}
		if first := generate(1); first != generate(1) || first == generate(2) {
			t.Errorf("%s does not follow its seed", w.name)
		}
	}
}

func TestGoals(t *testing.T) {
	took := func(seconds int) result { return result{wall: time.Duration(seconds) * time.Second, runs: 1} }
	all := results{
		"random":   {"kozo": took(1), "sort": took(20), "duckdb": took(18), "polars": {wall: 1, err: io.EOF}},
		"urls":     {"kozo": took(2), "clickhouse": took(1)},
		"awk":      {"kozo": took(3), "floor": took(2)},
		"budget1":  {"kozo": took(5)},
		"budget10": {"kozo": {wall: time.Minute, peak: 320 << 20}},
	}
	var got []string
	for _, g := range goals() {
		if row := g.judge(all); row != nil {
			got = append(got, strings.Join(row[1:], ", "))
		}
	}
	want := []string{
		"at least 2, 3.00, met (2 of 5 workloads measured)",
		"at least 1, 0.500, **missed** (2 of 5 workloads measured)",
		"at most 1.2, 1.50, **missed** (1 of 4 workloads measured)",
		"at most 1.2, 1.25, **missed**",
		"at most 1.5, 1.20, met",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
