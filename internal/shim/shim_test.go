package shim

import (
	"archive/zip"
	"errors"
	"os"
	"testing"
)

var layout = Layout{Commands: []string{"hadoop", "hdfs"}, Scripts: []string{"start-dfs.sh"}, Version: "3"}

func TestWriteReplacesAnEarlierShim(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(Write(dir, "/old/kozo-1", layout), Write(dir, "/new/kozo", layout)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"bin/hadoop", "bin/hdfs", "bin/start-dfs.sh", "sbin/start-dfs.sh"} {
		if target, err := os.Readlink(dir + "/" + name); target != "/new/kozo" {
			t.Errorf("%s leads to %q, %v", name, target, err)
		}
	}
	jar, err := zip.OpenReader(dir + "/share/hadoop/tools/lib/hadoop-streaming-3.jar")
	if err != nil {
		t.Fatal(err)
	}
	jar.Close()
}

func TestWriteLeavesARealInstallation(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(dir+"/bin", 0o777), os.WriteFile(dir+"/bin/hdfs", nil, 0o777)); err != nil {
		t.Fatal(err)
	}
	if Write(dir, "/kozo", layout) == nil {
		t.Error("no error")
	}
	if entries, _ := os.ReadDir(dir + "/bin"); len(entries) != 1 || !entries[0].Type().IsRegular() {
		t.Errorf("bin holds %v", entries)
	}
}

func TestWriteLeavesALinkToAnotherProgram(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(Write(dir, "/old/kozo", layout), os.Remove(dir+"/bin/hdfs"), os.Symlink("/bin/kozo-wrapper", dir+"/bin/hdfs")); err != nil {
		t.Fatal(err)
	}
	err := Write(dir, "/new/kozo", layout)
	if target, _ := os.Readlink(dir + "/bin/hdfs"); err == nil || target != "/bin/kozo-wrapper" {
		t.Errorf("hdfs leads to %q, and the error is %v", target, err)
	}
}
