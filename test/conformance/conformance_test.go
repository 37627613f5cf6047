// Package conformance checks kozo against real Hadoop's recorded answers to the shell scripts in testdata.
package conformance

import (
	"flag"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

var (
	record  = flag.Bool("record", false, "rewrite the answers of the cases that -run selects with real Hadoop's")
	cluster = flag.String("cluster", "", "with -record: the conf `folder` of a running cluster, for the fs and splits cases")
)

func TestMain(m *testing.M) {
	if tool, ok := standIns[filepath.Base(os.Args[0])]; ok {
		os.Exit(runStandIn(tool))
	}
	kozotest.Main(m)
}

// caseFiles yields each topic with the path of its file.
func caseFiles(t *testing.T) iter.Seq2[string, string] {
	paths, err := filepath.Glob("testdata/*.cases")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return func(yield func(string, string) bool) {
		for _, path := range paths {
			if !yield(strings.TrimSuffix(filepath.Base(path), ".cases"), path) {
				return
			}
		}
	}
}

func TestCases(t *testing.T) {
	for topic, path := range caseFiles(t) {
		t.Run(topic, func(t *testing.T) {
			if *record {
				recordFile(t, path, topic == "fs" || topic == "splits")
			} else {
				checkFile(t, path, "")
			}
		})
	}
}

func TestFileShellOnHDFS(t *testing.T) {
	checkFile(t, "testdata/fs.cases", testenv.Need(t, "KOZO_TEST_HDFS_CONF", "HDFS"))
}

func checkFile(t *testing.T, path, confDir string) {
	t.Parallel()
	for _, c := range readCases(t, path).cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			check(t, kozotest.New(t), "", c, confDir)
		})
	}
}

// check runs a case after the shell lines in prelude, and reports whether it printed Hadoop's answer.
func check(t *testing.T, box *kozotest.Sandbox, prelude string, c testCase, confDir string) bool {
	got, log := observe(t, box, prelude+c.script, confDir)
	difference := kozotest.Difference(got, c.want)
	if difference != "" {
		t.Errorf("%s\n%s--- want\n%s--- got\n%s--- the last job's log\n%s", difference, c.script, c.want, got, log)
	}
	return difference == ""
}

func recordFile(t *testing.T, path string, needsCluster bool) {
	hadoop, confDir := testenv.Hadoop(t), ""
	if needsCluster {
		if confDir = *cluster; confDir == "" {
			t.Skip("is recorded on a cluster: pass -cluster")
		}
	}
	file := readCases(t, path)
	for i := range file.cases {
		c := &file.cases[i]
		t.Run(c.name, func(t *testing.T) {
			box := kozotest.NewWith(t, filepath.Join(hadoop, "bin"))
			box.Env = append(box.Env, "STREAMING_JAR="+filepath.Join(hadoop, "hadoop-streaming.jar"))
			c.want, _ = observe(t, box, c.script, confDir)
		})
	}
	if err := os.WriteFile(path, []byte(file.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}

// observe runs a case, on the file system that confDir names if it is set. It returns what the case printed,
// and the log of its last job.
func observe(t *testing.T, box *kozotest.Sandbox, script, confDir string) (printed, log string) {
	t.Helper()
	cases, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	lib, err := os.ReadFile("testdata/lib.sh")
	if err != nil {
		t.Fatal(err)
	}
	// The cases name their folder on a shared file system after this one, so its name must be unique.
	scratch, err := os.MkdirTemp(t.TempDir(), "case") //nolint:usetesting // t.TempDir's own name repeats
	if err != nil {
		t.Fatal(err)
	}
	box.Env = append(box.Env, "SCRATCH="+scratch, "CASES="+cases, "STAND_INS="+linkStandIns(t))
	if confDir != "" {
		box.Env = append(box.Env, "HADOOP_CONF_DIR="+confDir)
		defer box.Run("hadoop", "fs", "-rm", "-r", "-f", "/tmp/"+filepath.Base(scratch))
	}
	result := box.Run("bash", "-c", "exec 2>&1; umask 022; PATH=$STAND_INS:$PATH\n"+string(lib)+script)
	lastLog, _ := os.ReadFile(filepath.Join(scratch, "log")) // absent if the case ran no job
	return oneFinalNewline(strings.ReplaceAll(result.Stdout, box.Dir, "$PWD")), string(lastLog)
}
