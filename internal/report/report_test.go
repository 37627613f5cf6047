package report

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/locate"
)

// randomJob has attempts with missing and disordered times, and the word private in all that redaction must remove.
func randomJob(seed uint64) *history.Job {
	random := rand.New(rand.NewPCG(seed, 0))
	states := []history.State{history.Succeeded, history.Succeeded, history.Failed, history.Killed, history.Unfinished}
	state := func() history.State { return states[random.IntN(len(states))] }
	when := func() history.Millis { return history.Millis(min(random.IntN(8), 1) * (1e12 + random.IntN(1e6))) }
	failure := &event.Failure{Summary: "private", Command: "private", Input: "private", Stderr: "private", Cause: "private", Fix: "private"}
	job := &history.Job{
		ID: "job_1_0001", Name: "read /private", State: state(), Submit: when(), Launch: when(), Finish: when(), Maps: 15, Reduces: 15,
		Error: "private", Path: "private", Stops: []history.Stop{{Reason: "private"}},
		Settings: map[string]string{"stream.reduce.streamprocessor": "private", "link./private": "1"},
	}
	if seed%2 == 0 {
		job.Run = &history.Run{Summary: job.Summary(), Failure: failure, Notices: []history.Notice{{Text: "private"}}}
		job.Run.Output, job.Run.Status = "private", "private"
		incident := history.Incident{Time: when(), Reason: "private"}
		job.Run.Cluster, job.Run.Waits = &history.Cluster{Engine: "k8s", Workers: 3}, []history.Incident{incident}
		job.Run.Workers = []history.Worker{{Name: "worker-1", Host: "c", Lost: &incident}, {Name: "worker-2", Host: "c", Joined: when(), Avoided: &incident}}
	}
	for number := range random.IntN(30) {
		task := &history.Task{ID: fmt.Sprint("task_", number), Kind: []history.Kind{history.Map, history.Reduce}[number%2], State: state(), Error: "private"}
		for try := range 1 + random.IntN(3) {
			task.Attempts = append(task.Attempts, &history.Attempt{
				ID: fmt.Sprintf("attempt_%d_%d", number, try), Task: task, State: state(), Host: []string{"", "a", "b"}[random.IntN(3)],
				Start: when(), Finish: when(), ShuffleDone: when(), SortDone: when(), Status: "private", Error: `java.io.IOException: "private"`,
				Facts: &history.AttemptFacts{Input: "/private:0+9", StderrTail: "private", Failure: failure, HeavyKeys: []event.KeyCount{{Key: "private"}}},
			})
		}
		job.Tasks = append(job.Tasks, task)
	}
	return job
}

func checkBars(t *testing.T, job *history.Job) {
	t.Helper()
	v, drawn := New(job), map[*history.Attempt]int{}
	for _, server := range v.Servers {
		for _, lane := range server.Lanes {
			var free int64
			for _, bar := range lane.Bars {
				drawn[bar.attempt]++
				if times := slices.Concat([]int64{free, bar.Start}, bar.Stages, []int64{bar.End, v.Span}); !slices.IsSorted(times) {
					t.Errorf("%s overlaps, leaves the chart, or has stages out of order: %v", bar.ID, times)
				}
				free = bar.End
			}
		}
	}
	for attempt := range job.Attempts() {
		if drawn[attempt] != 1 {
			t.Errorf("%s has %d bars", attempt.ID, drawn[attempt])
		}
	}
	if err := errors.Join(WriteHTML(io.Discard, v, v), WriteWorkbook(io.Discard, v)); err != nil {
		t.Error(err)
	}
}

func TestEveryAttemptHasOneBar(t *testing.T) {
	for seed := range uint64(100) {
		checkBars(t, randomJob(seed))
	}
	for _, dir := range []string{"../history/testdata", os.Getenv("KOZO_TEST_HISTORIES")} {
		if dir == "" {
			continue
		}
		jobs, err := locate.Jobs(t.Context(), dir)
		if len(jobs) == 0 {
			t.Fatalf("no job in %s: %v", dir, err)
		}
		for _, job := range jobs {
			checkBars(t, job)
		}
	}
}

func TestRedactionLeavesNothingAndChangesNoHistory(t *testing.T) {
	for seed := range uint64(100) {
		job := randomJob(seed)
		before, _ := json.Marshal(New(job))
		view := Redacted(job)
		view.compare(Redacted(&history.Job{Settings: map[string]string{}}))
		redacted, _ := json.Marshal(view)
		after, _ := json.Marshal(New(job))
		if at := bytes.Index(redacted, []byte("private")); at >= 0 {
			t.Fatalf("seed %d leaves %s", seed, redacted[max(0, at-80):at+7])
		}
		if !bytes.Equal(before, after) || !bytes.Contains(before, []byte("private")) {
			t.Fatalf("seed %d: the history was changed", seed)
		}
	}
}

func TestHadoopsSecretsAreMasked(t *testing.T) {
	v := New(&history.Job{Name: "load --password hunter2", Settings: map[string]string{
		"fs.s3a.secret.key": "hunter2", "stream.addenvironment": "A=1 API_TOKEN=hunter2", "input": "s3n://id:hunter2@bucket/in",
		"stream.map.streamprocessor": "map.py+--password%3Dhunter2",
	}})
	if shown, _ := json.Marshal(v); bytes.Contains(shown, []byte("hunter2")) || len(v.Settings) != 4 {
		t.Errorf("got %s", shown)
	}
}

func TestLanes(t *testing.T) {
	task := &history.Task{ID: "task_1_0001_m_000000", Kind: history.Map, State: history.Succeeded}
	task.Attempts = []*history.Attempt{
		{ID: "failed", Task: task, State: history.Failed, Start: 10, Finish: 20, Facts: &history.AttemptFacts{Worker: "w"}},
		{ID: "retry", Task: task, State: history.Killed, Start: 20, Finish: 50, Facts: &history.AttemptFacts{Worker: "w"}},
		{ID: "backup", Task: task, State: history.Succeeded, Start: 30, Finish: 49, Facts: &history.AttemptFacts{Worker: "w", Slot: 1}},
	}
	v := New(&history.Job{State: history.Succeeded, Submit: 5, Finish: 50, Maps: 1, Tasks: []*history.Task{task}, Run: &history.Run{
		Workers: []history.Worker{{Name: "idle", Host: "node10", Slots: 1}, {Name: "w", Host: "node9", Slots: 2}},
	}})
	var got []string
	for _, server := range v.Servers {
		for _, lane := range server.Lanes {
			got = append(got, server.Name+" "+lane.Name+":")
			for _, bar := range lane.Bars {
				got = append(got, strings.TrimSpace(fmt.Sprint(bar.ID, " ", bar.Speculative, " ", bar.Part)))
			}
		}
	}
	want := []string{"node9 slot 0:", "failed false", "retry false", "node9 slot 1:", "backup true part-00000", "node10 slot 0:"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFullSheetGoesOn(t *testing.T) {
	job := randomJob(3)
	var file bytes.Buffer
	if err := writeWorkbook(&file, New(job), 5); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]int{}
	for _, part := range archive.File {
		var sheet struct {
			Rows []struct {
				Texts []string `xml:"c>is>t"`
			} `xml:"sheetData>row"`
		}
		content, err := part.Open()
		if err == nil {
			err = xml.NewDecoder(content).Decode(&sheet)
		}
		if err != nil || len(sheet.Rows) > 5 {
			t.Fatalf("%s has %d rows: %v", part.Name, len(sheet.Rows), err)
		}
		for _, row := range sheet.Rows {
			for _, text := range row.Texts {
				if slices.Contains(sheet.Rows[0].Texts, "total-time") {
					listed[text]++
				}
			}
		}
	}
	for attempt := range job.Attempts() {
		if listed[attempt.ID] != 1 {
			t.Errorf("%s is under a header %d times", attempt.ID, listed[attempt.ID])
		}
	}
	if listed["total-time"] < 2 {
		t.Error("the job is too small to fill a sheet")
	}
}

func TestCellText(t *testing.T) {
	if got := cellText("a_x0041_x0042_ _x"); got != "a_x005F_x0041_x005F_x0042_ _x" {
		t.Errorf("got %q", got)
	}
	if got := len(utf16.Encode([]rune(cellText(strings.Repeat("🐘", 20000))))); got != cellCharacters {
		t.Errorf("a long text keeps %d characters", got)
	}
}
