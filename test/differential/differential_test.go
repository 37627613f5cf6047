// Package differential runs seeded random jobs through kozo and real Hadoop, and compares all that they produce.
package differential

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first job; each further job adds 1")
	jobCount  = flag.Uint64("jobs", 48, "number of jobs")
)

func TestMain(m *testing.M) { kozotest.Main(m) }

func TestRandomJobs(t *testing.T) {
	h := startHadoop(t)
	for seed := *firstSeed; seed < *firstSeed+*jobCount; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			j, box := newJob(seed), kozotest.New(t)
			command := func(output string) []string { return j.options(box.Path("in"), box.Path(output)) }
			defer func() {
				if t.Failed() {
					t.Logf("the job: %s", kozotest.CommandLine("mapred streaming", j.options("in", "out")...))
					t.Logf("to repeat it and keep its files: go test ./test/differential -v -artifacts -seed %d -jobs 1", seed)
					if err := os.CopyFS(t.ArtifactDir(), os.DirFS(box.Dir)); err != nil {
						t.Log(err)
					}
				}
			}()
			writeInput(t, h, box, j)
			want := h.run(t, command("hadoop"))
			got := box.Run("mapred", append([]string{"streaming"}, command("kozo")...)...)
			t.Logf("Hadoop: exit %d, %v", want.Status, want.RecordCounters())

			if got.Status != want.Status {
				t.Fatalf("exit %d, want %d\n--- kozo\n%s--- Hadoop\n%s", got.Status, want.Status, got.Stderr, complaints(want.Stderr))
			}
			if want.Status != 0 {
				if box.Exists("kozo/_SUCCESS") {
					t.Error("a failed job left _SUCCESS")
				}
				return
			}
			if got, want := j.firmCounters(got), j.firmCounters(want); !maps.Equal(got, want) {
				t.Errorf("counters are %v, want %v", got, want)
			}
			compareFiles(t, j, readOutput(t, h, box, j, "kozo"), readOutput(t, h, box, j, "hadoop"))
		})
	}
}

// writeInput has real Hadoop pack the files, so that kozo reads nothing of its own making.
func writeInput(t *testing.T, h *hadoop, box *kozotest.Sandbox, j *job) {
	t.Helper()
	if err := os.Mkdir(box.Path("in"), 0o755); err != nil {
		t.Fatal(err)
	}
	for i, content := range j.files {
		name := fmt.Sprint("in/", i)
		if j.inputSequence == "" && j.inputCodec.class == "" {
			box.Write(name, content)
			continue
		}
		box.Write("plain", content)
		if j.inputSequence != "" {
			h.convert(t, "sequence", box.Path("plain"), box.Path(name), j.inputSequence, j.inputCodec.class)
		} else {
			h.convert(t, "compress", box.Path("plain"), box.Path(name+j.inputCodec.extension))
		}
	}
}

// readOutput returns each file's records. Real Hadoop unpacks them, which also shows that it reads what kozo writes.
func readOutput(t *testing.T, h *hadoop, box *kozotest.Sandbox, j *job, dir string) map[string]string {
	t.Helper()
	files := box.Files(dir)
	for name := range files {
		verb := "decompress"
		if j.outputSequence {
			verb = "unsequence"
		}
		if strings.HasPrefix(name, "part-") && (j.outputSequence || filepath.Ext(name) != "") {
			h.convert(t, verb, box.Path(dir+"/"+name), box.Path("plain"))
			files[name] = box.Read("plain")
		}
		if j.keyEnd != "" {
			files[name] = sortValues(files[name], j.keyEnd)
		}
	}
	return files
}

// sortValues sorts each run of lines that have the same text before keyEnd.
func sortValues(text, keyEnd string) string {
	key := func(line string) string {
		key, _, _ := strings.Cut(line, keyEnd)
		return key
	}
	lines := slices.Collect(strings.Lines(text))
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && key(lines[end]) == key(lines[start]) {
			end++
		}
		slices.Sort(lines[start:end])
	}
	return strings.Join(lines, "")
}

func compareFiles(t *testing.T, j *job, got, want map[string]string) {
	t.Helper()
	names := slices.Sorted(maps.Keys(want))
	gotNames := slices.Sorted(maps.Keys(got))
	renumbered := j.anyPartOrder && len(gotNames) == len(names) && slices.Contains(j.flags, "-lazyOutput")
	if !slices.Equal(gotNames, names) && !renumbered {
		t.Fatalf("files are %q, want %q", gotNames, names)
	}
	if j.anyPartOrder {
		gotParts, wantParts := slices.Sorted(maps.Values(got)), slices.Sorted(maps.Values(want))
		for i := range wantParts {
			if difference := kozotest.Difference(gotParts[i], wantParts[i]); difference != "" {
				t.Fatalf("a part: %s", difference)
			}
		}
		return
	}
	for _, name := range names {
		if difference := kozotest.Difference(got[name], want[name]); difference != "" {
			t.Errorf("%s: %s", name, difference)
		}
	}
}

// firmCounters returns the record counters that do not depend on the order of keys that compare as equal.
func (j *job) firmCounters(r kozotest.Result) map[string]int64 {
	counters := r.RecordCounters()
	if j.keysTie {
		delete(counters, "Reduce input groups")
	}
	return counters
}

// complaints drops the chatter from Hadoop's log.
func complaints(log string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(log)), func(line string) bool {
		return strings.HasPrefix(line, "INFO ") || strings.HasPrefix(line, "\t")
	}), "")
}
