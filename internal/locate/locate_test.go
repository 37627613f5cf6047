package locate

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/history"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
	"kozo/internal/testenv"
)

const settings = "<configuration><property><name>a</name><value>b</value></property></configuration>"

func textHistory(number int) string {
	return fmt.Sprintf("Meta VERSION=\"1\" .\nJob JOBID=\"job_7_%04d\" SUBMIT_TIME=\"%d\" .\n", number, 9000-number)
}

func newFinder(t *testing.T, definitions ...string) Finder {
	t.Setenv("KOZO_HOME", t.TempDir())
	c := conf.New()
	for _, definition := range definitions {
		name, value, _ := strings.Cut(definition, "=")
		c.Set(name, value)
	}
	finder := Finder{c, resolve.Native(c, t.TempDir())}
	t.Cleanup(func() { finder.Close() })
	return finder
}

func put(t *testing.T, f Finder, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		loc, err := f.Resolver.Resolve(t.Context(), root+"/"+name)
		if err != nil {
			t.Fatal(err)
		}
		upload, err := loc.Store.Create(t.Context(), loc.Path, store.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(upload, content)
		if err := upload.Commit(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

// expect fails the test unless name gives the jobs with these numbers, and an error that holds wantErr, if any.
func expect(t *testing.T, f Finder, name, wantJobs, wantErr string) {
	t.Helper()
	jobs, err := f.Find(t.Context(), name)
	var got []string
	for _, job := range jobs {
		got = append(got, strings.TrimPrefix(string(job.ID), "job_7_")+job.Settings["a"])
	}
	if strings.Join(got, " ") != wantJobs || (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
		t.Errorf("%q: got %q and %v, want %q and %q", name, got, err, wantJobs, wantErr)
	}
}

func testStore(t *testing.T, root string, definitions ...string) {
	f := newFinder(t, append(definitions, "yarn.app.mapreduce.am.staging-dir="+root+"/staging")...)
	t.Cleanup(func() {
		if loc, err := f.Resolver.Resolve(context.Background(), root); err == nil {
			_ = loc.Store.RemoveAll(context.Background(), loc.Path)
		}
	})
	put(t, f, root, map[string]string{
		"mixed/a": textHistory(1), "mixed/job_7_0001_conf.xml": settings, "mixed/below/b": textHistory(2),
		"mixed/cut": "Avro-Binary\n", "mixed/notes": "notes", "mixed/.a.crc": textHistory(3),
		"out/part-00000": textHistory(4), "out/_logs/history/h": textHistory(5), "none/part-00000": "a\tb\n",
		"staging/history/done_intermediate/ann/job_7_0006-1-ann.jhist":  textHistory(6),
		"staging/history/done/2026/12/31/000001/job_7_1007-1-ann.jhist": textHistory(1007),
		"staging/history/done/2026/12/31/000001/job_7_1007_conf.xml":    settings,
		"staging/ann/.staging/job_7_0008/job_7_0008_1.jhist":            textHistory(8),
	})
	expect(t, f, root+"/mixed/a", "0001b", "")
	expect(t, f, root+"/mixed", "0002 0001b", "mixed/cut: ")
	expect(t, f, root+"/mixed/notes", "", "not a job history")
	expect(t, f, root+"/out", "0005", "")
	expect(t, f, root+"/none", "", "holds no job history")
	expect(t, f, root+"/missing", "", "neither a job id")
	expect(t, f, "job_7_0006", "0006", "")
	expect(t, f, "application_7_1007", "1007b", "")
	expect(t, f, "job_7_0008", "0008", "")
	expect(t, f, "job_7_0009", "", "/staging/history/done")
}

func TestLocal(t *testing.T) { testStore(t, "file://"+t.TempDir()) }

func TestHDFS(t *testing.T) {
	testStore(t, testenv.Need(t, "KOZO_TEST_HDFS", "the URI of an HDFS")+"/tmp/locate-"+rand.Text())
}

func TestS3(t *testing.T) {
	endpoint := testenv.Need(t, "KOZO_TEST_S3_ENDPOINT", "the URL of an S3 server")
	testStore(t, "s3a://"+os.Getenv("KOZO_TEST_S3_BUCKET")+"/locate-"+rand.Text(), "fs.s3a.endpoint="+endpoint, "fs.s3a.path.style.access=true",
		"fs.s3a.access.key="+os.Getenv("KOZO_TEST_S3_ACCESS_KEY"), "fs.s3a.secret.key="+os.Getenv("KOZO_TEST_S3_SECRET_KEY"))
}

func TestWithNoClusterAndNoJobs(t *testing.T) {
	f := newFinder(t)
	expect(t, f, "", "", "no job has run")
	expect(t, f, "job_1_2", "", "no job job_1_2")
}

func TestAJobInSeveralFilesCountsOnce(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	f, dir := newFinder(t), t.TempDir()
	ended := textHistory(1) + `Job JOBID="job_7_0001" FINISH_TIME="9500" JOB_STATUS="SUCCESS" .` + "\n"
	put(t, f, dir, map[string]string{
		"a/cut": textHistory(1), "a/job_7_0001_conf.xml": settings, "b/bare": ended, "c/full": ended, "c/job_7_0001_conf.xml": settings,
		"namesake": strings.Replace(textHistory(1), "8999", "9999", 1),
	})
	expect(t, f, dir, "0001b 0001", "")
	paths, err := Digests(t.Context(), []string{dir + "/c", dir + "/a", dir + "/b"}, func(job *history.Job) string { return job.Path })
	if err != nil || len(paths) != 1 || paths[0] != dir+"/c/full" {
		t.Errorf("got %q and %v", paths, err)
	}
}

func TestALinkThatLoopsIsNotFollowed(t *testing.T) {
	f, dir := newFinder(t), t.TempDir()
	put(t, f, dir, map[string]string{"a": textHistory(1)})
	if err := os.Symlink(dir, filepath.Join(dir, "again")); err != nil {
		t.Fatal(err)
	}
	expect(t, f, dir, "0001", "")
}
