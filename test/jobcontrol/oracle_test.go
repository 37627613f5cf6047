package jobcontrol

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

func realHadoop(t *testing.T) *kozotest.Sandbox {
	box := kozotest.NewWith(t, filepath.Join(testenv.Hadoop(t), "bin"))
	box.Env = append(box.Env, "HADOOP_OPTS=-Duser.timezone=UTC "+kozotest.QuickJVM)
	return box
}

var (
	logLink = regexp.MustCompile(`http://\S+$`)
	// Hadoop breaks ties between tasks by the order of a hash table.
	tiedTask = regexp.MustCompile(`^((?:Time taken by best performing|The last) \w+ task )task_\w+`)
)

// viewLines sorts the viewer's lines, and takes out what depends on the order of tasks or needs a web server.
func viewLines(view string) string {
	lines := strings.Split(view, "\n")
	for i, line := range lines {
		lines[i] = tiedTask.ReplaceAllString(logLink.ReplaceAllString(line, "n/a"), "$1")
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// sameView checks that real Hadoop and kozo print the same for a history, and returns Hadoop's text.
func sameView(t *testing.T, hadoop, box *kozotest.Sandbox, history string) kozotest.Result {
	t.Helper()
	box.Env = append(box.Env, "TZ=UTC")
	args := []string{"job", "-history", "all", "file://" + history}
	want := hadoop.MustRun("mapred", args...)
	if diff := kozotest.Difference(viewLines(box.MustRun("mapred", args...).Stdout), viewLines(want.Stdout)); diff != "" {
		t.Errorf("kozo's view differs from Hadoop's: %s", diff)
	}
	return want
}

func TestHadoopReadsOurHistories(t *testing.T) {
	t.Run("succeeded after a retry", func(t *testing.T) {
		hadoop, box := realHadoop(t), newBox(t, `[ "${mapreduce_task_attempt_id##*_}" = 1 ]`)
		box.MustRun("kozo", jobArgs("retried")...)
		job := statusOf(t, box)
		expect(t, sameView(t, hadoop, box, job.History), 0, "Status: SUCCEEDED", "\nMap\t3\t2\t\t1\t0\t", "\nReduce\t1\t1\t\t0\t0\t",
			fmt.Sprintf("|%-30s|%-10d|%-10d|%-10d", "Map input records", 3, 0, 3), fmt.Sprintf("|%-30s|%-10d|%-10d|%-10d", "maps", 2, 0, 2))
	})
	t.Run("failed", func(t *testing.T) {
		hadoop, box := realHadoop(t), newBox(t, "echo 'KeyError: 7' >&2", "exit 3")
		box.Run("kozo", jobArgs("doomed")...)
		expect(t, sameView(t, hadoop, box, statusOf(t, box).History), 0, "Status: FAILED", "\nMap\t3\t1\t\t2\t0\t", "KeyError: 7")
	})
	t.Run("killed", func(t *testing.T) {
		hadoop, box := realHadoop(t), newBox(t, stall)
		_, job := startStalled(t, box, "victim")
		box.MustRun("kozo", "kill", job.ID)
		expect(t, sameView(t, hadoop, box, job.History), 0, "Status: KILLED", "\nMap\t2\t1\t\t0\t1\t")
		hadoop.MustRun("mapred", "job", "-history", "all", "file://"+job.History, "-format", "json")
	})
}

type jsonView struct {
	HadoopJob, Status                   string
	SubmittedAt, LaunchedAt, FinishedAt int64
	TaskSummary                         map[string]map[string]int64
	Counters                            map[string][]map[string]any
	Tasks                               []jsonTask
}

type jsonTask struct {
	TaskID, Type, Status  string
	StartTime, FinishTime int64
	Counters              map[string][]map[string]any
	Attempts              map[string]any
}

func viewAsJSON(t *testing.T, box *kozotest.Sandbox, history string) jsonView {
	view := kozotest.Decode[jsonView](t, box.MustRun("mapred", "job", "-history", "all", "file://"+history, "-format", "json").Stdout)
	for _, task := range view.Tasks {
		delete(task.Attempts, "taskLogs")
		for _, repeat := range []string{"org.apache.hadoop.mapred.Task$Counter", "FileSystemCounters"} {
			delete(task.Counters, repeat)
		}
	}
	slices.SortFunc(view.Tasks, func(a, b jsonTask) int { return strings.Compare(a.TaskID, b.TaskID) })
	return view
}

func TestHadoopReadsAJobWithMoreCountersThanItAllows(t *testing.T) {
	for name, counter := range map[string]string{"counters": "many,n$i", "groups": "g$i,n"} {
		t.Run(name, func(t *testing.T) {
			hadoop := realHadoop(t)
			box := newBox(t, `i=100; while [ $i -lt 300 ]; do echo "reporter:counter:`+counter+`,$i" >&2; i=$((i+1)); done`)
			box.MustRun("kozo", jobArgs("counting")...)
			job := statusOf(t, box)
			ours, theirs := viewAsJSON(t, box, job.History), viewAsJSON(t, hadoop, job.History)
			all, shown := 0, 0
			for group, counters := range ours.Counters {
				if strings.HasPrefix(group, "org.apache") && !reflect.DeepEqual(theirs.Counters[group], counters) {
					t.Errorf("Hadoop shows %v, want %v", theirs.Counters[group], counters)
				} else if !strings.HasPrefix(group, "org.apache") {
					all, shown = all+len(counters), shown+len(theirs.Counters[group])
				}
				for i, got := range theirs.Counters[group] {
					if !reflect.DeepEqual(got, counters[i]) {
						t.Errorf("Hadoop shows %v, want %v", got, counters[i])
					}
				}
			}
			// Two counters in two groups are kozo's own.
			if want := map[string]int{"counters": 118, "groups": 48}[name]; all != 201 || shown != want {
				t.Errorf("kozo shows %d of the script's counters and Hadoop %d, want 201 and %d", all, shown, want)
			}
		})
	}
}

func TestOurViewOfHadoopsHistories(t *testing.T) {
	for _, serial := range []string{"0019", "0020"} {
		t.Run(serial, func(t *testing.T) {
			hadoop, box := realHadoop(t), kozotest.New(t)
			found, _ := filepath.Glob("../../internal/history/testdata/hadoop3/job_*_" + serial + "-*.jhist")
			sample, err := filepath.Abs(found[0])
			if err != nil {
				t.Fatal(err)
			}
			box.Write("job_sample.jhist", box.MustRun("cat", sample).Stdout)
			sameView(t, hadoop, box, box.Path("job_sample.jhist"))
			if serial != "0019" {
				return
			}
			if got, want := viewAsJSON(t, box, box.Path("job_sample.jhist")), viewAsJSON(t, hadoop, box.Path("job_sample.jhist")); !reflect.DeepEqual(got, want) {
				t.Errorf("JSON differs:\n got %v\nwant %v", got, want)
			}
		})
	}
}
