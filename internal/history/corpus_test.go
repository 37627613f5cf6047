package history

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kozo/internal/counter"
	"kozo/internal/testenv"
)

// facts is a job as expected.json gives it.
type facts struct {
	ID          string         `json:"job_id"`
	Name        string         `json:"name"`
	User        string         `json:"user"`
	Status      *State         `json:"status"`
	Submit      Millis         `json:"submit_ms"`
	Launch      Millis         `json:"launch_ms"`
	Finish      Millis         `json:"finish_ms"`
	Maps        int            `json:"maps"`
	Reduces     int            `json:"reduces"`
	Attempts    map[Kind]Tally `json:"attempts"`
	Hosts       int            `json:"hosts"`
	Records     *int64         `json:"map_output_records"`
	Bytes       *int64         `json:"map_output_bytes"`
	Spilled     *int64         `json:"spilled_records"`
	MapSpilled  *int64         `json:"map_spilled_records"`
	TaskSpilled *int64         `json:"map_spilled_records_from_tasks"`
}

func factsOf(job *Job) facts {
	known := func(set Counters, key counter.Key) *int64 {
		if value, ok := set.Get(key); ok {
			return &value
		}
		return nil
	}
	got := facts{
		ID: string(job.ID), Name: job.Name, User: job.User, Submit: job.Submit, Launch: job.Launch, Finish: job.Finish,
		Maps: job.Maps, Reduces: job.Reduces, Hosts: len(job.Hosts()),
		Attempts: job.Tallies(),
		Records:  known(job.Counters, counter.MapOutputRecords), Bytes: known(job.Counters, counter.MapOutputBytes),
		Spilled: known(job.Counters, counter.SpilledRecords), MapSpilled: known(job.MapCounters, counter.SpilledRecords),
		TaskSpilled: known(job.Sum(Map), counter.SpilledRecords),
	}
	if job.State.Ended() {
		got.Status = &job.State
	}
	return got
}

func TestHadoop3Histories(t *testing.T) { checkCorpus(t, "testdata") }

func TestOutsideHistories(t *testing.T) {
	checkCorpus(t, testenv.Need(t, "KOZO_TEST_HISTORIES", "a folder of Hadoop's histories with an expected.json"))
}

func checkCorpus(t *testing.T, dir string) {
	var expected map[string]struct {
		Format Format
		Jobs   []facts
	}
	if err := json.Unmarshal(readFile(t, filepath.Join(dir, "expected.json")), &expected); err != nil || len(expected) == 0 {
		t.Fatalf("%d files are expected: %v", len(expected), err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(dir, name)
			jobs, err := ReadFile(path)
			if err != nil || len(jobs) != len(want.Jobs) {
				t.Fatalf("%d jobs, want %d: %v", len(jobs), len(want.Jobs), err)
			}
			for i, job := range jobs {
				if got := factsOf(job); !reflect.DeepEqual(got, want.Jobs[i]) || job.Format != want.Format {
					t.Errorf("got %s %s\nwant %s %s", job.Format, asJSON(got), want.Format, asJSON(want.Jobs[i]))
				}
				if job.State.Ended() && len(job.Stops) > 0 {
					t.Errorf("a whole file: %v", job.Stops)
				}
				confs, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"+string(job.ID)+settingsSuffix+"*"))
				if hasConf := len(confs) > 0 || job.Format == TextBundle; hasConf != (len(job.Settings) > 0) {
					t.Errorf("%d settings, with the configurations %q", len(job.Settings), confs)
				}
			}
		})
	}
}

func TestDetailsOfHadoopsJobs(t *testing.T) {
	restarted := sample(t, "0024")
	if len(restarted.Masters) != 2 || restarted.Queue != "root.default" || restarted.Settings["mapreduce.job.name"] != "daily-86" {
		t.Errorf("masters %v, queue %q, name setting %q", restarted.Masters, restarted.Queue, restarted.Settings["mapreduce.job.name"])
	}
	if !sample(t, "0022").Uber || restarted.Uber {
		t.Error("only job 0022 is an uber job")
	}
	for _, serial := range []string{"0019", "0025"} {
		for a := range sample(t, serial).Attempts(Reduce) {
			if a.Start == 0 || a.Start > a.ShuffleDone || a.ShuffleDone > a.SortDone || a.SortDone > a.Finish || a.Locality == "" {
				t.Errorf("%+v", a)
			}
		}
	}
	killed := 0
	for a := range sample(t, "0023").Attempts(Map) {
		if a.State == Killed && strings.Contains(a.Error, "Speculation") && a.Task.State == Succeeded {
			killed++
		}
	}
	if killed != 1 {
		t.Errorf("%d attempts lost a speculative race, want 1", killed)
	}
}

func samplePath(t testing.TB, serial string) string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/hadoop3/job_*_" + serial + "-*.jhist")
	if len(paths) != 1 {
		t.Fatalf("sample %s: found %q", serial, paths)
	}
	return paths[0]
}

func sample(t *testing.T, serial string) *Job {
	t.Helper()
	return readOne(t, samplePath(t, serial))
}

func readOne(t testing.TB, path string) *Job {
	t.Helper()
	jobs, err := ReadFile(path)
	if err != nil || len(jobs) != 1 {
		t.Fatalf("%d jobs: %v", len(jobs), err)
	}
	return jobs[0]
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
