// Package storetest holds every store to the contracts of package store.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"
	"testing"

	"kozo/internal/store"
)

// Run runs the suite. Each test works in a new folder below base, and removes it. Files of largeSize should span
// several of the store's blocks or parts.
func Run(t *testing.T, s store.Store, base string, largeSize int) {
	for _, test := range []struct {
		name string
		run  func(fixture)
	}{
		{"Stat", testStat},
		{"List", testList},
		{"Read", func(f fixture) { testRead(f, largeSize) }},
		{"Create", testCreate},
		{"CreateUnseen", testCreateUnseen},
		{"CreatePrivate", testCreatePrivate},
		{"CreateRace", testCreateRace},
		{"Append", testAppend},
		{"Mkdir", testMkdir},
		{"Rename", testRename},
		{"Remove", testRemove},
		{"Change", testChange},
		{"OddNames", testOddNames},
		{"Glob", testGlob},
		{"Stage", testStage},
		{"StageEmpty", testStageEmpty},
		{"StageAbort", testStageAbort},
		{"StageReplacesNothing", testStageReplacesNothing},
		{"StageRace", testStageRace},
		{"SideFiles", testSideFiles},
		{"ConcurrentKeep", testConcurrentKeep},
		{"Branch", func(f fixture) { testBranch(f, largeSize) }},
		{"LateBranch", func(f fixture) { testLateBranch(f, largeSize) }},
		{"AbortSparesOtherJobs", func(f fixture) { testAbortSparesOtherJobs(f, largeSize) }},
		{"ConcurrentReceive", testConcurrentReceive},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := fixture{T: t, store: s, ctx: t.Context(), dir: path.Join(base, "storetest-"+rand.Text())}
			f.ok(s.Mkdir(f.ctx, f.dir))
			t.Cleanup(func() { f.ok(s.RemoveAll(context.WithoutCancel(f.ctx), f.dir)) })
			test.run(f)
		})
	}
}

// fixture is one test's folder. Its methods take names relative to that.
type fixture struct {
	*testing.T
	store store.Store
	ctx   context.Context
	dir   string
}

func (f fixture) at(name string) string { return path.Join(f.dir, name) }

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) fails(what string, err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func (f fixture) tryPut(name, content string, opts store.CreateOptions) error {
	return create(f.ctx, f.store, f.at(name), []byte(content), opts)
}

// put makes files that each hold their own name.
func (f fixture) put(names ...string) {
	f.Helper()
	for _, name := range names {
		f.ok(f.tryPut(name, name, store.CreateOptions{}))
	}
}

func (f fixture) stat(name string) store.Info {
	f.Helper()
	info, err := f.store.Stat(f.ctx, f.at(name))
	f.ok(err)
	return info
}

func (f fixture) wantMissing(name string) {
	f.Helper()
	_, err := f.store.Stat(f.ctx, f.at(name))
	f.fails("stat "+name, err, fs.ErrNotExist)
}

func (f fixture) wantContent(name, want string) {
	f.Helper()
	WantFile(f.T, f.store, f.at(name), []byte(want))
}

// wantList compares a folder's entries, hidden ones included. Folders end in a slash.
func (f fixture) wantList(dir string, want ...string) {
	f.Helper()
	entries, err := f.store.List(f.ctx, f.at(dir))
	f.ok(err)
	var got []string
	for _, entry := range entries {
		if entry.IsDir() {
			entry.Name += "/"
		}
		got = append(got, entry.Name)
	}
	if !slices.Equal(got, want) {
		f.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

// race runs n calls at once, and returns the one that succeeded. The others must find the name taken.
func (f fixture) race(n int, call func(i int) error) int {
	f.Helper()
	errs := make([]error, n)
	var calls sync.WaitGroup
	for i := range errs {
		calls.Go(func() { errs[i] = call(i) })
	}
	calls.Wait()
	winner := slices.Index(errs, nil)
	if winner < 0 {
		f.Fatalf("none succeeded: %v", errs)
	}
	for i, err := range errs {
		if i != winner {
			f.fails("a loser of the race", err, fs.ErrExist)
		}
	}
	return winner
}
