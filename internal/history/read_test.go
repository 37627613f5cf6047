package history

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"kozo/internal/counter"
)

// textHistory is a failed job in the format of Hadoop 0.20. Its one map succeeds, is lost, and then fails.
const textHistory = `Meta VERSION="1" .
Job JOBID="job_201001010000_0001" JOBNAME="say \"hi\" a\=b\. \\" USER="ann" SUBMIT_TIME="1000" NEW_KEY="x" .
Job JOBID="job_201001010000_0001" LAUNCH_TIME="1100" TOTAL_MAPS="1" TOTAL_REDUCES="0" JOB_STATUS="PREP" .
Task TASKID="task_201001010000_0001_m_000002" TASK_TYPE="SETUP" START_TIME="1100" SPLITS="" .
MapAttempt TASK_TYPE="SETUP" TASKID="task_201001010000_0001_m_000002" TASK_ATTEMPT_ID="attempt_201001010000_0001_m_000002_0" START_TIME="1110" TRACKER_NAME="tracker_setup:1" .
Task TASKID="task_201001010000_0001_m_000000" TASK_TYPE="MAP" START_TIME="1200" SPLITS="/rack/a" .
MapAttempt TASK_TYPE="MAP" TASKID="task_201001010000_0001_m_000000" TASK_ATTEMPT_ID="attempt_201001010000_0001_m_000000_0" START_TIME="1210" TRACKER_NAME="tracker_A\.example:localhost/127\.0\.0\.1:5" .
MapAttempt TASK_TYPE="MAP" TASKID="task_201001010000_0001_m_000000" TASK_ATTEMPT_ID="attempt_201001010000_0001_m_000000_0" TASK_STATUS="SUCCESS" FINISH_TIME="1300" HOSTNAME="/rack/a\.example" COUNTERS="{(org\.apache\.hadoop\.mapred\.Task$Counter)(Map-Reduce Framework)[(SPILLED_RECORDS)(Spilled Records)(7)]}{(mine)(mine)[(a \\(b\\) \"c\" \\\\)(label)(-3)]}" .
MapAttempt TASK_TYPE="MAP" TASKID="task_201001010000_0001_m_000000" TASK_ATTEMPT_ID="attempt_201001010000_0001_m_000000_0" TASK_STATUS="KILLED" FINISH_TIME="1400" HOSTNAME="a\.example" ERROR="" .
MapAttempt TASK_TYPE="MAP" TASKID="task_201001010000_0001_m_000000" TASK_ATTEMPT_ID="attempt_201001010000_0001_m_000000_1" START_TIME="1410" TRACKER_NAME="tracker_b:localhost/127\.0\.0\.1:5" .
MapAttempt TASK_TYPE="MAP" TASKID="task_201001010000_0001_m_000000" TASK_ATTEMPT_ID="attempt_201001010000_0001_m_000000_1" TASK_STATUS="FAILED" FINISH_TIME="1500" ERROR="broken \.
Job JOBID\=\"job_1_2\" \.
" .
Task TASKID="task_201001010000_0001_m_000000" TASK_TYPE="MAP" TASK_STATUS="FAILED" FINISH_TIME="1500" ERROR="" .
Job JOBID="job_201001010000_0001" FINISH_TIME="1600" JOB_STATUS="FAILED" FINISHED_MAPS="0" FINISHED_REDUCES="0" .
`

// unescapedHistory is in the format of Hadoop 0.18.
const unescapedHistory = `Job JOBID="job_200801010000_0001" JOBNAME="say "hi" a=b \" USER="ann" SUBMIT_TIME="1000"
Job JOBID="job_200801010000_0001" FINISH_TIME="1600" JOB_STATUS="SUCCESS" COUNTERS="Job Counters .Launched map tasks:9,File Systems.Local bytes read:5,Map-Reduce Framework.Map output records:31,mine.a:b:-2"
`

const bundle = "\f!!FILE=host_1_job_201001010000_0001_conf.xml!!\n<configuration><property><name>a</name><value>b</value></property></configuration>\n" +
	"\f!!FILE=host_1_job_201001010000_0001_ann_x!!\n" + textHistory +
	"\n\f!!FILE=other!!\nMeta VERSION=\"1\" .\nJob JOBID=\"job_201001010000_0002\" USER=\"bob\" SUBMIT_TIME=\"5\" .\n"

func parse(t testing.TB, data []byte) []*Job {
	t.Helper()
	jobs, err := Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func equal(t *testing.T, got []any, want ...any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

func TestTextFormat(t *testing.T) {
	job := parse(t, []byte(textHistory))[0]
	lost := job.Tasks[1].Attempts[0]
	equal(t, []any{job.Format, job.Name, job.State, job.Tally(Map), job.Hosts(), len(job.Stops), job.Failure().Cause},
		Text, `say "hi" a=b. \`, Failed, Tally{Failed: 1, Killed: 1}, []string{"a.example", "b"}, 0, "broken .\nJob JOBID=\"job_1_2\" .")
	equal(t, []any{lost.FirstFinish, lost.Finish, lost.Counters.Set(), job.Totals().Len()},
		Millis(1300), Millis(1400), counter.Set{counter.SpilledRecords: 7, {Group: "mine", Name: `a (b) "c" \`}: -3}, 0)
}

func TestUnescapedFormat(t *testing.T) {
	job := parse(t, []byte(unescapedHistory))[0]
	equal(t, []any{job.Format, job.Name, job.State, len(job.Stops), job.Counters.Set()},
		TextUnescaped, `say "hi" a=b \`, Succeeded, 0, counter.Set{
			counter.LaunchedMaps: 9, counter.MapOutputRecords: 31, {Group: FileSystemGroup, Name: "FILE_BYTES_READ"}: 5, {Group: "mine", Name: "a:b"}: -2,
		})
}

func TestBundle(t *testing.T) {
	jobs := parse(t, []byte(bundle))
	equal(t, []any{len(jobs), jobs[0].Settings, jobs[0].State, jobs[1].User, jobs[1].State, len(jobs[1].Tasks)},
		2, map[string]string{"a": "b"}, Failed, "bob", Unfinished, 0)
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func samples(t testing.TB) map[string][]byte {
	return map[string][]byte{
		"binary": readFile(t, samplePath(t, "0022")), "json": readFile(t, samplePath(t, "0025")), "text": []byte(textHistory),
		"unescaped": []byte(unescapedHistory), "gzip": gzipped(readFile(t, samplePath(t, "0019"))),
	}
}

func TestCutAnywhereGivesWhatCameBefore(t *testing.T) {
	for name, data := range samples(t) {
		tasks, stops, readable := 0, 0, false
		for size := 0; size < len(data)-10; size += 1 + len(data)/150 {
			jobs, err := Read(bytes.NewReader(data[:size]))
			if err != nil {
				if readable {
					t.Fatalf("%s cut at %d: %v, though less could be read", name, size, err)
				}
				continue
			}
			job := jobs[0]
			if job.State.Ended() && name != "gzip" || len(job.Tasks) < tasks {
				t.Fatalf("%s cut at %d: %s with %d tasks, after %d", name, size, job.State, len(job.Tasks), tasks)
			}
			for _, stop := range job.Stops {
				if stops++; name != "gzip" && (stop.Offset >= int64(size) || stop.Reason != errShort.Error()) {
					t.Fatalf("%s cut at %d: %s", name, size, stop)
				}
			}
			tasks, readable = len(job.Tasks), true
		}
		if stops == 0 || tasks != len(parse(t, data)[0].Tasks) {
			t.Errorf("%s: %d stops, and %d tasks at the last cut", name, stops, tasks)
		}
	}
}

func TestDamageIsLocated(t *testing.T) {
	for name, marker := range map[string]string{"binary": "task_", "json": `{"type":"TASK_`, "text": "Task TASKID"} {
		data := samples(t)[name]
		at := bytes.LastIndex(data, []byte(marker))
		copy(data[at-3:], bytes.Repeat([]byte{0xff}, 40))
		job := parse(t, data)[0]
		if len(job.Stops) != 1 || job.Stops[0].Offset > int64(at) || !strings.Contains(job.Stops[0].Reason, "damaged") || len(job.Tasks) < 2 {
			t.Errorf("%s damaged at %d: %d tasks, %v", name, at, len(job.Tasks), job.Stops)
		}
	}
}

func TestAReadErrorIsAStop(t *testing.T) {
	jobs, err := Read(io.MultiReader(strings.NewReader(textHistory[:700]), iotest.ErrReader(errors.New("cable cut"))))
	if err != nil || !strings.Contains(fmt.Sprint(jobs[0].Stops), "cable cut") {
		t.Errorf("%v, %v", jobs, err)
	}
}

func TestRecordsLongerThanTheWindow(t *testing.T) {
	name := strings.Repeat("long ", 200_000)
	jobs, err := Read(iotest.HalfReader(strings.NewReader(strings.Replace(textHistory, "say ", name, 1))))
	if err != nil || !strings.HasPrefix(jobs[0].Name, name) || jobs[0].State != Failed {
		t.Errorf("got %v", err)
	}
	endless := io.MultiReader(strings.NewReader(textHistory+`Job JOBNAME="`), bytes.NewReader(make([]byte, maxRecordBytes+1)))
	if jobs, err = Read(endless); err != nil || !strings.Contains(fmt.Sprint(jobs[0].Stops), "limit of 64 MiB") {
		t.Errorf("%v, %v", jobs, err)
	}
}

func TestWhatIsNoHistory(t *testing.T) {
	for data, want := range map[string]string{
		"":                                "not a job history: the file is empty",
		"<?xml version":                   `not a job history: it starts with "<?xml version"`,
		string(gzipped([]byte("a\tb\n"))): `not a job history: it starts with "a\tb\n"`,
		"Avro-Json\n{":                    "stops in its schema",
		"Avro-Json\n{}\n":                 "holds no job",
		"Avro-Binary\n[\"huge\"]\n":       `schema is damaged: unknown type "huge"`,
		"Avro-Binary\n\"null\"\nabc":      "describes no events",
		"Avro-Json\n{}\n{\"a\":" + strings.Repeat("[", 1e5):                                      "nest more than",
		binaryMarker + `{"type":"array","items":"null"}` + "\n\xfe\xff\xff\xff\xff\x7f\x00":      "values with no bytes",
		binaryMarker + `{"type":"record","name":"A","fields":[{"name":"a","type":"A"}]}` + "\na": "nest more than",
	} {
		if _, err := Read(strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", data, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data[:min(len(data), 16<<10)])
	}
	f.Add([]byte(bundle))
	f.Add([]byte(`Avro-Json` + "\n{}\n" + `{"jobid":"j","counters":{"groups":[{"name":"g","counts":[{"name":"c","value":1}]}]}}`))
	f.Add([]byte(binaryMarker + `{"type":"record","name":"E","fields":[{"name":"jobid","type":"string"},{"name":"counters","type":` +
		`{"type":"record","name":"C","fields":[{"name":"value","type":"long"},{"name":"counts","type":{"type":"array","items":"C"}}]}}]}` +
		"\n\x02j\x02\x02\x04\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		jobs, err := Read(bytes.NewReader(data))
		if (err == nil) == (len(jobs) == 0) {
			t.Fatalf("%d jobs, and %v", len(jobs), err)
		}
		for _, job := range jobs {
			job.Failure()
			job.Totals().Groups()
			if summary := job.Summary(); summary.ID == "" || summary.Map < 0 || summary.Map > 1 {
				t.Fatalf("%+v", summary)
			}
		}
	})
}

func FuzzSideFile(f *testing.F) {
	f.Add([]byte(`{"format":"kozo-job","version":1}` + "\n{}\n" + `{"attempt":{"id":"attempt_201001010000_0001_m_000000_1","stderr_tail":"x"}}` +
		"\n" + `{"end":{"counters":{"a":{"b":1}}}}` + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		job := parse(t, []byte(textHistory))[0]
		if stop := readSide(job, bytes.NewReader(data)); stop == nil && job.Run == nil || job.State != Failed || len(job.Logs()) > 2 {
			t.Fatalf("%s, with %v and %+v", job.State, stop, job.Run)
		}
	})
}

// BenchmarkRead100kAttempts repeats all the records of a sample's map under new ids.
func BenchmarkRead100kAttempts(b *testing.B) {
	for _, name := range []string{"binary", "json", "text"} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "history")
			writeRepeated(b, path, samples(b)[name], 100_000)
			for b.Loop() {
				if job := readOne(b, path); len(job.Tasks) < 100_000 || len(job.Stops) > 0 {
					b.Fatal(len(job.Tasks), job.Stops)
				}
			}
		})
	}
}

func writeRepeated(b *testing.B, path string, data []byte, times int) {
	in := &window{source: bytes.NewReader(data)}
	in.fill()
	_, records, err := recognise(in)
	var task []byte
	for err == nil && len(in.unread) > 0 {
		var rec record
		var n int
		if n, err = records.decode(in.unread, true, &rec); bytes.HasSuffix(rec.texts[taskID], []byte("_m_000000")) {
			task = append(task, in.unread[:n]...)
		}
		in.advance(n)
	}
	file, createErr := os.Create(path)
	if err = errors.Join(err, createErr); err != nil {
		b.Fatal(err)
	}
	_, err = file.Write(data)
	for number := 0; number < times && err == nil; number++ {
		_, err = file.Write(bytes.ReplaceAll(task, []byte("_m_000000"), fmt.Appendf(nil, "_m_%06d", number)))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		b.Fatal(err)
	}
}
