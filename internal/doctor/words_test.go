package doctor

import (
	"encoding/json"
	"strings"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/history"
)

func TestSecretsAreMasked(t *testing.T) {
	for _, message := range []string{
		"cannot reach db://ann:hunter2@db/x with password=hunter2",
		strings.Repeat("x", 383) + " db://ann:hunter2@db/x", // It is cut before the @.
	} {
		for _, state := range []history.State{history.Succeeded, history.Failed} {
			failed := mapTry(0, host(0), 2, 3).with(func(a *try) { a.number, a.status, a.err = 1, "FAILED", message })
			job := hadoop1(t, append(waves(2, like(4, 60)...), failed))
			job.Name, job.State = "load --password hunter2", state
			d := Diagnose(job)
			says(t, d, "db://ann:")
			if text, err := json.Marshal(d); err != nil || strings.Contains(string(text), "hunter") {
				t.Errorf("%v in %s", err, text)
			}
		}
	}
}

func TestASecretEndsWithItsLine(t *testing.T) {
	if got := conf.MaskLines("password=hunter2\nTraceback"); strings.Contains(got, "hunter2") || !strings.HasSuffix(got, "\nTraceback") {
		t.Errorf("got %q", got)
	}
}

func TestPartFile(t *testing.T) {
	newAPI := map[string]string{"mapred.mapper.new-api": "true", "mapred.reducer.new-api": "true"}
	for _, c := range []struct {
		job  history.Job
		kind history.Kind
		want string
	}{
		{history.Job{Reduces: 20}, history.Reduce, "part-00012"},
		{history.Job{Reduces: 20, Settings: newAPI}, history.Reduce, "part-r-00012"},
		{history.Job{Reduces: 20}, history.Map, ""},
		{history.Job{}, history.Map, "part-00012"},
		{history.Job{Settings: newAPI}, history.Map, "part-m-00012"},
		{history.Job{}, history.Setup, ""},
	} {
		if got := PartFile(&c.job, &history.Task{ID: "task_1_0001_x_000012", Kind: c.kind}); got != c.want {
			t.Errorf("%s of a job with %d reduces: got %q, want %q", c.kind, c.job.Reduces, got, c.want)
		}
	}
}

func TestMoreAttemptsAtOnceThanTasks(t *testing.T) {
	spare := mapTry(0, host(5), 10, 65).with(func(a *try) { a.number, a.status = 1, "KILLED" })
	says(t, Diagnose(hadoop1(t, append(waves(2, like(4, 60)...), spare))), "4 maps, up to 5 attempts at once")
}

func TestATrialGetsAFewInputsAsTheyWereTyped(t *testing.T) {
	for list, want := range map[string]string{"a,b": "a,b", `logs/{a\,b},c\\*`: `logs/{a,b},c\*`, "0,1,2,3,4,5,6,7,8,9": "0,3,6,9"} {
		if got := fewInputs(list); got != want {
			t.Errorf("%s gives %s, want %s", list, got, want)
		}
	}
}

func TestLongSettingsShowWhereTheyDiffer(t *testing.T) {
	days := strings.Repeat("logs/day.gz,", 50)
	before, after := SettingChange{Before: new(days + "old," + days), After: new(days + "new," + days)}.Texts()
	if len(before) > 110 || len(after) > 110 || !strings.Contains(before, ".gz,old,") || !strings.Contains(after, ".gz,new,") {
		t.Errorf("%s -> %s", before, after)
	}
	if before, after = (SettingChange{After: new(" ")}).Texts(); before != "(unset)" || after != " " {
		t.Errorf("%q -> %q", before, after)
	}
}

func TestAComparisonLeavesOutWhatOneRunNeverReached(t *testing.T) {
	failed := hadoop1(t, []try{mapTry(0, host(0), 2, 3).with(func(a *try) { a.status = "FAILED" })})
	var names []string
	for _, m := range Compare(failed, hadoop1(t, thenReduces(waves(2, like(4, 60)...), 20))).Measures {
		names = append(names, m.Name)
	}
	if got := strings.Join(names, ", "); got != "whole job, until the first task, maps, reduces, failed attempts" {
		t.Error(got)
	}
}
