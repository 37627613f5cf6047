package clients

import (
	"archive/zip"
	"bytes"
	"errors"
	"net"
	"os/user"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"kozo/internal/store/remote/faulty"
	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

func TestHadoop020Script(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	// Each store returns the root of its URIs, and its settings.
	for name, store := range map[string]func(*testing.T) (string, []string){
		"embedded": func(t *testing.T) (string, []string) {
			// Without a port, the test would use whatever NameNode this machine has at the usual one.
			_, port, _ := net.SplitHostPort(faulty.ClosedPort(t))
			return "hdfs://localhost:" + port, nil
		},
		"HDFS": func(t *testing.T) (string, []string) { return hdfs(t), []string{"fs.defaultFS=" + hdfs(t)} },
		"S3": func(t *testing.T) (string, []string) {
			root, definitions := s3(t)
			return root, append(definitions, "fs.default.name="+root)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root, definitions := store(t)
			in := install(t, "old")
			in.configure(t, definitions...)
			runOldScript(t, in, root)
		})
	}
}

func runOldScript(t *testing.T, in installation, root string) {
	t.Helper()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	in.Write("lists.jar", jarOf(t, "ng_word.txt", "the\nsat\n"))
	a := in.folder(t, "")
	in.Env = append(in.Env, "USER="+me.Username)
	log := in.MustRun("sh", "-e", "run.sh", in.shim, root, a).Stderr

	wantText(t, "the first job", in.Read("all.txt"), "cat\t2\ndog\t1\nran\t1\nsat\t2\nthe\t3\n")
	wantText(t, "with -cacheFile", in.Read("file.txt"), "cat\t2\ndog\t1\nran\t1\nsat\t2\n")
	wantText(t, "with -cacheArchive", in.Read("archive.txt"), "cat\t2\ndog\t1\nran\t1\n")
	wantText(t, "the job that reads the first", in.Read("second.txt"), "1\t2\n2\t2\n3\t1\n")
	wantText(t, "the input folder", namesIn(in.Read("input.ls")), "ng_word.txt text.txt")
	wantText(t, "the output folder", namesIn(in.Read("output.ls")), "_SUCCESS _logs part-00000")
	kozotest.Says(t, log, " map 0% reduce 0%\n", " map 100% reduce 100%\n", "mapred.reduce.tasks")

	job := regexp.MustCompile(`Running job: (job_\d+_\d+)\n`).FindStringSubmatch(log)
	if job == nil {
		t.Fatalf("no job id in:\n%s", log)
	}
	kozotest.Says(t, log, "hadoop job -kill "+job[1]+"\n")
	kozotest.Says(t, in.MustRun("hadoop", "job", "-history", a+"/all").Stdout, "Two words", job[1])
}

// namesIn returns the last name of each path in the output of -ls.
func namesIn(listing string) string {
	var names []string
	for line := range strings.Lines(listing) {
		if !strings.HasPrefix(line, "Found ") {
			names = append(names, path.Base(strings.TrimSpace(line)))
		}
	}
	return strings.Join(names, " ")
}

func jarOf(t *testing.T, name, content string) string {
	t.Helper()
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	if err := errors.Join(w.AddFS(fstest.MapFS{name: {Data: []byte(content), Mode: 0o644}}), w.Close()); err != nil {
		t.Fatal(err)
	}
	return jar.String()
}
