package yarn

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/shim"
)

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func writeJar(t *testing.T, name, entry string) {
	t.Helper()
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	if _, err := w.Create("org/apache/hadoop/streaming/" + entry); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	write(t, name, jar.String())
}

// hideHadoop hides any Hadoop that this machine has, and returns an empty folder.
func hideHadoop(t *testing.T) string {
	for _, name := range homeVariables {
		t.Setenv(name, "")
	}
	usual := usualHomes
	usualHomes = nil
	t.Cleanup(func() { usualHomes = usual })
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func wantProblem(t *testing.T, err error, cause, fix string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(problem.FixOf(err), fix) {
		t.Errorf("got %v with the fix %q; want %q and %q", err, problem.FixOf(err), cause, fix)
	}
}

func TestFindsTheRealClientBehindKozo(t *testing.T) {
	for home, jar := range map[string]string{
		"apache":                "apache/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar",
		"lib/hadoop":            "lib/hadoop-mapreduce/hadoop-streaming.jar",
		"CDH":                   "CDH/lib/hadoop-mapreduce/hadoop-streaming.jar",
		"current/hadoop-client": "current/hadoop-mapreduce-client/hadoop-streaming.jar",
	} {
		dir := hideHadoop(t)
		in := func(name string) string { return filepath.Join(dir, name) }
		write(t, in("kozo"), "\x7fELF")
		write(t, in("copy/hadoop"), "\x7fELF")
		write(t, in(home+"/bin/hadoop"), "#!/bin/sh\n")
		writeJar(t, in(jar), "StreamJob.class")
		writeJar(t, filepath.Join(filepath.Dir(in(jar)), "hadoop-streaming-0-sources.jar"), "StreamJob.java")
		err := shim.Write(in("shim"), in("kozo"), shim.Layout{Commands: []string{"hadoop"}, Version: "3.4.2"})
		if err := errors.Join(err, os.Mkdir(in("bin"), 0o700), os.Symlink(in(home+"/bin/hadoop"), in("bin/hadoop"))); err != nil {
			t.Fatal(err)
		}
		t.Setenv("HADOOP_HOME", in("shim"))
		t.Setenv("PATH", in("shim/bin")+":"+in("copy")+":"+in("bin"))
		got, err := findClient(conf.New())
		if want := (client{in("bin/hadoop"), in(jar)}); err != nil || *got != want {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		if words := got.command(); !slices.Equal(words[:3], []string{"env", "-u", "HADOOP_HOME"}) {
			t.Errorf("the client would take the shim for its home: %q", words)
		}
	}
}

func TestMissingClient(t *testing.T) {
	dir := hideHadoop(t)
	t.Setenv("PATH", dir)
	c := conf.New()
	find := func() error {
		_, err := findClient(c)
		return err
	}
	write(t, dir+"/hadoop", "\x7fELF")
	wantProblem(t, find(), "one that is not kozo", "mapreduce.framework.name=local")
	c.Set(propClient, dir+"/hadoop")
	wantProblem(t, find(), "not Hadoop's own hadoop script", "bin/hadoop")
	write(t, dir+"/real/bin/hadoop", "#!/bin/sh\n")
	t.Chdir(dir + "/real/bin")
	c.Set(propClient, "hadoop")
	wantProblem(t, find(), dir+"/real has none", propJar)
	c.Set(propJar, dir+"/any.jar")
	wantProblem(t, find(), "not Hadoop's streaming jar", "hadoop-streaming.jar")
	writeJar(t, dir+"/any.jar", "StreamJob.class")
	if err := find(); err != nil {
		t.Error(err)
	}
}
