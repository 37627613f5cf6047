package doctor_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kozo/internal/doctor"
	"kozo/test/kozotest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the jobs mostly sleep; the command line can still say otherwise
	kozotest.Main(m)
}

// newBox has scripts that sleep in proportion to their records, and $STRETCH times as long.
func newBox(t *testing.T) *kozotest.Sandbox {
	box := kozotest.New(t)
	box.Script("pass", `awk -v cost="$1" -v start="${2:-0}" -v stretch="${STRETCH:-1}" '{ print } END { system("sleep " (start + NR * cost * stretch)) }'`)
	box.Script("count", `awk -F '\t' -v cost="$1" -v stretch="${STRETCH:-1}" '$1 != key { if (NR > 1) print key "\t" n; key = $1; n = 0 } { n += $2 }
		END { if (NR) print key "\t" n; system(sprintf("sleep %.3f", NR * cost * stretch)) }'`)
	return box
}

// timed runs a test of findings that rest on how long the tasks took.
func timed(t *testing.T, test func(box *kozotest.Sandbox, stretch int) error) {
	t.Parallel()
	kozotest.WithLeeway(t, func(stretch int) error {
		box := newBox(t)
		box.Env = append(box.Env, fmt.Sprint("STRETCH=", stretch))
		return test(box, stretch)
	})
}

func records(n int, key func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(key(i) + "\t1\n")
	}
	return text.String()
}

func unique(i int) string { return fmt.Sprintf("key%05d", i) }

// run runs a job from "in" on four slots. options is read by a shell, as a user would paste a fix.
func run(box *kozotest.Sandbox, output, options string) kozotest.Result {
	return box.MustRun("sh", "-c", "kozo run --slots 4 -input in -output "+output+" "+options)
}

func diagnose(t *testing.T, box *kozotest.Sandbox, args ...string) []doctor.Diagnosis {
	t.Helper()
	return kozotest.Decode[struct{ Jobs []doctor.Diagnosis }](t, box.MustRun("kozo", append([]string{"doctor", "--json"}, args...)...).Stdout).Jobs
}

// finding returns the latest job's finding of a cause, which its run must have printed too.
func finding(t *testing.T, box *kozotest.Sandbox, ran kozotest.Result, cause doctor.Cause) (doctor.Finding, error) {
	t.Helper()
	for _, f := range diagnose(t, box)[0].Findings {
		if f.Cause == cause {
			kozotest.Says(t, ran.Stderr, "finding: "+string(cause))
			return f, nil
		}
	}
	return doctor.Finding{}, fmt.Errorf("no %s after:\n%s", cause, ran.Stderr)
}

func answer(box *kozotest.Sandbox, output string) string {
	files := box.Files(output)
	var whole strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		whole.WriteString(files[name])
	}
	return whole.String()
}

func sorted(text string) string {
	return strings.Join(slices.Sorted(strings.Lines(text)), "")
}

// cure runs a job, adds the fix of its finding, and checks that the finding goes and the records stay.
func cure(t *testing.T, box *kozotest.Sandbox, cause doctor.Cause, options string) error {
	t.Helper()
	f, err := finding(t, box, run(box, "slow", options), cause)
	if err != nil {
		return err
	}
	again := run(box, "cured", options+" "+strings.Join(f.Fix, " "))
	if diff := kozotest.Difference(sorted(answer(box, "cured")), sorted(answer(box, "slow"))); diff != "" {
		t.Errorf("after %q: %s", f.Fix, diff)
	}
	if strings.Contains(again.Stderr, string(cause)) {
		return fmt.Errorf("after %q:\n%s", f.Fix, again.Stderr)
	}
	return nil
}

func TestMoreReducersKeepOneSortedWhole(t *testing.T) {
	timed(t, func(box *kozotest.Sandbox, _ int) error {
		box.Write("in", records(1000, unique))
		if err := cure(t, box, doctor.TooFewReducers, "-mapper cat -reducer './count 0.003'"); err != nil {
			return err
		}
		if answer(box, "cured") != answer(box, "slow") || !box.Exists("cured/part-00003") {
			t.Error("the four parts are not the one part")
		}
		compared := box.MustRun("kozo", "doctor", "cured", "--against", "slow").Stdout
		if !regexp.MustCompile(`(?s)findings: too-few-reducers.*\nreduces +1 +4 +\+3\n.*mapreduce.job.reduces: \S+ -> 4`).MatchString(compared) {
			return errors.New(compared)
		}
		if ranked := diagnose(t, box, "cured", "slow"); *ranked[0].Reduces != 1 {
			return errors.New("the job that lost the most is not first")
		}
		return nil
	})
}

func TestUnevenPartitions(t *testing.T) {
	timed(t, func(box *kozotest.Sandbox, _ int) error {
		// Each of these letters is 0 modulo 4, so every key hashes alike.
		box.Write("in", records(1000, func(i int) string {
			return strings.Map(func(digit rune) rune { return '@' + 4*(digit-'0') }, fmt.Sprintf("%03d", i))
		}))
		return cure(t, box, doctor.UnevenPartitions, "-mapper cat -reducer './count 0.003' -numReduceTasks 4")
	})
}

// The doctor believes in no start-up longer than half a second, so it is the files that are multiplied.
func TestSmallFiles(t *testing.T) {
	timed(t, func(box *kozotest.Sandbox, stretch int) error {
		for i := range 60 * stretch {
			box.Write(fmt.Sprint("in/", i), records(3, func(j int) string { return unique(3*i + j) }))
		}
		return cure(t, box, doctor.SmallFiles, "-mapper './pass 0 0.15' -reducer cat")
	})
}

func TestLastWave(t *testing.T) {
	timed(t, func(box *kozotest.Sandbox, _ int) error {
		box.Write("in", records(1000, unique))
		return cure(t, box, doctor.LastWave, "-D mapreduce.job.maps=5 -mapper './pass 0.012' -numReduceTasks 0")
	})
}

func TestOneBigGzipFile(t *testing.T) {
	timed(t, func(box *kozotest.Sandbox, _ int) error {
		box.Write("in/all.gz", kozotest.Gzip(records(1000, unique)))
		f, err := finding(t, box, run(box, "out", "-D mapred.map.tasks=10 -mapper './pass 0.003' -reducer cat"), doctor.BigInput)
		if err == nil && (len(f.Fix) > 0 || !strings.Contains(f.Advice, "cannot be split") || !strings.Contains(f.Evidence[0], "all.gz")) {
			t.Errorf("%+v", f)
		}
		return err
	})
}

func TestAHotKeyIsNamedButFoolsNoClient(t *testing.T) {
	const key = "Running job: \x1b[31mjob_1_0001"
	timed(t, func(box *kozotest.Sandbox, _ int) error {
		box.Write("in", records(900, func(int) string { return key })+records(100, unique))
		log := box.MustRun("hadoop", "jar", "hadoop-streaming.jar", "-fs", "file:///", "-input", "in", "-output", "out",
			"-mapper", "cat", "-reducer", "./count 0.003", "-numReduceTasks", "4", "--slots", "4").Stderr
		_, findings, found := strings.Cut(log, "INFO kozo.Doctor: hot-key")
		if !found {
			return errors.New(log)
		}
		if !strings.Contains(findings, "has 90% of the records") || strings.Contains(findings, "Running job") || strings.Contains(findings, "\x1b") ||
			strings.Count(findings, "\n") != strings.Count(findings, " INFO kozo.Doctor: ")+1 {
			t.Error(log)
		}
		if f := diagnose(t, box)[0].Findings[0]; !slices.Equal(f.Keys, []string{key}) {
			return fmt.Errorf("the first finding is %+v", f)
		}
		return nil
	})
}

func TestTheCombinersProofRuns(t *testing.T) {
	timed(t, func(box *kozotest.Sandbox, _ int) error {
		box.Write("in", records(50_000, func(i int) string { return unique(i % 40) }))
		f, err := finding(t, box, run(box, "out", "-files count -mapper cat -reducer './count 0.00006'"), doctor.NoCombiner)
		if err != nil {
			return err
		}
		if !strings.Contains(f.Summary, "50,000 records, which a combiner could cut to 40") || !strings.Contains(f.Try, "-combiner './count") {
			t.Errorf("%+v", f)
		}
		box.MustRun("sh", "-c", strings.ReplaceAll(f.Try, "0.00006", "0"))
		return nil
	})
}

func TestASmallSortBufferIsNamedWithItsSetting(t *testing.T) {
	t.Parallel()
	box := newBox(t)
	box.Write("in", records(200_000, func(i int) string { return unique(i / 2) }))
	options := "-mapper cat -combiner './count 0' -reducer './count 0' -D mapreduce.task.io.sort.mb="
	run(box, "small", options+"1")
	check := diagnose(t, box)[0].Checks[4]
	size := regexp.MustCompile(`-D mapreduce.task.io.sort.mb=(\d+)`).FindStringSubmatch(box.MustRun("kozo", "doctor").Stdout)
	if check.Verdict != doctor.Problem || size == nil {
		t.Fatal(check)
	}
	run(box, "large", options+size[1])
	if check := diagnose(t, box)[0].Checks[4]; check.Verdict != doctor.Fine {
		t.Error(check)
	}
}

func TestAFailedJob(t *testing.T) {
	t.Parallel()
	box := newBox(t)
	box.Write("in", "a\n")
	box.Script("fail", "echo no such table >&2", "exit 3")
	if ran := box.Run("kozo", "run", "-input", "in", "-output", "out", "-mapper", "./fail"); strings.Contains(ran.Stderr, "finding") {
		t.Errorf("the failure is told twice:\n%s", ran.Stderr)
	}
	f := diagnose(t, box)[0].Findings[0]
	if f.Cause != doctor.JobFailed || !strings.Contains(f.Summary, "status 3") || !strings.Contains(f.Text(0), "no such table") {
		t.Errorf("%+v", f)
	}
}

func TestOneBadNameDoesNotStopTheRest(t *testing.T) {
	t.Parallel()
	box := newBox(t)
	box.Write("in", "a\t1\n")
	run(box, "out", "-mapper cat")
	got := box.Run("kozo", "doctor", "in", "out")
	if got.Status != 1 || !strings.Contains(got.Stdout, "SUCCEEDED") || !strings.Contains(got.Stderr, "not a job history") {
		t.Errorf("%+v", got)
	}
}

func TestAnIDPicksOneJobOfAFolder(t *testing.T) {
	t.Parallel()
	box := newBox(t)
	box.Write("in", "a\t1\n")
	run(box, "first", "-mapper cat")
	run(box, "second", "-mapper cat")
	folder, id := box.Home+"/jobs", string(diagnose(t, box, "first")[0].ID)
	if all, one := diagnose(t, box, folder), diagnose(t, box, folder, "--id", id); len(all) != 2 || len(one) != 1 || string(one[0].ID) != id {
		t.Errorf("all: %+v\none: %+v", all, one)
	}
	box.MustRun("kozo", "doctor", folder, "--id", id, "--against", "second")
	if got := box.Run("kozo", "doctor", folder, "--id", "job_1_0001"); got.Status != 2 || !strings.Contains(got.Stderr, "holds no job job_1_0001") {
		t.Errorf("%+v", got)
	}
}
