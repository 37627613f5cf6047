package fsshell

import (
	"os"
	"strings"
	"testing"
)

func TestNativeShellRemovesOnlyFileURIs(t *testing.T) {
	s := newSession(t)
	s.native = true
	s.write("dir/f", "f")
	s.check(os.Mkdir("empty", 0o777))
	for _, line := range []string{
		"-rm dir/f", "-rm -r -f $PWD/dir", "-rm -skipTrash dir/*", "-rmr dir", "-rmdir empty", "-mv dir other",
		"-moveFromLocal dir hdfs:///dir", "-moveToLocal dir other", "-expunge -immediate",
	} {
		s.fails(line, "file://")
	}
	s.prints("-ls -R -C", "dir dir/f empty")
	s.prints("-mv file://$PWD/dir other", "")
	s.prints("-put other hdfs:///copy", "")
	s.prints("-rm -r hdfs:///copy file://$PWD/oth*", "Deleted hdfs:///copy Deleted file://"+s.dir+"/other")
	s.prints("-ls -C", "empty")
}

func TestFolderNamedLikeASchemeIsGuarded(t *testing.T) {
	s := newSession(t)
	s.native = true
	s.write("file:/f", "f")
	s.fails("-rm */f", "only when it is written as file://")
	s.fails("-rm ./file:/f", "only when it is written as file://")
	s.prints("-cat ./file:/f", "f")
}

func TestSuggestedURIMeansOneFile(t *testing.T) {
	s := newSession(t)
	s.native = true
	s.write("a*", "unwanted")
	s.write("ab", "kept")
	s.fails(`-rm a\*`, `/a\*' for the local path`)
	s.prints(`-rm file://$PWD/a\*`, "Deleted file://"+s.dir+"/a*")
	s.prints("-ls -C", "ab")
}

// A script's file://$DIR or hdfs://$DIR comes to this when DIR is not set.
func TestSchemeAloneRemovesNothing(t *testing.T) {
	s := newSession(t)
	s.write("f", "f")
	s.prints("-put f f", "")
	s.fails("-rm -r file://", "names no path")
	s.fails("-rm -r hdfs://", "root folder")
	s.prints("-cat f file://$PWD/f", "ff")
}

func TestHadoopFaceRemovesFromTheStoreAlone(t *testing.T) {
	s := newSession(t)
	s.write("data/f", "f")
	s.prints("-put data $PWD/data", "")
	s.prints("-rm -r $PWD/data", "Deleted "+s.dir+"/data")
	s.fails("-rm -r hdfs:///", "root folder")
	s.prints("-cat file://$PWD/data/f", "f")
}

func TestSafelyAsks(t *testing.T) {
	s := newSession(t)
	s.generic = []string{"-D", "hadoop.shell.safely.delete.limit.num.files=1"}
	s.prints("-touchz /d/a /d/b", "")
	for _, answer := range []string{"", "n\n", "y\n"} {
		s.prints("-test -e /d", "")
		s.stdin = strings.NewReader(answer)
		s.run("-rm -r -safely /d")
	}
	s.fails("-ls /d", "No such file")
}

func TestTrash(t *testing.T) {
	s := newSession(t)
	s.generic = []string{"-D", "fs.trash.interval=60"}
	// The second file meets the first in the trash, and the third meets it where it needs a folder.
	for _, name := range []string{"/d/f", "/d/f", "/d/f/g"} {
		s.stdin = strings.NewReader("x")
		s.prints("-put - "+name, "")
		if r := s.run("-rm " + name); r.status != 0 || r.stdout != "" || !strings.Contains(r.log, "/.Trash/Current/d/f") {
			t.Errorf("remove %s: %+v", name, r)
		}
	}
	s.prints("-count .Trash/Current/d", "2 3 3 .Trash/Current/d")
	s.prints("-stat %a .Trash", "700")
	s.fails("-rm -r /user", "contains the trash. Consider using -skipTrash")
	s.prints("-rm -r -skipTrash /d", "Deleted /d")
	s.prints("-rm .Trash/Current/d/f", "Deleted .Trash/Current/d/f")

	s.prints("-mkdir .Trash/200101000000 .Trash/notes", "")
	s.prints("-expunge", "")
	s.fails("-ls .Trash/{Current,200101000000}", "No such file")
	s.prints("-cat .Trash/*/d/*/g", "x")
	s.prints("-expunge -immediate", "")
	s.prints("-ls -C .Trash", ".Trash/notes")
}
