package fsshell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"kozo/internal/store"
)

func TestRandomTreeSurvivesARoundTrip(t *testing.T) {
	for name, folder := range map[string]func(*session) string{
		"embedded": func(*session) string { return "/data" }, "HDFS": (*session).onHDFS, "S3": (*session).onS3,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			dir := folder(s)
			source := rand.NewChaCha8([32]byte{1})
			random := rand.New(source)
			files, flat := map[string]string{}, ""
			for i := range 40 {
				data := make([]byte, random.IntN(3)*random.IntN(3000))
				if i == 7 {
					data = make([]byte, copyStep+1)
				}
				_, _ = source.Read(data)
				name := fmt.Sprintf("%sf%02d", []string{"", "", "x/", "x/y z/"}[random.IntN(4)], i)
				s.write("in/"+name, string(data))
				if files[name] = string(data); !strings.Contains(name, "/") {
					flat += string(data)
				}
			}
			s.prints("-moveFromLocal in "+dir+"/1", "")
			s.prints("-cp "+dir+"/1 "+dir+"/2", "")
			s.prints("-mv "+dir+"/2 "+dir+"/3", "")
			s.prints("-get "+dir+"/3 out", "")
			s.prints("-getmerge "+dir+"/3 out/merged", "")
			s.prints("-ls -C file://$PWD", "file://"+s.dir+"/out")
			if r := s.run("-cat " + dir + "/3/f*"); r.stdout != flat {
				t.Errorf("-cat printed %d other bytes: %s", len(r.stdout), r.stderr)
			}
			files["merged"] = flat
			for name, want := range files {
				if got, err := os.ReadFile("out/" + name); err != nil || string(got) != want {
					t.Errorf("%s came back different: %v", name, err)
				}
			}
		})
	}
}

func TestBrokenPutLeavesNothing(t *testing.T) {
	s := newSession(t)
	s.write("old", "old")
	s.prints("-put old /d/f", "")
	s.stdin = io.MultiReader(strings.NewReader("new"), iotest.ErrReader(syscall.EIO))
	s.fails("-put -f - /d/f", "Input/output error")

	s.write("tree/a", "a")
	s.check(syscall.Mkfifo("tree/pipe", 0o600))
	s.fails("-put tree /d", "`/d/tree': was not made")

	ctx, interrupt := context.WithCancel(s.ctx)
	stdin, feed := io.Pipe()
	defer feed.Close()
	go func() {
		_, _ = io.WriteString(feed, "half")
		interrupt()
	}()
	s.ctx, s.stdin = ctx, stdin
	if r := s.run("-put -f - /d/f"); r.status != statusInterrupted {
		t.Errorf("interrupted: %+v", r)
	}
	s.ctx = t.Context()
	s.prints("-ls -C /d", "/d/f")
	s.prints("-cat /d/f", "old")
}

func TestMoveKeepsWhatItDidNotCopy(t *testing.T) {
	s := newSession(t)
	s.write("dir/taken", "new")
	s.write("dir/free", "free")
	s.write("elsewhere/kept", "kept")
	s.check(os.Symlink("../elsewhere", "dir/link"))
	s.check(os.Symlink("elsewhere", "alias"))
	s.prints("-touchz /d/dir/taken", "")
	s.fails("-moveFromLocal dir /d", "`/d/dir/taken': File exists")
	s.fails("-moveFromLocal -f elsewhere/kept file://$PWD/alias/kept", "are identical")
	s.fails("-appendToFile elsewhere/kept file://$PWD/alias/kept", "are identical")
	s.prints("-cat /d/dir/free /d/dir/link/kept file://$PWD/dir/taken file://$PWD/elsewhere/kept", "freekeptnewkept")
	s.fails("-ls file://$PWD/dir/free", "No such file")
}

func TestMoveWithLinksAmongItsSources(t *testing.T) {
	s := newSession(t)
	s.write("dir/a/f", "f")
	s.check(os.Symlink("a", "dir/b"))
	s.check(os.Symlink("a/f", "dir/c"))
	s.prints("-moveFromLocal -t 1 dir /d", "")
	s.prints("-cat /d/a/f /d/b/f /d/c", "fff")
	s.fails("-ls file://$PWD/dir", "No such file")
}

func TestMoveReplacesNoneOfItsSources(t *testing.T) {
	s := newSession(t)
	s.write("a/a/f", "outer")
	s.write("a/a/a/f", "inner")
	s.fails("-moveFromLocal -f -t 1 a/a file://$PWD", "would replace another file that is being moved")
	s.prints("-cat file://$PWD/a/f file://$PWD/a/a/a/f", "outerinner")
}

func TestMoveReplacesNoSourceUnderAnotherName(t *testing.T) {
	s := newSession(t)
	s.write("a/a/f", "outer")
	s.write("a/a/a/f", "inner")
	s.check(os.Symlink(".", "alias"))
	s.fails("-moveFromLocal -f -t 1 a/a file://$PWD/alias", "would replace another file that is being moved")
	s.prints("-cat file://$PWD/a/f file://$PWD/a/a/a/f", "outerinner")

	s.write("f", "only")
	s.check(os.Link("f", "hard"))
	s.check(os.Symlink("f", "soft"))
	s.prints("-put f /f", "")
	for _, line := range []string{"f file://$PWD/hard", "f file://$PWD/soft", "soft file://$PWD/f", s.home + "/store/f /f"} {
		s.fails("-moveFromLocal -f "+line, "are identical")
	}
	s.prints("-cat /f file://$PWD/soft", "onlyonly")
}

func TestMoveOntoItselfAtAnotherAddress(t *testing.T) {
	s := newSession(t)
	dir := s.onHDFS()
	s.write("f", "only")
	s.prints("-put f "+dir+"/f", "")
	s.prints("-touch -t 20200101:000000 "+dir+"/f", "")
	server := os.Getenv("KOZO_TEST_HDFS")
	_, _, folder := store.SplitURI(dir)
	s.fails("-moveFromLocal -f -p "+server+folder+"/f "+strings.Replace(server, "127.0.0.1", "localhost", 1)+folder, "are identical")
	s.prints("-cat "+dir+"/f", "only")
}

func TestPreservedCopyIsPrivateWhileItIsWritten(t *testing.T) {
	s := newSession(t)
	s.check(syscall.Mkfifo("secret", 0o640))
	s.write("closed/open", "text")
	s.check(os.Chmod("closed", 0o750))
	s.check(os.Mkdir("to", 0o777))
	pipe, err := os.OpenFile("secret", os.O_RDWR, 0)
	s.check(err)
	var copying sync.WaitGroup
	copying.Go(func() { s.prints("-put -p secret closed file://$PWD/to", "") })
	_, err = pipe.Write(make([]byte, 3<<20)) // more than the pipe holds, so the copy is under way
	entries, _ := os.ReadDir("to")
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("meanwhile there is %v: %v", info, err)
		}
	}
	s.check(errors.Join(err, pipe.Close()))
	copying.Wait()
	if len(entries) != 2 {
		t.Errorf("meanwhile there were %v", entries)
	}
	s.prints("-stat %a file://$PWD/to/closed", "750")
}

// On a server these verbs work on several files at once.
func TestManyFilesKeepTheirOrder(t *testing.T) {
	for name, folder := range map[string]func(*session) string{"HDFS": (*session).onHDFS, "S3": (*session).onS3} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			dir := folder(s)
			each := func(format string) string {
				var words []string
				for i := range parallelFiles + 4 {
					words = append(words, strings.NewReplacer("D", dir, "N", fmt.Sprint(10+i)).Replace(format))
				}
				return strings.Join(words, " ")
			}
			s.prints("-mkdir "+dir+"/to "+each("D/in/N"), "")
			s.prints("-touchz "+each("D/in/N/fN"), "")
			s.prints("-ls -C -R "+dir+"/in", each("D/in/N D/in/N/fN"))
			s.prints("-setrep 1 "+dir+"/in", each("Replication 1 set: D/in/N/fN"))
			s.prints("-mv "+dir+"/in/*/* "+dir+"/to", "")
			s.prints("-rm "+dir+"/to/*", strings.ReplaceAll(each("deleted D/to/fN"), "deleted", "Deleted"))
			s.prints("-ls -C -R "+dir, dir+"/in "+each("D/in/N")+" "+dir+"/to")

			s.prints("-touchz "+dir+"/in/10/same "+dir+"/in/11/same", "")
			s.fails("-mv "+dir+"/in/*/same "+dir+"/to", "File exists")
			s.prints("-ls -C "+dir+"/in/*/same", dir+"/in/11/same")
		})
	}
}

func TestCurrentFolderIsNoPattern(t *testing.T) {
	s := newSession(t)
	s.write("run[2]/sub/a", "mine")
	s.write("run2/sub/a", "theirs")
	s.write("run2/b", "kept")
	s.native, s.dir = true, s.dir+"/run[2]/sub"
	s.prints("-cp -f a ../b", "")
	s.prints("-cat * ../b ../../run2/b", "mineminekept")
	s.prints("-ls -C . ..", "a ../b ../sub")
}

func TestLoopOfLinksEnds(t *testing.T) {
	s := newSession(t)
	s.write("a/f", "f")
	s.write("b/g", "g")
	s.check(os.Symlink("../b", "a/toB"))
	s.check(os.Symlink("../a", "b/toA"))
	for _, line := range []string{"-put a /a", "-ls -R file://$PWD/a", "-count file://$PWD/a"} {
		s.fails(line, "a/toB/toA': is a link to a folder that holds it")
	}
}

func TestGetmergeWritesIntoAPipe(t *testing.T) {
	s := newSession(t)
	s.write("f", "text")
	s.check(syscall.Mkfifo("pipe", 0o600))
	pipe, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	s.check(err)
	defer pipe.Close()
	s.prints("-getmerge file://$PWD/f pipe", "")
	if got, err := io.ReadAll(pipe); string(got) != "text" {
		t.Errorf("the pipe gave %q, %v", got, err)
	}
}

func TestProgressLine(t *testing.T) {
	m := &meter{totalFiles: 4, totalBytes: 8 << 20}
	m.addFile()
	m.addBytes(2 << 20)
	if got, want := m.line(2*time.Second), "25%: 1/4 files, 2.0 MiB of 8.0 MiB, 1.0 MiB/s, 6s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
