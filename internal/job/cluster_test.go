package job

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kozo/internal/conf"
)

func TestClusterOptions(t *testing.T) {
	for line, want := range map[string]Cluster{
		"--on yarn --queue q":                             {Engine: "yarn", Queue: "q"},
		"--on=k8s --namespace n --image i:1 --workers=20": {Engine: "k8s", Workers: 20, Namespace: "n", Image: "i:1"},
		"--on slurm --partition p --account a --worker-memory 2G --worker-cpus 4 --engine-option --verbose --engine-option -Dx --engine-option=--time=30": {
			Engine: "slurm", Partition: "p", Account: "a", Memory: 2 << 30, CPUs: 4, Options: []string{"--verbose", "-Dx", "--time=30"},
		},
	} {
		for _, face := range []Face{Native, Hadoop} {
			r, err := Parse(words(line+" -D a=b IO --slots 2"), face, "/d", conf.New())
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			equal(t, line, *r, Request{Cluster: want, Job: r.Job, Slots: 2})
			equal(t, line+", here", *r.Here(), Request{Job: r.Job})
		}
	}
}

func TestClusterProperties(t *testing.T) {
	settings := func(line string) []any {
		j := parse(t, "/d", words(line)...)
		return []any{j.SpeculateMaps, j.SpeculateReduces, j.WorkerFailures, j.WorkerTimeout, j.WorkerPorts, j.WorkerBinary, len(j.Warnings)}
	}
	equal(t, "defaults", settings("IO"), []any{true, true, 3, 30 * time.Second, [2]int{}, "", 0})
	equal(t, "given", settings("IO -D mapred.map.tasks.speculative.execution=false -D mapreduce.reduce.speculative=false "+
		"-D mapred.max.tracker.failures=5 -D kozo.worker.timeout=1500 -D kozo.worker.ports=40000-40100 -D kozo.worker.binary=bin/kozo"),
		[]any{false, false, 5, 1500 * time.Millisecond, [2]int{40000, 40100}, "/d/bin/kozo", 0})
}

func TestClusterRefusals(t *testing.T) {
	for line, cause := range map[string]string{
		"--on mesos":                                "--on mesos is not an engine",
		"--workers 3":                               "--workers is for a cluster",
		"--image i":                                 "--image is for a cluster",
		"--on slurm --queue q":                      "--queue is for --on yarn, not --on slurm",
		"--on slurm --account=":                     "is not a name",
		"--on k8s --workers 0":                      "from 1 to 10000",
		"--on k8s --workers 10001":                  "from 1 to 10000",
		"--on k8s --worker-memory 4096":             "not a size of at least 1M",
		"--on k8s --worker-memory 1G --memory 2G":   "is more than --worker-memory",
		"--on k8s --engine-option":                  "Missing argument for option: engine-option",
		"-D kozo.worker.timeout=30":                 "milliseconds",
		"-D kozo.worker.ports=2-1":                  "40000-40100",
		"--on yarn -D kozo.worker.ports=1000-70000": "40000-40100",
	} {
		if _, err := Parse(words("IO "+line), Native, "/d", conf.New()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", line, err, cause)
		}
	}
}

func TestTheFrameworkPicksYARN(t *testing.T) {
	site := conf.New()
	file := filepath.Join(t.TempDir(), "mapred-site.xml")
	property := "<configuration><property><name>mapreduce.framework.name</name><value>yarn</value></property></configuration>"
	if err := errors.Join(os.WriteFile(file, []byte(property), 0o600), site.LoadFile(file)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		face         Face
		site         *conf.Conf
		line, engine string
	}{
		{Hadoop, site, "IO", "yarn"},
		{Hadoop, site, "IO --workers 3 --queue q", "yarn"},
		{Hadoop, site, "IO --on slurm", "slurm"},
		{Hadoop, site, "-D mapreduce.framework.name=local IO", ""},
		{Hadoop, site, "-jt local IO", ""},
		{Hadoop, site, "IO -jobconf mapreduce.framework.name=local", ""},
		{Hadoop, conf.New(), "IO", ""},
		{Hadoop, conf.New(), "-conf " + file + " IO", "yarn"},
		{Native, site, "IO", ""},
		{Native, site, "IO -D mapreduce.framework.name=yarn", "yarn"},
	} {
		r, err := Parse(words(c.line), c.face, "/d", c.site)
		if err != nil {
			t.Fatalf("%s: %v", c.line, err)
		}
		equal(t, c.line, r.Cluster.Engine, c.engine)
	}
	if _, err := Parse(words("-D "+CarrierProperty+"=true IO"), Hadoop, "/d", site); err == nil || !strings.Contains(err.Error(), "leads back to kozo") {
		t.Errorf("the job that carries workers: got %v", err)
	}
}
