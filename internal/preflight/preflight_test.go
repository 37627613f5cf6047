package preflight

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/workdir"
)

// folderWith makes a working folder that holds the script m, and tools/own, which is on no PATH.
func folderWith(t *testing.T, script string) *workdir.Folder {
	scratch, err := workdir.NewScratch(t.TempDir(), "job_1_0001")
	must(t, err)
	t.Cleanup(func() { must(t, scratch.Remove()) })
	cache, err := workdir.Ship(t.Context(), nil, scratch, nil)
	must(t, err)
	folder, err := cache.NewFolder(0)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder.Dir, "m"), []byte(script), 0o700))
	must(t, os.Mkdir(filepath.Join(folder.Dir, "tools"), 0o700))
	must(t, os.Symlink("/bin/sh", filepath.Join(folder.Dir, "tools", "own")))
	return folder
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stage(command string) job.Stage {
	return job.Stage{Command: command, Args: strings.Fields(command)}
}

// Each case is also run, so that a refusal is proved right and an acceptance is proved to matter.
func TestRefusesExactlyWhatFails(t *testing.T) {
	for _, c := range []struct{ needs, command, script, path, want string }{
		{command: "nosuch", want: "no program called nosuch"},
		{command: "./gone.py", want: "gone.py is not in"},
		{command: "/no/such", want: "/no/such does not exist"},
		{command: "m", script: "#!/no/such/sh\n", want: "#!/usr/bin/env sh"},
		{command: "m", script: "#!/usr/bin/env nosuch\n", want: "nosuch"},
		{command: "m", script: "#!/usr/bin/env -S A=1 nosuch -u\n", want: "nosuch"},
		{command: "m", script: "#!/bin/sh\r\n", want: "CRLF"},
		{command: "m", script: "#!/usr/bin/env sh\r\n", want: "CRLF"},
		{command: "m", script: "#!/usr/bin/env sh\n", path: "/no/such", want: "not on the PATH"},
		{command: "env A=1 nosuch", want: "nosuch"},
		{command: "sh -e gone", want: "gone is not in"},
		{needs: "python3", command: "python3 -u gone.py", want: "gone.py is not in"},

		{command: "cat"},
		{command: "m", script: "exit 0\n"},
		{command: "m", script: "#!\nexit 0\n"},
		{command: "m", script: "#! /bin/sh -e \n"},
		{command: "m", script: "#!tools/own\n"},
		{command: "m", script: "#!/usr/bin/env own\n", path: "tools"},
		{command: "m", script: "#!/usr/bin/env -S PATH=tools own\n"},
		{command: "m", script: "#!/usr/bin/env -S sh\r\n"},
		{command: "m gone.py", script: "#!/bin/sh\n"},
		{command: "own m", path: "tools"},
		{command: "env -u X true"},
		{command: "sh -c true"},
		{command: "sh -s gone"},
		{command: "sh m", script: "#!/no/such\n"},
		{needs: "perl", command: "perl -n -e 1"},
		{needs: "python3", command: "python3 m", script: "#!/usr/bin/env python\r\npass\r\n"},
		{needs: "python3", command: "python3 -W ignore -m this"},
	} {
		t.Run(c.command+" "+c.script, func(t *testing.T) {
			if _, err := exec.LookPath(c.needs); c.needs != "" && err != nil {
				t.Skip(err)
			}
			folder, env := folderWith(t, c.script), os.Environ()
			if c.path != "" {
				env = append(env, "PATH="+c.path)
			}
			j := &job.Job{Dir: t.TempDir(), Mapper: stage(c.command)}
			err := Check(j, folder, env, 1)
			if (err != nil) != (c.want != "") || err != nil && !strings.Contains(err.Error()+problem.FixOf(err), c.want) {
				t.Errorf("got %v (%s), want %q", err, problem.FixOf(err), c.want)
			}
			_, argv, ran := folder.Command(j.Mapper.Args, workdir.SearchPath(env))
			if ran == nil {
				cmd := exec.Command("/bin/sh", append([]string{"-c", `exec "$@"`, "sh"}, argv...)...)
				cmd.Dir, cmd.Env = folder.Dir, env
				ran = cmd.Run()
			}
			if (ran != nil) != (err != nil) {
				t.Errorf("the check says %v, and the run %v", err, ran)
			}
		})
	}
}

func TestChecksOnlyWhatMustRunAndSucceed(t *testing.T) {
	folder, missing := folderWith(t, "#!/usr/bin/env nosuch\n"), stage("nosuch")
	tolerant := func(s job.Stage) job.Stage {
		s.IgnoreExit = true
		return s
	}
	for name, c := range map[string]struct {
		job     job.Job
		maps    int
		refused bool
	}{
		"no maps":                   {job.Job{Mapper: missing}, 0, false},
		"no reduces":                {job.Job{Reducer: missing}, 1, false},
		"reducer without input":     {job.Job{Reducer: missing, Reduces: 1}, 0, true},
		"combiner":                  {job.Job{Combiner: &missing, Reduces: 1}, 1, false},
		"any status will do":        {job.Job{Mapper: tolerant(stage("m"))}, 1, false},
		"but it still has to start": {job.Job{Mapper: tolerant(missing)}, 1, true},
	} {
		if err := Check(&c.job, folder, os.Environ(), c.maps); (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
