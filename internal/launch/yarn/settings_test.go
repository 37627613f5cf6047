package yarn

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/job"
	"kozo/internal/launch"
)

// newRequest sets up site files with some name=value properties, and returns a request with the user's on top.
func newRequest(t *testing.T, cluster job.Cluster, site, user string) *launch.Request {
	t.Helper()
	dir, text := t.TempDir(), "<configuration>"
	for property := range strings.SplitSeq(site, ";") {
		name, value, _ := strings.Cut(property, "=")
		text += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	write(t, filepath.Join(dir, "yarn-site.xml"), text+"</configuration>")
	t.Setenv("HADOOP_CONF_DIR", dir)
	c, err := conf.LoadSite(os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	c.Define(strings.Fields(user))
	return &launch.Request{Cluster: cluster, Conf: c}
}

// carrier returns the properties that the client is given beside its site files.
func carrier(t *testing.T, request *launch.Request) map[string]string {
	t.Helper()
	s, err := newSettings(request)
	if err != nil {
		t.Fatal(err)
	}
	file, err := s.clusterFile()
	if err != nil {
		t.Fatal(err)
	}
	dir, c := t.TempDir(), conf.New()
	write(t, filepath.Join(dir, clusterFile), string(file))
	if _, warnings, err := conf.ParseGeneric(c, s.arguments(dir, "job_1_1"), "/"); err != nil || warnings != nil {
		t.Fatal(warnings, err)
	}
	return maps.Collect(c.All())
}

const onYARN = "mapreduce.framework.name=yarn"

func TestCarrierTakesTheClusterAndLeavesTheJob(t *testing.T) {
	request := newRequest(t,
		job.Cluster{Workers: 2, Queue: "q<&", Options: []string{"-D", "mapreduce.map.maxattempts=9"}},
		onYARN+";fs.defaultFS=hdfs://site;mapreduce.map.java.opts=-Xmx8g -XX:+UseG1GC -Dhdp.version=3",
		"fs.defaultFS=file:/// yarn.resourcemanager.address=rm:1 mapred.job.queue.name=other mapreduce.job.priority=HIGH "+
			"mapreduce.job.reduces=7 mapreduce.task.timeout=5 dfs.blocksize=512 fs.s3a.secret.key=s mapreduce.map.java.opts=-Dmine")
	got := carrier(t, request)
	for name, want := range map[string]string{
		"yarn.resourcemanager.address": "rm:1", propQueue: "q<&", "mapreduce.job.priority": "HIGH", "mapreduce.map.maxattempts": "9",
		"mapreduce.task.timeout": "0", "mapreduce.map.java.opts": "-Dhdp.version=3 " + quickStart + " -Xmx96m",
		propFS: "", "mapreduce.job.reduces": "", "dfs.blocksize": "", "fs.s3a.secret.key": "",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
	if got := carrier(t, newRequest(t, job.Cluster{}, onYARN, "fs.defaultFS=hdfs://other"))[propFS]; got != "hdfs://other" {
		t.Errorf("the files would be staged on %q", got)
	}
}

func TestContainerSize(t *testing.T) {
	for _, c := range []struct {
		cluster    job.Cluster
		user, want string
	}{
		{job.Cluster{}, "mapreduce.map.memory.mb=-1", "1024 1"},
		{job.Cluster{}, "yarn.nodemanager.vmem-check-enabled=true", "1950 1"},
		{job.Cluster{}, "yarn.nodemanager.vmem-check-enabled=true yarn.nodemanager.vmem-pmem-ratio=5", "1024 1"},
		{job.Cluster{Memory: 1 << 30}, "yarn.nodemanager.vmem-check-enabled=true", "1024 1"},
		{job.Cluster{CPUs: 4}, "", "4096 4"},
		{job.Cluster{}, "mapreduce.map.memory.mb=2000 mapreduce.reduce.memory.mb=3000 mapreduce.map.cpu.vcores=2", "3000 2"},
		{job.Cluster{CPUs: 4}, "mapreduce.map.memory.mb=2000 mapreduce.map.cpu.vcores=2", "4000 4"},
		{job.Cluster{Memory: 1<<30 + 1}, "mapreduce.map.memory.mb=2000", "1025 1"},
		{job.Cluster{Memory: 64 << 20}, "", "512 1"},
	} {
		properties := carrier(t, newRequest(t, c.cluster, onYARN+";yarn.nodemanager.vmem-check-enabled=false", c.user))
		if got := properties["mapreduce.map.memory.mb"] + " " + properties["mapreduce.map.cpu.vcores"]; got != c.want {
			t.Errorf("%+v with %q: got %s, want %s", c.cluster, c.user, got, c.want)
		}
	}
}

func TestRefusedSettings(t *testing.T) {
	refusal := func(site, user string, options ...string) error {
		_, err := newSettings(newRequest(t, job.Cluster{Options: options}, site, user))
		return err
	}
	wantProblem(t, refusal("a=b", ""), "name no YARN cluster", "HADOOP_CONF_DIR")
	wantProblem(t, refusal(onYARN, "", "--time=30"), "--time=30 is not one of Hadoop's generic options", "-Dname=value")
	wantProblem(t, refusal(onYARN, "mapreduce.map.memory.mb=2g"), "is not a whole number", "")
}
