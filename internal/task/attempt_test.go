package task

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/split"
	"kozo/internal/store/resolve"
	"kozo/internal/workdir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runMap runs the one map of a job whose mapper is a shell script, and which ships the file side.
func runMap(t *testing.T, script string) Report {
	ctx, dir := t.Context(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "side"), []byte("a line\n"), 0o600))
	request, err := job.Parse([]string{"-input", "side", "-output", "out", "-reducer", "NONE", "-mapper", "sh -c '" + script + "'"}, job.Native, dir, conf.New())
	must(t, err)
	j, resolver := request.Job, resolve.Native(request.Job.Conf, dir)
	splits, err := split.Plan(ctx, resolver, j.Inputs, j.Split)
	must(t, err)
	output, err := resolver.Resolve(ctx, j.Output)
	must(t, err)
	staging, err := output.Store.Stage(ctx, output.Path, "tag")
	must(t, err)
	scratch, err := workdir.NewScratch(dir, "job_1_0001")
	must(t, err)
	defer func() {
		must(t, staging.Abort(ctx))
		must(t, scratch.Remove())
	}()
	files, err := workdir.Ship(ctx, resolver, scratch, []workdir.File{{Source: "side", Name: "side"}})
	must(t, err)
	slot := NewSlot(&Setup{
		Job: j, Resolver: resolver, Drafts: staging, Files: files, Env: os.Environ(), Scratch: scratch.Dir, MaxRecord: 1 << 20,
		LogDir: func(id.Attempt) string { return filepath.Join(dir, "logs") }, Notify: func(event.Notice) {},
	}, 0)
	report, _ := slot.NewAttempt(Assignment{Attempt: id.Attempt{Task: id.Task{Phase: id.Map}}, Split: splits[0]}).Map(ctx)
	return report
}

func TestOnlyAFolderThatCannotBeResetEndsTheRetries(t *testing.T) {
	for script, want := range map[string]struct {
		state    event.State
		hopeless bool
	}{
		"cat; rm -f side":                         {event.Succeeded, false},
		"cat; rm -f side; exit 1":                 {event.Failed, false},
		"cat; rm -f side ../shipped/side":         {event.Failed, true},
		"cat; rm -f side ../shipped/side; exit 1": {event.Failed, true},
	} {
		if report := runMap(t, script); report.State != want.state || report.Hopeless != want.hopeless {
			t.Errorf("%s: %s, hopeless %t: %+v", script, report.State, report.Hopeless, report.Failure)
		}
	}
}

func TestMapperIsNotBlamedForAnInputThatChanged(t *testing.T) {
	report := runMap(t, `cat; echo another line >"${map_input_file#file:}"; exit 1`)
	if !report.Hopeless || !strings.Contains(report.Failure.Summary, "input changed") {
		t.Errorf("hopeless %t: %+v", report.Hopeless, report.Failure)
	}
}

func TestLogIsMadeLateAndCutShort(t *testing.T) {
	log := &Log{Dir: filepath.Join(t.TempDir(), "logs")}
	defer log.Close()
	for i, size := range []int{0, maxLog, 1000} {
		n, err := log.Write(make([]byte, size))
		if _, absent := os.Stat(log.Dir); n != size || err != nil || (absent != nil) != (i == 0) {
			t.Errorf("wrote %d of %d bytes: %v; of the folder: %v", n, size, err, absent)
		}
	}
	kept, err := os.ReadFile(filepath.Join(log.Dir, "stderr"))
	must(t, err)
	if end := string(kept[maxLog:]); !strings.HasSuffix(end, "MiB of stderr]\n") {
		t.Errorf("it ends in %q", end)
	}
}
