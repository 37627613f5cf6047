package fsshell

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"kozo/internal/store/resolve"
	"kozo/internal/testenv"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

// session runs the shell in an empty folder, with an embedded store of its own and no configuration.
type session struct {
	*testing.T
	ctx       context.Context
	dir, home string
	native    bool
	stdin     io.Reader
	// generic holds the options that come before each verb.
	generic []string
}

type result struct {
	stdout, stderr, log string
	status              int
}

func newSession(t *testing.T) *session {
	s := &session{T: t, ctx: t.Context(), dir: t.TempDir(), home: t.TempDir(), stdin: strings.NewReader("")}
	t.Setenv("KOZO_HOME", s.home)
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Chdir(s.dir)
	return s
}

func (s *session) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) write(name, content string) {
	s.Helper()
	s.check(os.MkdirAll(filepath.Dir(name), 0o777))
	s.check(os.WriteFile(name, []byte(content), 0o666))
}

// run splits line at spaces.
func (s *session) run(line string) result {
	var stdout, stderr, log strings.Builder
	args := strings.Split(line, " ")
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "$PWD", s.dir)
	}
	status := Run(s.ctx, Options{
		Native: s.native, Dir: s.dir, Stdin: s.stdin, Stdout: &stdout, Stderr: &stderr,
		Log: func(_, message string) { fmt.Fprintln(&log, message) },
	}, append(s.generic, args...))
	return result{stdout.String(), stderr.String(), log.String(), status}
}

// prints runs a line that must succeed, and compares the words of its output.
func (s *session) prints(line, want string) {
	s.Helper()
	if r := s.run(line); r.status != 0 || r.stderr != "" || strings.Join(strings.Fields(r.stdout), " ") != want {
		s.Errorf("%s: got %+v, want %q", line, r, want)
	}
}

func (s *session) fails(line, reason string) result {
	s.Helper()
	r := s.run(line)
	if r.status != statusFailure || !strings.Contains(r.stderr, reason) {
		s.Errorf("%s: got %+v, want a failure with %q", line, r, reason)
	}
	return r
}

func (s *session) onHDFS() string {
	s.generic = []string{"-fs", testenv.Need(s.T, "KOZO_TEST_HDFS", "a real HDFS")}
	return s.remoteFolder()
}

func (s *session) onS3() string {
	need := func(name string) string { return testenv.Need(s.T, "KOZO_TEST_S3_"+name, "an S3 server") }
	s.generic = []string{
		"-fs", "s3a://" + need("BUCKET"), "-Dfs.s3a.endpoint=" + need("ENDPOINT"), "-Dfs.s3a.path.style.access=true",
		"-Dfs.s3a.access.key=" + need("ACCESS_KEY"), "-Dfs.s3a.secret.key=" + need("SECRET_KEY"),
	}
	return s.remoteFolder()
}

func (s *session) remoteFolder() string {
	dir := "/tmp/shell-" + rand.Text()
	s.Cleanup(func() {
		s.ctx = context.WithoutCancel(s.ctx)
		s.run("-rm -r -f -skipTrash " + dir)
	})
	return dir
}

// TestAgainstHadoop replays what Hadoop 3.4.2 printed on HDFS: each command after "> ", its output, its errors after
// "! " and without the usage text, and its status unless that is 0.
func TestAgainstHadoop(t *testing.T) {
	recorded, err := os.ReadFile("testdata/hadoop.txt")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("embedded", func(t *testing.T) { newSession(t).replay(string(recorded), "/tmp/shell") })
	t.Run("HDFS", func(t *testing.T) {
		s := newSession(t)
		s.replay(string(recorded), s.onHDFS())
	})
}

func (s *session) replay(recorded, dir string) {
	s.check(os.MkdirAll("t/none", 0o777))
	for name, content := range map[string]string{
		"a": "aaa\n", "b": "b1\nb2", ".h": "h\n", "two words": "12345\n", "sub/e": "", "sub/c": strings.Repeat("0123456789", 400),
	} {
		s.write("t/"+name, content)
	}
	server, date := regexp.MustCompile(`hdfs://[^/ ]+`), regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)
	user := regexp.MustCompile(`\b` + regexp.QuoteMeta(resolve.UserName()) + `( supergroup|\|)`)
	for step := range strings.SplitSeq(strings.TrimSuffix("\n"+recorded, "\n"), "\n> ") {
		line, want, _ := strings.Cut(step, "\n")
		if line == "" {
			continue
		}
		got := s.run(strings.ReplaceAll(line, "$D", dir)).transcript()
		got = strings.NewReplacer(s.dir, "$PWD", dir, "$D").Replace(server.ReplaceAllString(got, ""))
		if got = user.ReplaceAllString(date.ReplaceAllString(got, "DATE"), "USER$1"); got != want {
			s.Errorf("%s: got\n%s\nwant\n%s", line, got, want)
		}
	}
}

func (r result) transcript() string {
	var lines []string
	for line := range strings.Lines(r.stdout) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	errs, _, _ := strings.Cut(r.stderr, "Usage:")
	for line := range strings.Lines(errs) {
		lines = append(lines, "! "+strings.TrimSuffix(line, "\n"))
	}
	if r.status != 0 {
		lines = append(lines, fmt.Sprint("exit ", r.status))
	}
	return strings.Join(lines, "\n")
}

func TestHumanSize(t *testing.T) {
	for n, want := range map[int64]string{
		1023: "1023", 1024: "1 K", 1025: "1.0 K", 1280: "1.3 K", 1<<20 - 1: "1.0 M", 3 << 30: "3 G", 1<<63 - 1: "8.0 E",
	} {
		if got := humanSize(n); got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}

func TestHintForALocalPath(t *testing.T) {
	s := newSession(t)
	s.write("in/a", "a")
	for _, line := range []string{"-ls in", "-cat in/*"} {
		r := s.fails(line, "No such file or directory")
		if strings.Count(r.stderr, "\n") != 1 || !strings.Contains(r.log, "hadoop fs -put in in") || !strings.Contains(r.log, "file://"+s.dir+"/in") {
			t.Errorf("%s: %+v", line, r)
		}
	}
	for _, line := range []string{"-ls other", "-ls hdfs://$PWD/in", "-rm -r in"} {
		if r := s.fails(line, "No such file or directory"); r.log != "" {
			t.Errorf("%s: %+v", line, r)
		}
	}
}

func TestAFreshStoreTakesOldAndNewScripts(t *testing.T) {
	s := newSession(t)
	s.write("f", "f")
	s.prints("-mkdir /user", "")
	s.prints("-put f", "")
	s.prints("-put f /tmp", "")
	s.prints("-mkdir a/input", "")
	s.prints("-put f b/c/g", "")
	s.prints("-ls -R -C . /tmp", "a a/input b b/c b/c/g f /tmp/f")
	s.prints("-cat ../../../../tmp/f", "f")
}
