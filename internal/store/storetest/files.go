package storetest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"kozo/internal/store"
)

func testStat(f fixture) {
	f.put("dir/file")
	if info := f.stat("dir/file"); info.Name != "file" || info.Size != 8 || !info.Mode.IsRegular() || info.Replication < 1 ||
		time.Since(info.ModTime).Abs() > time.Hour {
		f.Errorf("the file is %+v", info)
	}
	if info := f.stat("dir"); info.Name != "dir" || !info.IsDir() || info.Replication != 0 {
		f.Errorf("the folder is %+v", info)
	}
	if root, err := f.store.Stat(f.ctx, "/"); err != nil || !root.IsDir() {
		f.Errorf("the root is %+v, %v", root, err)
	}
	f.wantMissing("di")
	f.wantMissing("dir/file/below")
}

func testList(f fixture) {
	f.wantList(".")
	// Sorting whole keys would put a/ after a.b.
	f.put("b", "a.b", "a/deep/x", "B", ".h", "_u")
	f.wantList(".", ".h", "B", "_u", "a/", "a.b", "b")
	entries, err := f.store.List(f.ctx, f.at("a/deep"))
	f.ok(err)
	if info := f.stat("a/deep/x"); len(entries) != 1 || entries[0].Size != info.Size || !entries[0].ModTime.Equal(info.ModTime) {
		f.Errorf("List gives %+v, but Stat %+v", entries, info)
	}
	_, err = f.store.List(f.ctx, f.at("none"))
	f.fails("list a missing folder", err, fs.ErrNotExist)
	_, err = f.store.List(f.ctx, f.at("b"))
	f.fails("list a file", err, store.ErrNotDir)
}

func testRead(f fixture, size int) {
	source := rand.NewChaCha8([32]byte{})
	data := make([]byte, size)
	_, _ = source.Read(data)
	f.ok(f.tryPut("large", string(data), store.CreateOptions{}))
	f.ok(f.tryPut("empty", "", store.CreateOptions{}))
	f.wantContent("large", string(data))
	f.wantContent("empty", "")

	file, err := f.store.Open(f.ctx, f.at("large"))
	f.ok(err)
	defer file.Close()
	random := rand.New(source)
	offsets := []int{size + 1, size, size - 1, 0}
	for range 20 {
		offsets = append(offsets, random.IntN(size))
	}
	for _, offset := range offsets {
		got := make([]byte, 2+random.IntN(size/8))
		want := data[min(offset, size):min(offset+len(got), size)]
		n, err := file.ReadAt(got, int64(offset))
		if !bytes.Equal(got[:n], want) || (n < len(got)) != errors.Is(err, io.EOF) {
			f.Errorf("read %d bytes at %d: got %d and %v, want the file's %d", len(got), offset, n, err, len(want))
		}
	}
	_, err = f.store.Open(f.ctx, f.at("none"))
	f.fails("open a missing file", err, fs.ErrNotExist)
	_, err = f.store.Open(f.ctx, f.dir)
	f.fails("open a folder", err, store.ErrIsDir)
}

func testCreate(f fixture) {
	f.put("old", "dir/x")
	for name, opts := range map[string]store.CreateOptions{"new": {}, "old": {Replace: true}} {
		upload, err := f.store.Create(f.ctx, f.at(name), opts)
		f.ok(err)
		_, err = io.WriteString(upload, "unfinished")
		f.ok(err)
		f.wantMissing("new")
		f.wantContent("old", "old")
		f.ok(upload.Abort(f.ctx))
	}
	f.fails("create over a file", f.tryPut("old", "x", store.CreateOptions{}), fs.ErrExist)
	f.wantContent("old", "old")
	f.ok(f.tryPut("old", "2", store.CreateOptions{Replace: true, Durable: true}))
	f.wantContent("old", "2")
	if f.tryPut("dir", "x", store.CreateOptions{Replace: true}) == nil {
		f.Error("a file replaced a folder")
	}
	f.wantList(".", "dir/", "old")
}

func testCreateUnseen(f fixture) {
	f.ok(f.tryPut("whole", "1", store.CreateOptions{Unseen: true}))
	broken, err := f.store.Create(f.ctx, f.at("broken"), store.CreateOptions{Unseen: true})
	f.ok(err)
	_, err = io.WriteString(broken, "half")
	f.ok(errors.Join(err, broken.Abort(f.ctx)))
	f.wantContent("whole", "1")
	f.wantList(".", "whole")
}

func testCreatePrivate(f fixture) {
	f.ok(f.tryPut("private", "1", store.CreateOptions{Private: true, Checked: true}))
	f.fails("create over a file", f.tryPut("private", "2", store.CreateOptions{Checked: true}), fs.ErrExist)
	f.wantContent("private", "1")
	if info := f.stat("private"); info.ID != (store.FileID{}) && info.Mode != 0o600 { // S3 has neither
		f.Errorf("the mode is %v", info.Mode)
	}
}

func testCreateRace(f fixture) {
	winner := f.race(4, func(i int) error { return f.tryPut("file", strconv.Itoa(i), store.CreateOptions{}) })
	f.wantContent("file", strconv.Itoa(winner))
	f.wantList(".", "file")
}

func testAppend(f fixture) {
	f.put("log")
	w, err := f.store.Append(f.ctx, f.at("log"))
	if errors.Is(err, errors.ErrUnsupported) {
		f.wantContent("log", "log")
		return
	}
	f.ok(err)
	_, err = io.WriteString(w, " more")
	f.ok(errors.Join(err, w.Close()))
	f.wantContent("log", "log more")
	_, err = f.store.Append(f.ctx, f.at("none"))
	f.fails("append to a missing file", err, fs.ErrNotExist)
}

func testMkdir(f fixture) {
	f.put("file")
	for range 2 {
		f.ok(f.store.Mkdir(f.ctx, f.at("a/b/c")))
	}
	f.wantList("a/b", "c/")
	f.wantList("a/b/c")
	for _, name := range []string{"file", "file/below"} {
		if f.store.Mkdir(f.ctx, f.at(name)) == nil {
			f.Errorf("made the folder %s", name)
		}
	}
	f.wantContent("file", "file")
}

func testRename(f fixture) {
	rename := func(from, to string) error { return f.store.Rename(f.ctx, f.at(from), f.at(to)) }
	f.put("file", "other", "dir/x", "dir/sub/y", "dir2")
	f.ok(f.store.Mkdir(f.ctx, f.at("empty")))
	f.ok(f.store.Mkdir(f.ctx, f.at("dir/hollow")))
	for _, from := range []string{"file", "dir"} {
		for _, to := range []string{"other", "empty"} {
			f.fails("rename "+from+" to "+to, rename(from, to), fs.ErrExist)
		}
	}
	f.fails("rename a missing file", rename("none", "new"), fs.ErrNotExist)
	if rename("dir", "dir/sub/in") == nil {
		f.Error("a folder moved into itself")
	}
	f.wantContent("other", "other")
	f.wantList("empty")

	f.ok(rename("file", "empty/moved"))
	f.ok(rename("dir", "new"))
	f.wantList(".", "dir2", "empty/", "new/", "other")
	f.wantList("new", "hollow/", "sub/", "x")
	f.wantList("new/sub", "y")
	f.wantContent("empty/moved", "file")
}

func testRemove(f fixture) {
	f.put("dir/x", "tree/a/b", "tree2")
	f.fails("remove a full folder", f.store.Remove(f.ctx, f.at("dir")), store.ErrNotEmpty)
	f.fails("remove a missing file", f.store.Remove(f.ctx, f.at("none")), fs.ErrNotExist)
	f.ok(f.store.Remove(f.ctx, f.at("dir/x")))
	f.wantList("dir")
	f.ok(f.store.Remove(f.ctx, f.at("dir")))
	for range 2 {
		f.ok(f.store.RemoveAll(f.ctx, f.at("tree")))
	}
	f.wantList(".", "tree2")
	f.ok(f.store.RemoveAll(f.ctx, f.at("tree2")))
	f.wantList(".")
}

func testChange(f fixture) {
	f.put("file")
	before := f.stat("file")
	mode, when := fs.FileMode(0o640), time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	f.ok(f.store.Change(f.ctx, f.at("file"), store.Attributes{Mode: &mode, ModTime: when}))
	f.ok(f.store.Change(f.ctx, f.at("file"), store.Attributes{}))
	after := f.stat("file")
	kept, ignored := after.Mode == mode && after.ModTime.Equal(when), after.Mode == before.Mode && after.ModTime.Equal(before.ModTime)
	if !kept && !ignored {
		f.Errorf("%+v became %+v", before, after)
	}
	f.fails("change a missing file", f.store.Change(f.ctx, f.at("none"), store.Attributes{Mode: &mode}), fs.ErrNotExist)
}

func testOddNames(f fixture) {
	names := []string{"%20", "-dash", "a b", "p+q#1?&=", "st*r[1]", "日本"}
	for _, name := range names {
		f.put("in/" + name)
	}
	f.ok(f.store.Rename(f.ctx, f.at("in"), f.at("o u+t")))
	f.wantList("o u+t", names...)
	for _, name := range names {
		f.wantContent("o u+t/"+name, "in/"+name)
	}
}

func testGlob(f fixture) {
	f.put("a/x", "a/y", "b/x", "c")
	matches, err := store.Glob(f.ctx, store.Location{Store: f.store, Path: f.at("{*/x,c,c/*,none/*}")})
	f.ok(err)
	var got []string
	for _, m := range matches {
		got = append(got, strings.TrimPrefix(m.Location.Path, f.dir))
	}
	if want := []string{"/a/x", "/b/x", "/c"}; !slices.Equal(got, want) {
		f.Errorf("matched %q, want %q", got, want)
	}
}
