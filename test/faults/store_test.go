package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/engine"
	"kozo/internal/event"
	"kozo/internal/job"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
)

// TestNthStoreCallFails runs the engine in a copy of the test process, since a job marks its process for good.
func TestNthStoreCallFails(t *testing.T) {
	if os.Getenv("IN_COPY") == "" {
		t.Parallel()
		self := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", fmt.Sprint("-seed=", *seed))
		self.Env = append(os.Environ(), "IN_COPY=1")
		if out, err := self.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	for name, options := range map[string][]string{"retried": nil, "not retried": {"-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.reduce.maxattempts=1"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 100, options...)
			t.Setenv("KOZO_HOME", r.Home)
			t.Setenv("MAP", "")
			t.Setenv("REDUCE", "")
			for n := int64(1); ; n++ {
				fault := &nth{n: n}
				status, said := r.runEngine(fault)
				if fault.calls.Load() < n {
					if t.Logf("failed each of %d calls", n-1); status != 0 || n < 20 {
						t.Fatalf("with no fault left, status %d\n%s", status, said)
					}
					return
				}
				if status != 0 && !strings.Contains(said, errInjected.Error()) {
					t.Errorf("call %d: the cause is lost:\n%s", n, said)
				}
				r.survived(status, said)
			}
		})
	}
}

func (r *rig) runEngine(fault *nth) (status int, said string) {
	site, err := conf.LoadSite(func(name string) string { return map[string]string{"HADOOP_CONF_DIR": r.Path("../conf")}[name] })
	r.must(err)
	request, err := job.Parse(r.args[1:], job.Native, r.Dir, site)
	r.must(err)
	request.Scratch = r.Path("scratch")
	resolver := resolve.Native(request.Job.Conf, r.Dir)
	defer resolver.Close()
	var told notices
	end, err := engine.Run{Request: request, Resolver: faultyResolver{resolver, fault}, Printer: &told}.Do()
	switch {
	case err != nil:
		return 1, fmt.Sprintln(&told, err)
	case end.Failure != nil:
		return 1, fmt.Sprintln(&told, end.Failure.Text())
	}
	return 0, told.String()
}

type notices struct{ strings.Builder }

func (n *notices) Print(e event.Event) {
	if notice, ok := e.(event.Notice); ok {
		fmt.Fprintln(n, notice.Text)
	}
}

var errInjected = errors.New("injected fault")

// nth fails the n-th call, which then does nothing.
type nth struct {
	n     int64
	calls atomic.Int64
}

func (f *nth) do(call func() error) error {
	if f.calls.Add(1) == f.n {
		return errInjected
	}
	return call()
}

func get[T any](f *nth, call func() (T, error)) (value T, err error) {
	err = f.do(func() (err error) {
		value, err = call()
		return err
	})
	return value, err
}

// The wrappers cover every call that a job makes of a store.
type (
	faultyResolver struct {
		*resolve.Resolver
		*nth
	}
	faultyStore struct {
		store.Store
		*nth
	}
	faultyFile struct {
		store.File
		*nth
	}
	faultyStaging struct {
		store.Staging
		*nth
	}
	faultyDraft struct {
		store.Draft
		*nth
	}
	faultyWriter struct {
		io.WriteCloser
		*nth
	}
)

func (r faultyResolver) Resolve(ctx context.Context, name string) (store.Location, error) {
	loc, err := r.Resolver.Resolve(ctx, name)
	loc.Store = faultyStore{loc.Store, r.nth}
	return loc, err
}

func (s faultyStore) Stat(ctx context.Context, path string) (store.Info, error) {
	return get(s.nth, func() (store.Info, error) { return s.Store.Stat(ctx, path) })
}

func (s faultyStore) List(ctx context.Context, dir string) ([]store.Info, error) {
	return get(s.nth, func() ([]store.Info, error) { return s.Store.List(ctx, dir) })
}

func (s faultyStore) Open(ctx context.Context, path string) (store.File, error) {
	file, err := get(s.nth, func() (store.File, error) { return s.Store.Open(ctx, path) })
	return faultyFile{file, s.nth}, err
}

func (s faultyStore) Stage(ctx context.Context, dir, tag string) (store.Staging, error) {
	staging, err := get(s.nth, func() (store.Staging, error) { return s.Store.Stage(ctx, dir, tag) })
	return faultyStaging{staging, s.nth}, err
}

func (f faultyFile) ReadAt(p []byte, at int64) (int, error) {
	return get(f.nth, func() (int, error) { return f.File.ReadAt(p, at) })
}

func (s faultyStaging) Draft(attempt string) store.Draft {
	return faultyDraft{s.Staging.Draft(attempt), s.nth}
}

func (s faultyStaging) Commit(ctx context.Context, marked bool) error {
	return s.do(func() error { return s.Staging.Commit(ctx, marked) })
}

func (d faultyDraft) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	w, err := get(d.nth, func() (io.WriteCloser, error) { return d.Draft.Create(ctx, name) })
	return faultyWriter{w, d.nth}, err
}

func (d faultyDraft) Prepare(ctx context.Context) error {
	return d.do(func() error { return d.Draft.Prepare(ctx) })
}

func (d faultyDraft) Keep(ctx context.Context) error {
	return d.do(func() error { return d.Draft.Keep(ctx) })
}

func (w faultyWriter) Write(p []byte) (int, error) {
	return get(w.nth, func() (int, error) { return w.WriteCloser.Write(p) })
}

// Close fails as a network file system's does: after it has let go of the file.
func (w faultyWriter) Close() error {
	err := w.WriteCloser.Close()
	return w.do(func() error { return err })
}
