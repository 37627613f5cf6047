package doctor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"kozo/internal/history"
)

// loaded is a job whose first reduce takes ten times as long as the other five, with the given counters.
func loaded(records, groups int64) []try {
	tries := thenReduces(waves(3, like(6, 60)...), 600, 60, 60, 60, 60, 60)
	tries[6].counters["REDUCE_INPUT_RECORDS"], tries[6].counters["REDUCE_INPUT_GROUPS"] = records, groups
	return tries
}

func TestTheFirstWavesWaitIsNotWork(t *testing.T) {
	tries := waves(3, like(30, 60)...)
	end := lastEnd(tries)
	for i := range 6 {
		start := 66 + 3*float64(i/3)
		tries = append(tries, reduceTry(i, host(i%3), start, end+4, end+24), reduceTry(6+i, host(i%3), end+24.5, end+30, end+50))
	}
	job := hadoop1(t, tries)
	says(t, healthy(t, job), "reduces: fine", "the shuffle took 4s, against 5.5s for later reduces", "started 3s apart", outOfBand)
	got := DivideReduce(job.Tasks[30].Attempts[0], MapsEnd(job))
	if want := (ReduceTimes{Wait: 241 * time.Second, Shuffle: 4 * time.Second, Reduce: 20 * time.Second}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAMapRunAgainMovesTheEndOfTheMaps(t *testing.T) {
	tries := append(waves(3, like(6, 60)...), mapTry(0, host(1), 200, 260).with(func(a *try) { a.number = 1 }))
	for i := range 6 {
		tries = append(tries, reduceTry(i, host(i%3), 66, 262, 300))
	}
	job := hadoop1(t, tries)
	lost := job.Tasks[0].Attempts[0]
	lost.State, lost.FirstFinish, lost.Finish = history.Killed, lost.Finish, history.Millis(at(199))
	only(t, job, FailedAttempts, 192)
	var path []string
	for _, step := range CriticalPath(job) {
		path = append(path, step.Attempt.ID[15:])
	}
	same(t, path[:2], "m_000000_0", "m_000000_1")
	if len(path) != 3 || !strings.HasPrefix(path[2], "r_") {
		t.Error(path)
	}
}

func TestGroupsTellAHotKeyFromPoorPartitioning(t *testing.T) {
	if f := only(t, yarn(t, loaded(1e7, 1e6)), HotKey, 450); len(f.Fix) > 0 {
		t.Errorf("no option splits a key, yet got %q", f.Fix)
	}
	same(t, only(t, yarn(t, loaded(1e7, 1e7)), UnevenPartitions, 450).Fix, "-D mapreduce.job.reduces=7")
	only(t, yarn(t, loaded(1e6, 1e6)), SlowReduce, 540)
}

func TestOutputSizeIsNoEvidence(t *testing.T) {
	tries := loaded(1e7, 1)
	tries[6].counters["REDUCE_OUTPUT_RECORDS"] = 1
	only(t, yarn(t, tries), HotKey, 450)
}

func TestAHotKeyIsReportedOnce(t *testing.T) {
	tries := loaded(1e7, 1e6)
	tries = append(tries, tries[6].with(func(a *try) { a.number, a.status, a.host, a.start = 1, "KILLED", host(1), 200 }))
	same(t, only(t, yarn(t, tries), HotKey, 450).Attempts, "attempt_1_0001_r_000000_0")
}

func TestOneLongReduceAmongSeven(t *testing.T) {
	only(t, yarn(t, thenReduces(waves(4, like(8, 60)...), append(like(7, 60), 6000)...)), SlowReduce, 5940)
}

func TestPartFilesAreNamedAsTheJobNamedThem(t *testing.T) {
	tries := thenReduces(waves(3, like(6, 60)...), 60, 60, 60, 600)
	says(t, Diagnose(yarn(t, tries)), "attempt_1_0001_r_000003_0 on node0", "wrote part-00003")
	says(t, Diagnose(yarn(t, tries, "mapred.reducer.new-api=true")), "wrote part-r-00003")
	says(t, Diagnose(yarn(t, waves(3, 60, 600, 60))), "wrote part-00001")
}

func TestEmptyPartitionsAreNoFault(t *testing.T) {
	tries := thenReduces(waves(3, like(6, 60)...), 100, 100, 1, 1, 1, 1)
	for i := range tries[6:] {
		tries[6+i].counters = counts{"REDUCE_INPUT_RECORDS": 0, "REDUCE_INPUT_GROUPS": 0}
	}
	tries[6].counters = counts{"REDUCE_INPUT_RECORDS": 1e6, "REDUCE_INPUT_GROUPS": 1}
	tries[7].counters = tries[6].counters
	healthy(t, yarn(t, tries))
}

func TestMoreReducersOnlyIfTheAnswerStays(t *testing.T) {
	tries := thenReduces(waves(3, like(6, 60)...), 600)
	same(t, only(t, yarn(t, tries), TooFewReducers, 500).Fix, "-D mapreduce.job.reduces=6")
	same(t, only(t, hadoop1(t, tries), TooFewReducers, 400).Fix, "-D mapred.reduce.tasks=3")
	tries[6].counters["REDUCE_OUTPUT_RECORDS"] = 1
	same(t, only(t, yarn(t, tries), TooFewReducers, 500).Fix)
}

func TestACombinerComesWithItsProofAndNeverAsAFix(t *testing.T) {
	tries := thenReduces(waves(3, like(6, 30)...), like(6, 60)...)
	for i := range tries[6:] {
		tries[6+i].counters["REDUCE_INPUT_GROUPS"], tries[6+i].counters["REDUCE_OUTPUT_RECORDS"] = 10, 10
	}
	f := only(t, yarn(t, tries, "stream.map.streamprocessor=cut+-f1", "stream.reduce.streamprocessor=uniq+-c",
		"mapreduce.input.fileinputformat.inputdir=hdfs:///it's", "stream.addenvironment=API_TOKEN=hunter2"), NoCombiner, 60)
	want := `kozo try -cmdenv 'API_TOKEN=<redacted>' -input "hdfs:///it's" -mapper 'cut -f1' -combiner 'uniq -c' -reducer 'uniq -c'`
	if len(f.Fix) > 0 || f.Try != want {
		t.Errorf("fix %q, try %s", f.Fix, f.Try)
	}
	for i := range tries[6:] {
		tries[6+i].counters["REDUCE_OUTPUT_RECORDS"] = 1e6 // It prints every record, so there is nothing to fold.
	}
	healthy(t, yarn(t, tries))
}

func TestASlowShuffle(t *testing.T) {
	tries := waves(3, like(6, 60)...)
	for i := range 6 {
		tries = append(tries, reduceTry(i, host(i%3), 20, 165, 185).with(func(a *try) { a.counters["REDUCE_SHUFFLE_BYTES"] = 500 << 20 }))
	}
	f := only(t, yarn(t, tries), SlowShuffle, 89)
	same(t, f.Fix, "-D mapreduce.map.output.compress=true", "-D mapreduce.reduce.shuffle.parallelcopies=6")
	same(t, only(t, hadoop1(t, tries), SlowShuffle, 84).Fix[:1], "-D mapred.compress.map.output=true")
}

// spilling is a job whose maps print 200 MB in 4 million records, with more counters.
func spilling(more counts) []try {
	tries := thenReduces(waves(3, like(6, 30)...), like(6, 10)...)
	for i := range 6 {
		tries[i].counters["MAP_OUTPUT_RECORDS"], tries[i].counters["MAP_OUTPUT_BYTES"] = 4e6, 200<<20
		for name, value := range more {
			tries[i].counters[name] = value
		}
	}
	return tries
}

func TestPlainDoubleSpillingIsFixedInTheJobsOwnTerms(t *testing.T) {
	tries := spilling(counts{"SPILLED_RECORDS": 8e6})
	same(t, only(t, yarn(t, tries), ExcessSpills, 4).Fix, "-D mapreduce.task.io.sort.mb=343")
	same(t, only(t, set(hadoop1(t, tries), "mapred.child.java.opts=-Xmx1g"), ExcessSpills, 4).Fix,
		"-D io.sort.mb=343", "-D io.sort.record.percent=0.234")
	same(t, only(t, set(hadoop1(t, tries), "mapred.child.java.opts=-Xmx200m -server", "io.sort.mb=100", "pdfs.fs.local.block.size=1"), ExcessSpills, 4).Fix,
		"-D io.sort.mb=120", "-D io.sort.record.percent=0.234", "-D pdfs.fs.local.block.size=33333334")
}

func TestOnlyTheMapsOwnRecordsAreEvidenceOfSpills(t *testing.T) {
	says(t, healthy(t, yarn(t, spilling(counts{"SPILLED_RECORDS": 4e6, "FILE_BYTES_READ": 1e12}))), "spills: fine")
	says(t, healthy(t, yarn(t, spilling(counts{"SPILLED_RECORDS": 8e6})[:6])), "spills: fine: a job with no reduces")
	tries := spilling(nil)
	delete(tries[3].counters, "SPILLED_RECORDS")
	says(t, healthy(t, yarn(t, tries)), "spills: cannot tell")
}

func TestACombinerCanHideSpills(t *testing.T) {
	for verdict, counters := range map[string]counts{
		"fine: each map":  {"COMBINE_INPUT_RECORDS": 4e6, "COMBINE_OUTPUT_RECORDS": 1e5, "SPILLED_RECORDS": 1e5},
		"problem: 6 of 6": {"COMBINE_INPUT_RECORDS": 4e6, "COMBINE_OUTPUT_RECORDS": 1e5, "SPILLED_RECORDS": 2e5},
		"problem":         {"COMBINE_INPUT_RECORDS": 4.1e6, "COMBINE_OUTPUT_RECORDS": 1.5e5, "SPILLED_RECORDS": 1.5e5},
	} {
		says(t, Diagnose(yarn(t, spilling(counters))), "spills: "+verdict)
	}
}

func TestAMemorySnapshotIsNoReasonToShrinkContainers(t *testing.T) {
	tries := spilling(counts{"SPILLED_RECORDS": 4e6, "PHYSICAL_MEMORY_BYTES": 50 << 20})
	if d := healthy(t, yarn(t, tries, "mapreduce.map.memory.mb=8192")); strings.Contains(textOf(d), "memory") {
		t.Error(textOf(d))
	}
}

func TestTwoCausesAreRankedAndAddUp(t *testing.T) {
	d := Diagnose(yarn(t, thenReduces(waves(3, 60, 60, 160, 60, 60, 60), 60, 360, 60, 60, 60, 60)))
	var causes []string
	for _, f := range d.Findings {
		causes = append(causes, string(f.Cause))
	}
	same(t, causes, "slow-reduce", "slow-map")
	if d.Lost() != 400*time.Second {
		t.Error(d.Lost())
	}
}

func TestCompare(t *testing.T) {
	before := set(hadoop1(t, thenReduces(waves(3, like(6, 60)...), 600)),
		"mapred.reduce.tasks=1", "io.sort.mb=100", "fs.s3a.secret.key=a", "mapreduce.job.dir=/staging/job_1_0001")
	after := yarn(t, thenReduces(waves(2, like(4, 60)...), 100, 100), "mapreduce.job.reduces=2", "mapreduce.task.io.sort.mb=100", "fs.s3a.secret.key=b")
	c := Compare(before, after)
	var changes []string
	for _, s := range c.Settings {
		changes = append(changes, s.Name+" "+*s.Before+" "+*s.After)
	}
	same(t, changes, "fs.s3a.secret.key <redacted> <redacted>", "mapreduce.job.reduces 1 2")
	same(t, c.HostsGone, host(2))
	if !slices.Contains(c.Measures, Measure{"longest reduce", "seconds", 600, 100}) {
		t.Error(c.Measures)
	}
}
