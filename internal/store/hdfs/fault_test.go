package hdfs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"kozo/internal/conf"
	"kozo/internal/store"
	"kozo/internal/store/remote/faulty"
	"kozo/internal/store/storetest"
	"kozo/internal/testenv"
)

// troubled is a store that reaches the real servers through proxies, beside one that reaches them directly.
type troubled struct {
	*Store
	direct             *Store
	dir                string
	nameNode, dataNode *faulty.Proxy
}

func hasty() []string {
	return []string{"ipc.client.rpc-timeout.ms=300", "dfs.client.socket-timeout=300", "kozo.hdfs.retry.ms=300"}
}

func throughProxies(t *testing.T, definitions ...string) troubled {
	t.Helper()
	site := conf.New()
	check(t, site.LoadFile(filepath.Join(testenv.Need(t, "KOZO_TEST_HDFS_CONF", "the settings of a real HDFS"), "hdfs-site.xml")))
	var s troubled
	s.direct, s.dir = plain(t)
	s.nameNode, s.dataNode = faulty.Start(t, nameNode(t)), faulty.Start(t, site.Get("dfs.datanode.address"))
	s.Store = must(Open(t.Context(), s.nameNode.Address, properties(definitions...)))(t)
	s.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address != s.nameNode.Address {
			address = s.dataNode.Address
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return s
}

// after passes so many bytes of each connection, either way.
func after(limit int, action faulty.Action) faulty.Rule {
	return func(p faulty.Piece) faulty.Action {
		if p.Before < limit {
			return faulty.Pass
		}
		return action
	}
}

func TestReadsOutlastADataNodeThatKeepsFailing(t *testing.T) {
	for name, rule := range map[string]faulty.Rule{
		"cut": after(300<<10, faulty.Cut), "silent": after(1<<20, faulty.Swallow),
		"slow": func(faulty.Piece) faulty.Action { time.Sleep(10 * time.Millisecond); return faulty.Pass },
		"corrupt, then cut": func(p faulty.Piece) faulty.Action {
			if p.Before < 300<<10 {
				return faulty.Pass
			}
			p.Data[len(p.Data)/4]++
			return faulty.Cut
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := throughProxies(t, "dfs.client.socket-timeout=300")
			data := storetest.Noise(3 << 20)
			check(t, storetest.Put(t.Context(), s.direct, s.dir+"/f", data))
			s.dataNode.Set(rule)
			storetest.WantFile(t, s.Store, s.dir+"/f", data)
		})
	}
}

func TestServerThatStaysAwayIsAClearFailure(t *testing.T) {
	for name, action := range map[string]faulty.Action{"cut": faulty.Cut, "silent": faulty.Swallow} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ctx := throughProxies(t, hasty()...), t.Context()
			s.rpcTimeout = time.Minute
			check(t, storetest.Put(ctx, s.direct, s.dir+"/f", storetest.Noise(1<<20)))

			s.dataNode.Set(after(1000, action))
			_, err := storetest.Get(ctx, s.Store, s.dir+"/f")
			storetest.WantProblem(t, err, "gave up on HDFS", "dfsadmin -report")
			storetest.WantProblem(t, storetest.Put(ctx, s.Store, s.dir+"/new", storetest.Noise(20<<20)), "lost a DataNode", "dfsadmin -report")
			storetest.WantNames(t, s.direct, s.dir, "f")

			s.nameNode.Set(faulty.Always(action))
			_, err = must(Open(ctx, s.nameNode.Address, properties(hasty()...)))(t).Stat(ctx, s.dir)
			storetest.WantProblem(t, err, "gave up on HDFS at "+s.nameNode.Address, "active NameNode")
		})
	}
}

func TestWrongAddressFailsWithoutPatience(t *testing.T) {
	address := faulty.ClosedPort(t)
	_, err := must(Open(t.Context(), address, properties("kozo.hdfs.retry.ms=86400000")))(t).Stat(t.Context(), "/")
	storetest.WantProblem(t, err, "connection refused", "RPC address")
}

func TestFailoverPassesDeadAndSilentNameNodes(t *testing.T) {
	silent := faulty.Start(t, nameNode(t))
	silent.Set(faulty.Always(faulty.Swallow))
	s := must(Open(t.Context(), "trio", properties("ipc.client.rpc-timeout.ms=1000", "dfs.ha.namenodes.trio=a,b,c",
		"dfs.namenode.rpc-address.trio.a="+faulty.ClosedPort(t), "dfs.namenode.rpc-address.trio.b="+silent.Address,
		"dfs.namenode.rpc-address.trio.c="+nameNode(t))))(t)
	must(s.Stat(t.Context(), "/"))(t)
	if first := s.first.Load(); first != 2 {
		t.Errorf("new sessions start with NameNode %d", first)
	}
}

// Each reply of a whole job is lost in turn. The output is then whole or absent, as the job's result says.
func TestEveryLostReply(t *testing.T) {
	t.Parallel()
	s, ctx := throughProxies(t, "kozo.hdfs.retry.ms=1000"), t.Context()
	must(s.Stat(ctx, "/"))(t)
	data, out := storetest.Noise(1000), s.dir+"/out"
	job := func() (err error) {
		staged, err := s.Stage(ctx, out, "job")
		if err != nil {
			return err
		}
		defer func() { check(t, staged.Abort(ctx)) }()
		draft := staged.Draft("attempt")
		w, err := draft.Create(ctx, "part")
		if err != nil {
			return err
		}
		_, err = w.Write(data)
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
		if err := draft.Keep(ctx); err != nil {
			return err
		}
		return staged.Commit(ctx, true)
	}
	failures := 0
	for lost := int32(1); ; lost++ {
		var replies atomic.Int32
		s.nameNode.Set(func(p faulty.Piece) faulty.Action {
			if p.Reply && replies.Add(1) == lost {
				return faulty.Cut
			}
			return faulty.Pass
		})
		if err := job(); err != nil {
			failures++
			storetest.WantProblem(t, err, "lost a DataNode or the NameNode", "Try again")
			storetest.WantNames(t, s.direct, s.dir, "")
		} else {
			storetest.WantNames(t, s.direct, s.dir, "out")
			storetest.WantNames(t, s.direct, out, "_SUCCESS part")
			storetest.WantFile(t, s.direct, out+"/part", data)
			check(t, s.direct.RemoveAll(ctx, out))
		}
		if replies.Load() < lost {
			t.Logf("%d of %d lost replies failed the job", failures, lost-1)
			return
		}
	}
}

func TestCommitWaitsForTheNameNode(t *testing.T) {
	t.Parallel()
	s := throughProxies(t)
	staged := must(s.Stage(t.Context(), s.dir+"/out", "job"))(t)
	var backAt atomic.Int64
	s.nameNode.Set(func(p faulty.Piece) faulty.Action {
		if bytes.Contains(p.Data, []byte("complete")) {
			backAt.CompareAndSwap(0, time.Now().Add(time.Second).UnixNano())
		}
		if time.Now().UnixNano() < backAt.Load() {
			return faulty.Cut
		}
		return faulty.Pass
	})
	check(t, staged.Commit(t.Context(), true))
	storetest.WantNames(t, s.direct, s.dir+"/out", "_SUCCESS")
	if backAt.Load() == 0 {
		t.Error("the NameNode never went away")
	}
}

// To the NameNode, a first try at closing that is lost is like one that comes before the DataNodes' reports.
func TestFileIsClosedAtTheSecondTry(t *testing.T) {
	t.Parallel()
	s, data := throughProxies(t), storetest.Noise(1000)
	var lost atomic.Bool
	s.nameNode.Set(func(p faulty.Piece) faulty.Action {
		if bytes.Contains(p.Data, []byte("complete")) && !lost.Swap(true) {
			return faulty.Cut
		}
		return faulty.Pass
	})
	check(t, storetest.Put(t.Context(), s.Store, s.dir+"/f", data))
	storetest.WantFile(t, s.direct, s.dir+"/f", data)
	if !lost.Load() {
		t.Error("no try was lost")
	}
}

func TestRenameThatTakesEffectLate(t *testing.T) {
	s, ctx := throughProxies(t), t.Context()
	check(t, storetest.Put(ctx, s.direct, s.dir+"/from", nil))
	var tries atomic.Int32
	s.nameNode.Set(func(p faulty.Piece) faulty.Action {
		if p.Reply || !bytes.Contains(p.Data, []byte("rename2")) {
			return faulty.Pass
		}
		if tries.Add(1) == 1 {
			return faulty.Cut
		}
		if err := s.direct.Rename(ctx, s.dir+"/from", s.dir+"/to"); err != nil { // as the first try might, just now
			t.Error(err)
		}
		return faulty.Pass
	})
	check(t, s.Rename(ctx, s.dir+"/from", s.dir+"/to"))
	storetest.WantNames(t, s.direct, s.dir, "to")
}

func TestCancellingInterruptsAWait(t *testing.T) {
	s := throughProxies(t, "ipc.client.rpc-timeout.ms=86400000", "dfs.client.socket-timeout=86400000")
	check(t, storetest.Put(t.Context(), s.direct, s.dir+"/f", storetest.Noise(1000)))
	interrupted := func(proxy *faulty.Proxy) context.Context {
		ctx, cancel := context.WithCancel(t.Context())
		proxy.Set(func(p faulty.Piece) faulty.Action {
			if p.Reply || bytes.Contains(p.Data, []byte("renewLease")) { // a call would wait behind it, unsent
				return faulty.Pass
			}
			cancel()
			return faulty.Swallow
		})
		return ctx
	}
	_, readErr := storetest.Get(interrupted(s.dataNode), s.Store, s.dir+"/f")
	writeErr := storetest.Put(interrupted(s.dataNode), s.Store, s.dir+"/new", storetest.Noise(1000))
	_, statErr := s.Stat(interrupted(s.nameNode), s.dir)
	for _, err := range []error{readErr, writeErr, statErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
	storetest.WantNames(t, s.direct, s.dir, "f")
}

func TestFailedWriteIsNeverCommitted(t *testing.T) {
	s, ctx := throughProxies(t, "dfs.blocksize=64k"), t.Context()
	u := must(s.Create(ctx, s.dir+"/f", store.CreateOptions{}))(t)
	must(u.Write(storetest.Noise(64 << 10)))(t)
	s.nameNode.Set(faulty.Always(faulty.Cut))
	_, writeErr := u.Write(storetest.Noise(10))
	s.nameNode.Set(faulty.Always(faulty.Pass))
	if err := u.Commit(ctx); writeErr == nil || err == nil {
		t.Errorf("Write gave %v, and Commit %v", writeErr, err)
	}
	check(t, u.Abort(ctx))
	if _, err := s.Stat(ctx, s.dir+"/f"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Stat gave %v", err)
	}
}
