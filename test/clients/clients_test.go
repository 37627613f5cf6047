// Package clients runs programs that were written for Hadoop, with nothing changed but the folder that it is in.
package clients

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kozo/internal/testenv"
	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

// installation is a sandbox that has a shim, and the files of one folder in testdata.
type installation struct {
	*kozotest.Sandbox
	shim, conf string
}

func install(t *testing.T, files string) installation {
	t.Helper()
	shim := filepath.Join(t.TempDir(), "hadoop-0.20")
	kozotest.New(t).MustRun("kozo", "shim", shim)
	in := installation{Sandbox: kozotest.NewWith(t, filepath.Join(shim, "bin")), shim: shim, conf: t.TempDir()}
	in.Env = append(in.Env, "HADOOP_CONF_DIR="+in.conf)
	in.Copy(".", os.DirFS(filepath.Join("testdata", files)))
	return in
}

// configure writes the site file.
func (in installation) configure(t *testing.T, definitions ...string) {
	t.Helper()
	var site strings.Builder
	for _, definition := range definitions {
		name, value, _ := strings.Cut(definition, "=")
		fmt.Fprintf(&site, "<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	err := os.WriteFile(filepath.Join(in.conf, "core-site.xml"), []byte("<configuration>\n"+site.String()+"</configuration>\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
}

// folder returns a new name that starts with prefix, and removes it when the test ends.
func (in installation) folder(t *testing.T, prefix string) string {
	t.Helper()
	name := prefix + "clients-" + rand.Text()
	remove := in.Command("hadoop", "fs", "-rm", "-r", "-f", "-skipTrash", name)
	t.Cleanup(func() {
		// The sandbox's own commands end with the test.
		late := exec.Command(remove.Path, remove.Args[1:]...)
		late.Env = remove.Env
		if out, err := late.CombinedOutput(); err != nil {
			t.Errorf("remove %s: %v\n%s", name, err, out)
		}
	})
	return name
}

func hdfs(t *testing.T) string {
	t.Helper()
	return testenv.Need(t, "KOZO_TEST_HDFS", "a real HDFS")
}

func s3(t *testing.T) (root string, definitions []string) {
	t.Helper()
	need := func(name string) string { return testenv.Need(t, "KOZO_TEST_S3_"+name, "an S3 server") }
	return "s3a://" + need("BUCKET"), []string{
		"fs.s3a.endpoint=" + need("ENDPOINT"), "fs.s3a.path.style.access=true",
		"fs.s3a.access.key=" + need("ACCESS_KEY"), "fs.s3a.secret.key=" + need("SECRET_KEY"),
	}
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if difference := kozotest.Difference(got, want); difference != "" {
		t.Errorf("%s: %s\n%s", what, difference, got)
	}
}
