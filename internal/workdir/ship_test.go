package workdir

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestShipFilesFoldersAndArchives(t *testing.T) {
	dir := tree(t, "m", "echo ran", "src/sub/side", "side\n", "env/bin/tool", "echo tool", "env/lib/x", "x\n", "plain.gz", "as is\n")
	shell(t, dir, `ln -s lib env/lib64; ln -s /bin/sh env/bin/python; ln env/lib/x env/lib/y; ln -s ../m src/link; ln -s gone src/broken
		tar -C env -czf a.TGZ .; tar -C env -cf b.tar .; cp a.TGZ c.tar.gz`)
	folder := newFolder(t, ship(t,
		File{Source: dir + "/m", Name: "m"}, File{Source: dir + "/plain.gz", Name: "m"}, File{Source: dir + "/src", Name: "src"},
		File{Source: dir + "/a.TGZ", Name: "a", Unpack: true}, File{Source: dir + "/b.tar", Name: "b.tar", Unpack: true},
		File{Source: dir + "/c.tar.gz", Name: "deep/c", Unpack: true}, File{Source: dir + "/plain.gz", Name: "p", Unpack: true},
		File{Source: dir + "/b.tar", Name: "packed.tar"},
	), 0)
	got := shell(t, folder.Dir, `./m; src/link; cat src/sub/side p; test -f packed.tar; test ! -L src/link
		for d in a b.tar deep/c; do test -L $d/lib64; $d/bin/python $d/bin/tool; cat $d/lib64/y; done`)
	if want := "ran\nran\nside\nas is\n" + strings.Repeat("tool\nx\n", 3); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	original, err := os.Stat(dir + "/m")
	must(t, err)
	shipped, err := os.Stat(folder.Dir + "/m")
	must(t, err)
	if original.Mode()&0o111 != 0 || shipped.Mode()&0o722 != 0o500 {
		t.Errorf("the original has mode %v and the copy %v", original.Mode(), shipped.Mode())
	}
}

// A member with a link is a symbolic link, or a hard one if its link starts with "=".
type member struct{ name, link string }

func tarOf(t *testing.T, members []member) string {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, m := range members {
		header := tar.Header{Name: m.name, Mode: 0o4777, Typeflag: tar.TypeReg}
		if link, hard := strings.CutPrefix(m.link, "="); hard {
			header.Typeflag, header.Linkname = tar.TypeLink, link
		} else if link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, link
		}
		must(t, w.WriteHeader(&header))
	}
	must(t, w.Close())
	return buffer.String()
}

func zipOf(t *testing.T, members []member) string {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for _, m := range members {
		header := zip.FileHeader{Name: m.name}
		if m.link != "" {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		content, err := w.CreateHeader(&header)
		must(t, err)
		_, err = content.Write([]byte(strings.TrimPrefix(m.link, "=")))
		must(t, err)
	}
	must(t, w.Close())
	return buffer.String()
}

func TestArchivesWriteNothingOutside(t *testing.T) {
	outside := tree(t, "victim", "safe")
	before := snapshot(t, outside)
	for name, c := range map[string]struct {
		members []member
		refused bool
	}{
		"dots":             {[]member{{name: "../x"}}, true},
		"many dots":        {[]member{{name: strings.Repeat("../", 20) + outside + "/victim"}}, true},
		"absolute":         {[]member{{name: outside + "/victim"}}, false},
		"through a link":   {[]member{{"l", outside}, {name: "l/victim"}}, true},
		"through dots":     {[]member{{"l", ".."}, {name: "l/x"}}, true},
		"over a link":      {[]member{{"l", outside + "/victim"}, {name: "l"}}, false},
		"hard through one": {[]member{{"l", outside}, {"l/h", "=l/victim"}}, true},
		"inside link":      {[]member{{name: "d/x"}, {"l", "d"}, {name: "l/y"}}, false},
	} {
		for archive, content := range map[string]string{"a.tar": tarOf(t, c.members), "a.zip": zipOf(t, c.members)} {
			t.Run(name+" "+archive, func(t *testing.T) {
				scratch := newScratch(t)
				file := File{Source: filepath.Join(tree(t, archive, content), archive), Name: "a", Unpack: true}
				cache, err := Ship(t.Context(), localResolver{}, scratch, []File{file})
				if (err != nil) != c.refused {
					t.Errorf("got error %v", err)
				}
				if err == nil {
					newFolder(t, cache, 0)
				}
				if got := shell(t, scratch.Dir, "ls shipped; find . -perm -4000"); got != "a\n" {
					t.Errorf("beside the archive: %q", got)
				}
				if after := snapshot(t, outside); after != before {
					t.Errorf("outside is now:\n%s", after)
				}
			})
		}
	}
}

func TestShipRefusals(t *testing.T) {
	dir := tree(t, "f", "x", "loop/f", "x", "bad.zip", "not a zip", "big", strings.Repeat("some text\n", 1000))
	shell(t, dir, "ln -s . loop/a; ln -s . loop/b; tar -cf - big | head -c 2000 > cut.tar; tar -czf - big | head -c 100 > cut.tgz")
	for want, file := range map[string]File{
		"not inside":      {Source: dir + "/f", Name: "../f"},
		`"/f" is not`:     {Source: dir + "/f", Name: "/f"},
		"no such file":    {Source: dir + "/gone", Name: "gone"},
		"leads back":      {Source: dir + "/loop", Name: "loop"},
		"not a valid zip": {Source: dir + "/bad.zip", Name: "z", Unpack: true},
		"cut.tar: unpack": {Source: dir + "/cut.tar", Name: "z", Unpack: true},
		"cut.tgz: unpack": {Source: dir + "/cut.tgz", Name: "z", Unpack: true},
	} {
		if _, err := Ship(t.Context(), localResolver{}, newScratch(t), []File{file}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
