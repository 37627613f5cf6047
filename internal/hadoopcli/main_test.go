package hadoopcli

import (
	"os"
	"strings"
	"testing"
)

// callAs runs a command line in this process, and returns all that it printed.
func callAs(t *testing.T, line string) (output string, status int) {
	t.Helper()
	capture, err := os.Create(t.TempDir() + "/output")
	if err != nil {
		t.Fatal(err)
	}
	defer capture.Close()
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = capture, capture
	defer func() { os.Stdout, os.Stderr = stdout, stderr }()
	words := strings.Fields(line)
	status = Main(words[0], words[1:])
	printed, err := os.ReadFile(capture.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(printed), status
}

func TestCommandsInOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KOZO_HOME", t.TempDir())
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	site := "<configuration>"
	for name, value := range map[string]string{
		"fs.defaultFS": "hdfs://pair", "dfs.nameservices": "pair", "dfs.ha.namenodes.pair": "x,y",
		"dfs.namenode.rpc-address.pair.x": "x.invalid:1", "dfs.namenode.rpc-address.pair.y": "y.invalid",
	} {
		site += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	if err := os.WriteFile("core-site.xml", []byte(site+"</configuration>"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		line   string
		status int
		want   string
	}{
		{"hadoop version", 0, "Hadoop 3.4.2\n"},
		{"hadoop", 1, "Usage: hadoop"},
		{"hadoop my.Class", 1, "does not run Java classes"},
		{"yarn jar wordcount.jar in out", 255, "Not a valid JAR: wordcount.jar: kozo does not run Java classes"},
		{"hdfs dfs -touchz /kept", 0, ""},
		{"hdfs namenode -format -force", 0, "needs no set-up"},
		{"start-dfs.sh", 0, "needs no set-up"},
		{"hdfs --daemon start datanode", 0, "needs no set-up"},
		{"hadoop dfsadmin -safemode leave", 0, "Safe mode is OFF\n"},
		{"hadoop --loglevel ERROR dfs -ls -C /", 0, "/kept\n"},
		{"hdfs getconf -confKey fs.default.name", 0, "hdfs://\n"},
		{"hdfs getconf -confKey none", 255, "Configuration none is missing.\n"},
		{"hdfs --config none version", 1, "cannot find"},
		// From here on, a cluster is configured.
		{"hdfs --config . getconf -confKey fs.defaultFS", 0, "hdfs://pair\n"},
		{"hdfs getconf -namenodes", 0, "x.invalid y.invalid\n"},
		{"hdfs getconf -nnRpcAddresses", 0, "x.invalid:1\ny.invalid:8020\n"},
		{"hdfs namenode -format", 1, "does not administer a cluster"},
		{"stop-all.sh", 1, "does not administer a cluster"},
		{"hdfs dfsadmin -safemode get", 1, "does not administer a cluster"},
	} {
		if got, status := callAs(t, step.line); status != step.status || !strings.Contains(got, step.want) {
			t.Errorf("%s: status %d and %q, want %d and %q", step.line, status, got, step.status, step.want)
		}
	}
}

func TestStreamingJarIsKnownByName(t *testing.T) {
	for name, want := range map[string]bool{
		"/usr/lib/hadoop-0.20/contrib/streaming/hadoop-streaming-0.20.2-cdh3u5.jar": true,
		"hadoop-0.20.2-streaming.jar": true, "lib/hadoop-*stream*.jar": true, "lib/*streaming*.jar": true, "streaming.jar": true,
		"spark-streaming_2.12.jar": false, "hadoop/streaming/wordcount.jar": false, "hadoop-mapreduce-examples.jar": false,
	} {
		if isStreamingJar(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
