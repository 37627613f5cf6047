package hdfs

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"golang.org/x/sync/errgroup"

	"kozo/internal/conf"
	"kozo/internal/store"
	"kozo/internal/store/storetest"
	"kozo/internal/testenv"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		check(tb, err)
		return value
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func properties(definitions ...string) *conf.Conf {
	c := conf.New()
	c.Define(definitions)
	return c
}

func nameNode(tb testing.TB) string {
	tb.Helper()
	return strings.TrimPrefix(testenv.Need(tb, "KOZO_TEST_HDFS", "a real HDFS"), "hdfs://")
}

// plain returns a store on the real HDFS, and an empty folder.
func plain(tb testing.TB, definitions ...string) (*Store, string) {
	tb.Helper()
	s := must(Open(tb.Context(), nameNode(tb), properties(definitions...)))(tb)
	return s, folder(tb, s)
}

func folder(tb testing.TB, s *Store) string {
	tb.Helper()
	dir := "/tmp/test-" + rand.Text()
	check(tb, s.Mkdir(tb.Context(), dir))
	tb.Cleanup(func() { check(tb, s.RemoveAll(context.WithoutCancel(tb.Context()), dir)) })
	return dir
}

func TestStore(t *testing.T) {
	s, dir := plain(t, "dfs.blocksize=1m")
	storetest.Run(t, s, dir, 3<<20+1)
}

func TestReadsAnywhereAcrossBlocks(t *testing.T) {
	s, dir := plain(t, "dfs.blocksize=128k")
	data := storetest.Noise(1<<20 + 77)
	check(t, storetest.Put(t.Context(), s, dir+"/f", data))
	if info := must(s.Stat(t.Context(), dir+"/f"))(t); info.BlockSize != 128<<10 {
		t.Errorf("the block size is %d", info.BlockSize)
	}
	f := must(s.Open(t.Context(), dir+"/f"))(t)
	defer f.Close()
	random := mathrand.New(mathrand.NewPCG(1, 2))
	at := 0
	for range 400 {
		// The last choice is the one that the library's own seek gets wrong.
		at = []int{at, at + random.IntN(2000), random.IntN(len(data)), at%(128<<10) + 10}[random.IntN(4)]
		p := make([]byte, 1+random.IntN(1<<random.IntN(19)))
		n, err := f.ReadAt(p, int64(at))
		want := data[min(at, len(data)):min(at+len(p), len(data))]
		if !bytes.Equal(p[:n], want) || err != nil && !errors.Is(err, io.EOF) || (err == nil) != (n == len(p)) {
			t.Fatalf("ReadAt of %d bytes at %d gave %d bytes and %v; equal: %v", len(p), at, n, err, bytes.Equal(p[:n], want))
		}
		at += n
	}
}

func TestHosts(t *testing.T) {
	s, dir := plain(t, "dfs.blocksize=128k")
	for size, want := range map[int]string{0: "[]", 128<<10 + 5: "[{0 131072 [localhost 127.0.0.1]} {131072 5 [localhost 127.0.0.1]}]"} {
		check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(size)))
		if got := fmt.Sprint(must(s.Hosts(t.Context(), dir+"/f"))(t)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := s.Hosts(t.Context(), dir+"/none"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestReplacedFileFailsItsReader(t *testing.T) {
	s, dir := plain(t)
	check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(2000)))
	f := must(s.Open(t.Context(), dir+"/f"))(t)
	defer f.Close()
	must(f.ReadAt(make([]byte, 10), 1000))(t)
	check(t, s.Remove(t.Context(), dir+"/f"))
	check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(2001)))
	_, err := f.ReadAt(make([]byte, 10), 0)
	storetest.WantProblem(t, err, "replaced", "")
}

func TestHadoopAndKozoReadEachOther(t *testing.T) {
	s, dir := plain(t, "dfs.blocksize=1m")
	hadoop := func(input []byte, args ...string) []byte {
		command := exec.Command(filepath.Join(testenv.Hadoop(t), "bin/hadoop"), append([]string{"fs", "-fs", s.root, "-Ddfs.replication=1"}, args...)...)
		command.Env = append(os.Environ(), "HADOOP_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
		command.Stdin = bytes.NewReader(input)
		return must(command.Output())(t)
	}
	data := storetest.Noise(3<<20 + 5)
	check(t, storetest.Put(t.Context(), s, dir+"/f", data[:2<<20+9]))
	hadoop(data[2<<20+9:3<<20], "-appendToFile", "-", dir+"/f")
	w := must(s.Append(t.Context(), dir+"/f"))(t)
	must(w.Write(data[3<<20:]))(t)
	check(t, w.Close())
	storetest.WantFile(t, s, dir+"/f", data)
	if !bytes.Equal(hadoop(nil, "-cat", dir+"/f"), data) {
		t.Error("Hadoop reads other bytes")
	}
}

func TestErasureCodingIsRefused(t *testing.T) {
	s, _ := plain(t)
	ctx, name := t.Context(), "/erasure-coded/"+rand.Text()
	_, err := s.Create(ctx, name, store.CreateOptions{})
	storetest.WantProblem(t, err, "erasure coding", "-replicate")
	_, err = s.Stage(ctx, name+"/deep/out", "job")
	storetest.WantProblem(t, err, "erasure coding", "-replicate")
	if _, err := s.Stat(ctx, name); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the refused job left its parents: %v", err)
	}

	check(t, must(s.create(ctx, name, store.CreateOptions{}))(t).Close())
	defer func() { check(t, s.Remove(ctx, name)) }()
	_, err = s.Open(ctx, name)
	storetest.WantProblem(t, err, "erasure coding", "-replicate")
	if _, err = s.Append(ctx, name); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Append gave %v", err)
	}
}

func TestListingIsPaged(t *testing.T) {
	s, dir := plain(t)
	const count = 1100
	var making errgroup.Group
	making.SetLimit(16)
	for i := range count {
		making.Go(func() error { return s.Mkdir(t.Context(), fmt.Sprintf("%s/%04d", dir, i)) })
	}
	check(t, making.Wait())
	if entries := must(s.List(t.Context(), dir))(t); len(entries) != count || entries[count-1].Name != "1099" {
		t.Errorf("listed %d entries", len(entries))
	}
}

func TestOrdinaryUser(t *testing.T) {
	admin, dir := plain(t)
	ctx := t.Context()
	check(t, storetest.Put(ctx, admin, dir+"/file", nil))
	check(t, admin.mkdir(ctx, dir+"/private", 0o700))
	check(t, admin.mkdir(ctx, dir+"/open", 0o777))
	t.Setenv("HADOOP_USER_NAME", "guest")
	s := must(Open(ctx, nameNode(t), properties("fs.permissions.umask-mode=027", "dfs.replication=2")))(t)

	for name, want := range map[string]error{"/file/a/b": fs.ErrNotExist, "/private/a/b": fs.ErrPermission} {
		if _, err := s.Stat(ctx, dir+name); !errors.Is(err, want) {
			t.Errorf("Stat of %s gave %v", name, err)
		}
	}
	if err := storetest.Put(ctx, s, dir+"/new", nil); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a write in another's folder gave %v", err)
	}
	check(t, storetest.Put(ctx, s, dir+"/open/f", nil))
	if info := must(s.Stat(ctx, dir+"/open/f"))(t); info.Owner != "guest" || info.Mode != 0o640 || info.Replication != 2 {
		t.Errorf("the file is %+v", info)
	}
	staged := must(admin.Stage(ctx, dir+"/open/out", "job"))(t)
	if _, err := s.List(ctx, dir+"/open/.out.kozo-job"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a look into another's staging gave %v", err)
	}
	check(t, staged.Abort(ctx))
}

func TestDeadJobIsNotInTheWay(t *testing.T) {
	s, dir := plain(t)
	ctx := t.Context()
	live := must(s.Stage(ctx, dir+"/out", "live"))(t)
	// This is what the NameNode makes of a killed job's files once their leases have run out.
	check(t, storetest.Put(ctx, s, dir+"/.out.kozo-dead/"+leaseName, nil))
	check(t, storetest.Put(ctx, s, dir+"/.out.kozo-dead/output/part-00000", storetest.Noise(10)))

	check(t, must(s.Stage(ctx, dir+"/out", "next"))(t).Commit(ctx, true))
	storetest.WantNames(t, s, dir, ".out.kozo-live out")
	storetest.WantNames(t, s, dir+"/out", "_SUCCESS")
	check(t, live.Abort(ctx))
}

func TestSettings(t *testing.T) {
	c := properties("dfs.ha.namenodes.ha=x, y", "dfs.namenode.rpc-address.ha.x=one:1", "dfs.namenode.rpc-address.ha.y=two",
		"dfs.namenode.rpc-address.single=three:3", "dfs.ha.namenodes.broken=z")
	for authority, want := range map[string]string{"ha": "[one:1 two:8020]", "single": "[three:3]", "host": "[host:8020]", "[::1]:9": "[[::1]:9]"} {
		if got := fmt.Sprint(must(nameNodes(authority, c))(t)); got != want {
			t.Errorf("%s is at %s, want %s", authority, got, want)
		}
	}
	_, err := nameNodes("broken", c)
	storetest.WantProblem(t, err, "has no address", "dfs.namenode.rpc-address.broken.z")

	for text, want := range map[string]fs.FileMode{"022": 0o022, "77": 0o077, "u=rwx,g=rx,o=": 0o027, "a=rx,u=rwx": 0o022} {
		if got := must(parseUmask(text))(t); got != want {
			t.Errorf("the umask %s is %o, want %o", text, got, want)
		}
	}
	for _, bad := range []string{"fs.permissions.umask-mode=099", "dfs.blocksize=1000", "dfs.client.socket-timeout=soon"} {
		name, _, _ := strings.Cut(bad, "=")
		_, err := Open(t.Context(), "host", properties(bad))
		storetest.WantProblem(t, err, name, "")
	}
}

func TestFlushedBytesOfAnOpenFileAreRead(t *testing.T) {
	s, dir := plain(t)
	check(t, s.Mkdir(t.Context(), dir))
	client := must(gohdfs.New(nameNode(t)))(t)
	defer client.Close()
	writer := must(client.Create(dir + "/open"))(t)
	defer writer.Close()
	want := bytes.Repeat([]byte("flushed\n"), 1000)
	must(writer.Write(want))(t)
	check(t, writer.Flush())
	// A flush does not wait for the DataNode.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		file := must(s.Open(t.Context(), dir+"/open"))(t)
		got, err := io.ReadAll(store.Reader(file))
		check(t, errors.Join(err, file.Close()))
		if bytes.Equal(got, want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("read %d of the %d bytes that were flushed", len(got), len(want))
		}
	}
}
