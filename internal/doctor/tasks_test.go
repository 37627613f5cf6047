package doctor

import (
	"slices"
	"strings"
	"testing"

	"kozo/internal/history"
)

func TestAnEvenJobHasNoFinding(t *testing.T) {
	tries := thenReduces(waves(3, like(12, 60)...), like(6, 60)...)
	says(t, healthy(t, hadoop1(t, tries)), "spread: cannot tell", "failures: fine", "maps: fine", "reduces: fine", "spills: fine")
	says(t, Diagnose(yarn(t, tries), "node0", "NODE1.example.com", "node2"), "spread: fine")
}

func TestAnIdleHostShowsOnlyInAListOfHosts(t *testing.T) {
	job := hadoop1(t, waves(2, like(24, 60)...))
	says(t, healthy(t, job), "spread: cannot tell")
	if d := Diagnose(job, host(0), host(1), host(2)); len(d.Findings) != 1 || d.Findings[0].Seconds != 121 {
		t.Fatal(textOf(d))
	}
	for i, task := range job.Tasks {
		task.Locations = "/rack/" + host(i%3)
	}
	same(t, only(t, job, IdleHost, 121).Hosts, host(2))
}

func TestIdleHostsAreNormalWithFewerTasksThanSlots(t *testing.T) {
	if d := Diagnose(hadoop1(t, waves(2, like(4, 60)...)), host(0), host(1), host(2)); len(d.Findings) > 0 {
		t.Fatal(textOf(d))
	}
}

func TestAHostThatStopsGettingTasks(t *testing.T) {
	tries := append(waves(2, like(20, 60)...), mapTry(20, host(2), 5, 65), mapTry(21, host(2), 5, 65))
	same(t, only(t, hadoop1(t, tries), IdleHost, 60).Hosts, host(2))
}

func TestAFastHostRightlyTakesMore(t *testing.T) {
	tries := waves(2, like(16, 60)...)
	for i := range 16 {
		tries = append(tries, mapTry(16+i, host(2), 5+30*float64(i/2), 35+30*float64(i/2)))
	}
	if d := Diagnose(hadoop1(t, tries)); slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Cause == IdleHost }) {
		t.Fatal(textOf(d))
	}
}

func TestARemainderCostsTimeOnlyInFewWaves(t *testing.T) {
	job := hadoop1(t, waves(3, like(7, 60)...))
	same(t, only(t, job, LastWave, 50).Fix, "-D mapred.min.split.size=116666667")
	same(t, only(t, set(job, "pdfs.fs.local.block.size=100000000"), LastWave, 50).Fix, "-D pdfs.fs.local.block.size=116666667")
	healthy(t, hadoop1(t, waves(3, like(121, 60)...)))
	healthy(t, hadoop1(t, waves(3, append(like(6, 60), 4)...)))
}

func TestOneRetryInASuccessfulJob(t *testing.T) {
	tries := waves(3, like(6, 60)...)
	tries[2].status, tries[2].err = "FAILED", "Error: disk 7 is full\n\tat Writer.write"
	tries = append(tries, mapTry(2, host(1), 66, 126).with(func(a *try) { a.number = 1 }))
	job := hadoop1(t, tries)
	same(t, only(t, job, FailedAttempts, 61).Attempts, "attempt_1_0001_m_000002_0")
	says(t, Diagnose(job), "on "+host(2)+": disk 7 is full", "failures: problem: 1 of 7 attempts failed")
}

func TestFailuresAreGroupedByErrorAndByHostInAnySpelling(t *testing.T) {
	tries := waves(3, like(6, 60)...)
	for i, spelling := range []string{"/rack/" + host(1), strings.ToUpper(host(1)), "tracker_" + host(1) + ":localhost/127.0.0.1:541"} {
		tries[i].host, tries[i].status, tries[i].err = spelling, "FAILED", "cannot read blk_90"+strings.Repeat("1", i)
		tries = append(tries, mapTry(i, host(0), 66, 126).with(func(a *try) { a.number = 1 }))
	}
	f := only(t, hadoop1(t, tries), FailedAttempts, 61)
	same(t, f.Hosts, host(1))
	if len(f.Evidence) != 1 || !strings.Contains(f.Advice, "100% of them were on "+host(1)) {
		t.Errorf("%+v", f)
	}
}

func TestAKilledAttemptIsNoFailure(t *testing.T) {
	tries := waves(3, like(6, 60)...)
	tries[0].number = 1000
	tries = append(tries, mapTry(1, host(0), 55, 65).with(func(a *try) { a.number, a.status = 1, "KILLED" }))
	says(t, healthy(t, hadoop1(t, tries)), "failures: fine: no attempt failed; 1 attempt killed, which is no failure, used 10s")
}

func TestAFailureThatDelayedNothingCostsOnlySlotTime(t *testing.T) {
	tries := append(waves(3, like(6, 60)...), mapTry(1, host(0), 4, 4.5).with(func(a *try) { a.number, a.status = 1, "FAILED" }))
	says(t, healthy(t, hadoop1(t, tries)), "failures: problem", "using 500ms of slot time")
}

func TestSetUpTasksAreNotMaps(t *testing.T) {
	job := hadoop1(t, waves(3, append(like(6, 60), 600)...))
	job.Tasks[6].Kind = history.Cleanup
	healthy(t, job)
}

func TestASlowMapInASmallJob(t *testing.T) {
	f := only(t, hadoop1(t, waves(3, 60, 60, 300, 60, 60, 60)), SlowMap, 240)
	same(t, f.Attempts, "attempt_1_0001_m_000002_0")
	same(t, f.Hosts, host(2))
}

func TestARatioNeedsStakes(t *testing.T) {
	healthy(t, hadoop1(t, waves(3, 1, 1, 3, 1, 1, 1)))
	healthy(t, hadoop1(t, waves(3, append([]float64{180}, like(57, 60)...)...)))
}

func TestSizeIsAllowedForFirst(t *testing.T) {
	tries := waves(3, 350, 60, 60, 60, 60, 60)
	tries[0].counters["MAP_INPUT_RECORDS"] = 6e6 // It is compressed, so it has no more bytes than the others.
	f := only(t, hadoop1(t, tries), BigInput, 241)
	if len(f.Fix) > 0 || !strings.Contains(f.Advice, "cannot be split") {
		t.Errorf("%+v", f)
	}
	tries[0].counters["HDFS_BYTES_READ"] = 6e8
	same(t, only(t, hadoop1(t, tries), BigInput, 241).Fix, "-D mapred.map.tasks=6")
	same(t, only(t, yarn(t, tries), BigInput, 241).Fix, "-D mapreduce.job.maps=6")
	floored := set(hadoop1(t, tries), "mapred.min.split.size=10000000000") // Only a lower floor makes splits smaller.
	same(t, only(t, floored, BigInput, 241).Fix, "-D mapred.map.tasks=6", "-D mapred.min.split.size=1")
}

func TestInputIsCountedOnAnyFileSystem(t *testing.T) {
	for _, name := range []string{"FILE_BYTES_READ", "PDFS_BYTES_READ"} {
		tries := waves(3, 350, 60, 60, 60, 60, 60)
		for i := range tries {
			tries[i].counters = counts{name: int64(tries[i].end-tries[i].start) << 20}
		}
		only(t, hadoop1(t, tries), BigInput, 241)
	}
}

func TestTwoKindsOfInputAreNoFault(t *testing.T) {
	healthy(t, hadoop1(t, waves(3, slices.Concat(like(6, 180), like(6, 60))...)))
	tries := waves(3, 60, 60, 60, 60, 60, 5)
	tries[5].counters["MAP_INPUT_RECORDS"], tries[5].counters["HDFS_BYTES_READ"] = 5e4, 5e6
	healthy(t, hadoop1(t, tries))
}

func TestALongMapperIsNotSlowForReadingLittle(t *testing.T) {
	tries := waves(3, like(60, 3600)...)
	for i := range tries {
		tries[i].counters["HDFS_BYTES_READ"] = 1000
	}
	healthy(t, yarn(t, tries))
}

func TestAHostIsBlamedOnlyForSeveralAttempts(t *testing.T) {
	same(t, only(t, hadoop1(t, waves(3, 60, 200, 60, 60, 190, 60)), SlowHost, 140).Hosts, host(1))
	only(t, hadoop1(t, waves(3, 60, 200, 60, 60, 60, 60)), SlowMap, 140)
	only(t, hadoop1(t, waves(3, 60, 200, 190, 60, 60, 60)), SlowMap, 140)
}

func TestAHostIsBlamedIfItsOnlyTaskRanQuicklyElsewhere(t *testing.T) {
	tries := append(waves(2, like(4, 60)...), mapTry(4, host(2), 5, 200).with(func(a *try) { a.status = "KILLED" }),
		mapTry(4, host(0), 140, 200).with(func(a *try) { a.number = 1 }))
	same(t, only(t, hadoop1(t, tries), SlowHost, 135).Hosts, host(2))
}

func TestSmallFiles(t *testing.T) {
	tries := waves(3, like(600, 3)...)
	for i := range tries {
		tries[i].counters["MAP_INPUT_RECORDS"], tries[i].counters["HDFS_BYTES_READ"] = 10, 1000
	}
	streaming := []string{"mapred.input.format.class=org.apache.hadoop.mapred.TextInputFormat", "stream.map.streamprocessor=cat"}
	same(t, only(t, yarn(t, tries, streaming...), SmallFiles, 345).Fix, "-D mapreduce.input.fileinputformat.split.maxsize=100000",
		"-D stream.map.input.ignoreKey=true", "-inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat")
	same(t, only(t, set(hadoop1(t, tries), streaming...), SmallFiles, 345).Fix)
	for i := range tries {
		tries[i].counters["MAP_OUTPUT_RECORDS"] = 1 // The mapper is wc -l.
	}
	same(t, only(t, yarn(t, tries, streaming...), SmallFiles, 345).Fix)
}

func TestHeartbeatGaps(t *testing.T) {
	var tries []try
	for i := range 60 {
		start := 5 + 11*float64(i/6)
		tries = append(tries, mapTry(i, host(i%3), start, start+8))
	}
	job := hadoop1(t, tries)
	if f := only(t, job, SlowStart, 20.25); !strings.Contains(f.Advice, outOfBand) || !strings.Contains(f.Advice, "not speed up a job's first") {
		t.Error(f.Advice)
	}
	if d := healthy(t, yarn(t, tries)); strings.Contains(textOf(d), "tasktracker") {
		t.Error(textOf(d))
	}
}

func TestALongWaitInTheQueue(t *testing.T) {
	job := yarn(t, waves(3, like(6, 60)...))
	job.Submit -= 100_000
	only(t, job, SlowStart, 98)
}

func TestAMisspeltProperty(t *testing.T) {
	says(t, healthy(t, yarn(t, waves(3, like(6, 60)...), "mapred.reduce.task=1")), "Was mapred.reduce.tasks meant?")
}

func TestAFailedJob(t *testing.T) {
	tries := waves(3, like(6, 60)...)
	tries[4].status, tries[4].err = "FAILED", "java.io.IOException: Spill failed\nCaused by: No space left on device"
	job := hadoop1(t, tries)
	job.State, job.Tasks[4].State = history.Failed, history.Failed
	if f := only(t, job, JobFailed, 66); !strings.HasSuffix(f.Summary, "Spill failed: No space left on device") {
		t.Error(f.Summary)
	}
}
