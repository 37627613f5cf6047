package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"kozo/internal/history"
)

// try is an attempt in a made-up history, with times in seconds from the job's submission.
type try struct {
	reduce               bool
	task, number         int
	host                 string
	start, end, shuffled float64
	// status is SUCCESS if empty.
	status, err string
	counters    counts
}

// counts are task counters by name. Those that end in _READ are a file system's.
type counts map[string]int64

func (t try) with(change func(*try)) try {
	t.counters = maps.Clone(t.counters)
	change(&t)
	return t
}

// mapTry is a map of a million records in 100 MB that spills them once.
func mapTry(task int, host string, start, end float64) try {
	return try{task: task, host: host, start: start, end: end, counters: counts{
		"MAP_INPUT_RECORDS": 1e6, "HDFS_BYTES_READ": 1e8, "MAP_OUTPUT_RECORDS": 1e6, "MAP_OUTPUT_BYTES": 5e7, "SPILLED_RECORDS": 1e6,
	}}
}

// reduceTry is a reduce of a million records with a key each.
func reduceTry(task int, host string, start, shuffled, end float64) try {
	return try{reduce: true, task: task, host: host, start: start, shuffled: shuffled, end: end, counters: counts{
		"REDUCE_INPUT_RECORDS": 1e6, "REDUCE_INPUT_GROUPS": 1e6, "REDUCE_OUTPUT_RECORDS": 1e6, "SPILLED_RECORDS": 1e6,
	}}
}

func host(i int) string { return fmt.Sprintf("node%d.example.com", i) }

// waves lays maps of the given lengths out from second 5, on so many hosts with two slots each.
func waves(hosts int, lengths ...float64) []try {
	free := slices.Repeat([]float64{5}, 2*hosts)
	tries := make([]try, len(lengths))
	for i, length := range lengths {
		slot := slices.Index(free, slices.Min(free))
		tries[i] = mapTry(i, host(slot%hosts), free[slot], free[slot]+length)
		free[slot] += length + 0.5
	}
	return tries
}

func like(n int, length float64) []float64 { return slices.Repeat([]float64{length}, n) }

// thenReduces adds reduces that start when the maps have ended, shuffle for 2 s, and then take the given lengths.
func thenReduces(tries []try, lengths ...float64) []try {
	start := lastEnd(tries) + 0.5
	for i, length := range lengths {
		tries = append(tries, reduceTry(i, host(i%3), start, start+2, start+2+length))
	}
	return tries
}

func lastEnd(tries []try) float64 {
	return slices.MaxFunc(tries, func(a, b try) int { return cmp.Compare(a.end, b.end) }).end
}

const epoch = 1_700_000_000_000

func at(seconds float64) int64 { return epoch + int64(math.Round(seconds*1000)) }

// hadoop1 writes the attempts as a history of a job that succeeded, and reads that.
func hadoop1(t testing.TB, tries []try) *history.Job {
	t.Helper()
	tasks := map[bool]int{}
	var body strings.Builder
	for _, a := range tries {
		tasks[a.reduce] = max(tasks[a.reduce], a.task+1)
		record, kind, letter, stages := "MapAttempt", "MAP", "m", ""
		if a.reduce {
			record, kind, letter = "ReduceAttempt", "REDUCE", "r"
			stages = fmt.Sprintf(`SHUFFLE_FINISHED="%d" SORT_FINISHED="%[1]d" `, at(a.shuffled))
		}
		var framework, files string
		for _, name := range slices.Sorted(maps.Keys(a.counters)) {
			if count := fmt.Sprintf("[(%s)(%[1]s)(%d)]", name, a.counters[name]); strings.HasSuffix(name, "_READ") {
				files += count
			} else {
				framework += count
			}
		}
		task := fmt.Sprintf("1_0001_%s_%06d", letter, a.task)
		head := fmt.Sprintf(`%s TASK_TYPE="%s" TASKID="task_%s" TASK_ATTEMPT_ID="attempt_%[3]s_%d"`, record, kind, task, a.number)
		fmt.Fprintf(&body, "%s START_TIME=\"%d\" .\n", head, at(a.start))
		fmt.Fprintf(&body, `%s TASK_STATUS="%s" %sFINISH_TIME="%d" HOSTNAME="%s" ERROR="%s" `+
			`COUNTERS="{(org.apache.hadoop.mapred.Task$Counter)(Framework)%s}{(FileSystemCounters)(Files)%s}" .`+"\n",
			head, cmp.Or(a.status, "SUCCESS"), stages, at(a.end), a.host, a.err, framework, files)
	}
	jobs, err := history.Read(strings.NewReader(fmt.Sprintf(`Meta VERSION="1" .
Job JOBID="job_1_0001" JOBNAME="test" USER="ann" SUBMIT_TIME="%d" .
Job JOBID="job_1_0001" LAUNCH_TIME="%d" TOTAL_MAPS="%d" TOTAL_REDUCES="%d" .
%sJob JOBID="job_1_0001" FINISH_TIME="%d" JOB_STATUS="SUCCESS" .
`, at(0), at(1), tasks[false], tasks[true], body.String(), at(lastEnd(tries)+1))))
	if err != nil || len(jobs[0].Stops) > 0 {
		t.Fatal(err, jobs)
	}
	return jobs[0]
}

// yarn is the same job as Hadoop 3 would have recorded it, with settings given as name=value.
func yarn(t testing.TB, tries []try, settings ...string) *history.Job {
	t.Helper()
	job := set(hadoop1(t, tries), settings...)
	job.Format, job.Masters = history.AvroBinary, []history.Master{{Start: job.Launch, Host: host(0)}}
	return job
}

func set(job *history.Job, settings ...string) *history.Job {
	job.Settings = map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		job.Settings[name] = value
	}
	return job
}

// only fails the test unless the job has one finding, of the given cause and about so many seconds.
func only(t *testing.T, job *history.Job, cause Cause, seconds float64) Finding {
	t.Helper()
	d := Diagnose(job)
	if len(d.Findings) != 1 || d.Findings[0].Cause != cause || math.Abs(d.Findings[0].Seconds-seconds) > 0.05*seconds {
		t.Fatalf("want only %s with %.0f s, got:\n%s", cause, seconds, textOf(d))
	}
	return d.Findings[0]
}

func healthy(t *testing.T, job *history.Job) *Diagnosis {
	t.Helper()
	d := Diagnose(job)
	if len(d.Findings) > 0 {
		t.Fatalf("want no finding, got:\n%s", textOf(d))
	}
	return d
}

func textOf(d *Diagnosis) string {
	var lines []string
	for _, f := range d.Findings {
		lines = append(lines, f.Text(d.Elapsed))
	}
	for _, check := range d.Checks {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", check.Name, check.Verdict, check.Summary))
	}
	return strings.Join(append(lines, d.Notes...), "\n")
}

func says(t *testing.T, d *Diagnosis, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(textOf(d), phrase) {
			t.Errorf("want %q in:\n%s", phrase, textOf(d))
		}
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
