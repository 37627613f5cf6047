// Package try tests kozo try on correct and faulty jobs.
package try

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

type excerpt struct {
	Name, Way string
	Records   int
	First     []string
}

type report struct {
	OK     bool
	Sample struct {
		Records, Files int
		Whole          bool
	}
	Stages []excerpt
	Spread struct{ Reducers []struct{ Keys, Records int } }
	Checks []struct {
		Name, Verdict, Summary string
		Example                struct {
			excerpt
			Answers [2]excerpt
		}
	}
	Warnings []string
	Failure  *struct{ Summary, Input, Stderr, Cause, Replay string }
}

func tryOnce(t *testing.T, box *kozotest.Sandbox, args ...string) (r report, status int) {
	t.Helper()
	result := box.Run("kozo", append([]string{"try", "--json"}, args...)...)
	if result.Stdout == "" {
		t.Fatal(result.Stderr)
	}
	return kozotest.Decode[report](t, result.Stdout), result.Status
}

// try is for quick scripts. A trial allows itself only seconds, so one that says it ran out of them is repeated.
func try(t *testing.T, box *kozotest.Sandbox, args ...string) (r report, status int) {
	t.Helper()
	kozotest.Await(t, func() error {
		if r, status = tryOnce(t, box, args...); strings.Contains(fmt.Sprint(r.Warnings, r.Checks), "take too long") {
			return fmt.Errorf("the trial runs out of time: %+v", r)
		}
		return nil
	})
	return r, status
}

// sales is lines of a day, a user, a count and a price.
func sales(seed uint64, lines int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for day := range lines {
		fmt.Fprintf(&text, "%d user%d %d %.3f\n", day, random.IntN(1+random.IntN(120)), random.IntN(50), 100*random.Float64())
	}
	return text.String()
}

func TestStagesAreShownAndNothingIsWritten(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", "b\t2\na\t\\t\xff\x1b\u00a0 \nb\t3\n")
	out := box.MustRun("kozo", "try", "-input", "in", "-output", "out", "-mapper", "cat", "-combiner", "cat", "-reducer", "cut -f1", "-numReduceTasks", "2").Stdout
	odd := `a\t\\t\xff\x1b\u00a0\x20`
	kozotest.Says(t, out, "sample: all of the input", "input: 3 records\n  b\\t2\n  "+odd, "after the mapper: 3 records\n  b\\t2\n",
		"after the combiner: 3 records\n", "after the sort: 3 records\n  "+odd, "after the reducer: 3 records\n  a\\t\n", "2 keys over 2 reducers")
	for _, pattern := range []string{box.Path("*out*"), box.Home + "/jobs/*", box.Path("../tmp/*/*")} {
		if left, _ := filepath.Glob(pattern); left != nil {
			t.Errorf("left behind: %v", left)
		}
	}
}

func TestSpreadIsThatOfTheRealJob(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", sales(1, 500))
	box.Script("counts", scripts["counts"])
	options := []string{"-input", "in", "-output", "out", "-mapper", "counts", "-numReduceTasks", "5"}
	box.MustRun("kozo", append([]string{"run"}, options...)...)
	r, status := try(t, box, options...)
	if status != 0 || len(r.Spread.Reducers) != 5 {
		t.Fatalf("status %d, %+v", status, r)
	}
	for i, share := range r.Spread.Reducers {
		if want := strings.Count(box.Read(fmt.Sprintf("out/part-%05d", i)), "\n"); share.Records != want {
			t.Errorf("reducer %d: %d records, want %d", i, share.Records, want)
		}
	}
}

func TestExampleIsSmall(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", "a\t1\nb\t1\nb\t1\nb\t2\nc\t5\nc\t5\n")
	box.Script("first", scripts["first"])
	// A trial stops shrinking an example after a second or so, and does not say that it has.
	kozotest.WithLeeway(t, func(int) error {
		r, _ := try(t, box, "-input", "in", "-mapper", "cat", "-reducer", "first")
		e := r.Checks[0].Example
		if got, want := slices.Concat(e.First, e.Answers[0].First, e.Answers[1].First), []string{`b\t1`, `b\t2`, `b\t1`, `b\t2`}; !slices.Equal(got, want) {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

// sampled returns the records that a trial gives to its mappers, by way of a file that they append to.
func sampled(t *testing.T, box *kozotest.Sandbox, input string) (report, []string) {
	t.Helper()
	box.Script("spy", `cat > "$(mktemp "$SEEN/XXXXXX")"`)
	box.Write("seen/.keep", "")
	r, status := try(t, box, "-input", input, "-mapper", "spy", "-reducer", "NONE", "-cmdenv", "SEEN="+box.Path("seen"))
	if status != 0 {
		t.Fatalf("status %d: %+v", status, r)
	}
	var lines []string
	for _, text := range box.Files("seen") {
		lines = append(lines, strings.Split(strings.TrimSuffix(text, "\n"), "\n")...)
	}
	slices.Sort(lines)
	return r, slices.Compact(lines)
}

func TestSampleIsWholeRecordsFromAllOver(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	const lines = 100_000
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "<%06d>\n", i)
	}
	box.Write("in/plain", text.String())
	box.Write("in/packed.gz", kozotest.Gzip(strings.ReplaceAll(text.String(), "<", "z<")))

	r, got := sampled(t, box, "in")
	tenths := map[byte]bool{}
	for _, line := range got {
		if plain := strings.TrimPrefix(line, "z"); len(plain) != 8 || plain[0] != '<' || plain[7] != '>' {
			t.Fatalf("%q is not a whole record", line)
		} else if plain == line {
			tenths[line[2]] = true
		}
	}
	if len(tenths) != 10 || len(got) != r.Sample.Records || len(got) > lines/2 || !slices.Contains(got, "<099999>") || !slices.Contains(got, "z<000000>") {
		t.Errorf("%d records from %d tenths of the file; %+v", len(got), len(tenths), r.Sample)
	}
}

func TestSampleHasEveryFolder(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	for i := range 200 {
		box.Write(fmt.Sprintf("%c/%03d", "ac"[i%2], i), fmt.Sprintf("file %03d\n", i))
	}
	box.Write("b/side", "side\n")
	if r, got := sampled(t, box, "a,b,c"); !slices.Contains(got, "side") || !slices.Contains(got, "file 199") || r.Sample.Files < 10 {
		t.Errorf("%+v: %q", r.Sample, got)
	}
}

func TestHugeFileWithNoLineEnds(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", "a\nb\n")
	if err := os.Truncate(box.Path("in"), 100<<30); err != nil {
		t.Skip("the temporary folder cannot hold a sparse file:", err)
	}
	if _, got := sampled(t, box, "in"); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %.40q", got)
	}
}

func TestSlowScriptGetsFewerRecords(t *testing.T) {
	t.Parallel()
	box := kozotest.New(t)
	box.Write("in", sales(1, 5000))
	box.Script("slow", `awk 'NR > 300 { system("sleep 1") } { print $2 }'`)
	if r, status := tryOnce(t, box, "-input", "in", "-mapper", "slow"); status != 0 || r.Sample.Records > 300 || len(r.Warnings) != 1 {
		t.Errorf("status %d: %+v", status, r)
	}
}

func TestFailuresAreExplained(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, script, options, want string }{
		{"mapper", `echo oops >&2; exit 3`, "-mapper s", "the mapper exited with status 3"},
		{"combiner", `nosuchprogram`, "-mapper cat -combiner s", "nosuchprogram"},
		{"reducer", `echo oops >&2; exit 4`, "-mapper cat -reducer s", "stderr:  oops"},
		{"missing", ``, "-mapper nosuchprogram", "the mapper cannot run"},
		{"grep on all the input", `grep z`, "-mapper s", "grep exits with status 1"},
		{"empty reducer", `read line || exit 5`, "-mapper cat -reducer s -numReduceTasks 9", "no key goes to this reducer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			box := kozotest.New(t)
			box.Write("in", "a\t1\nb\t2\n")
			box.Script("s", c.script)
			r := box.Run("kozo", append([]string{"try", "-input", "in"}, strings.Fields(c.options)...)...)
			if r.Status != 1 || !strings.Contains(r.Stdout, c.want) || strings.Contains(r.Stdout, "replay") {
				t.Errorf("status %d, want 1 and %q:\n%s%s", r.Status, c.want, r.Stdout, r.Stderr)
			}
		})
	}
}

func TestFloodIsExplained(t *testing.T) {
	t.Parallel()
	box := kozotest.NewWith(t, kozotest.BinDir(t)) // with the race detector, the trial's time could run out first
	box.Write("in", "a\t1\nb\t2\n")
	if r := box.Run("kozo", "try", "-input", "in", "-mapper", "yes"); r.Status != 1 || !strings.Contains(r.Stdout, "the mapper printed more than") ||
		strings.Contains(r.Stdout, "replay") {
		t.Errorf("%+v", r)
	}
}
