package workdir

import (
	"bytes"
	"path/filepath"
	"runtime"
	"testing"
)

func TestBundleGivesTheFolderOfALocalRun(t *testing.T) {
	shiftJIS := "\x93\xfa\x96\x7b.txt"
	if runtime.GOOS == "darwin" { // whose disks take only UTF-8
		shiftJIS = "日本.txt"
	}
	dir := tree(t, "map.sh", "cat", "data/sub/"+shiftJIS, "text", "notes", "mine")
	shell(t, dir, "mkdir data/empty; tar -cf env.tar map.sh")
	files := []File{
		{Source: dir + "/map.sh", Name: "m"}, {Source: dir + "/data", Name: "data"},
		{Source: dir + "/env.tar", Name: "env", Unpack: true}, {Source: dir + "/notes", Name: "a/notes", Writable: true},
	}
	want := snapshot(t, newFolder(t, ship(t, files...), 0).Dir)

	bundle, err := NewBundle(t.Context(), localResolver{}, newScratch(t), files)
	must(t, err)
	shell(t, dir, "rm -r ./*")
	var sent bytes.Buffer
	must(t, bundle.Send(&sent))
	files, err = Unbundle(t.Context(), &sent, filepath.Join(t.TempDir(), "received"), bundle.Files)
	must(t, err)
	if got := snapshot(t, newFolder(t, ship(t, files...), 0).Dir); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
