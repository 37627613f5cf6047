package storetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"kozo/internal/store"
)

func (f fixture) stage(dir, tag string) store.Staging {
	f.Helper()
	staging, err := f.store.Stage(f.ctx, f.at(dir), tag)
	f.ok(err)
	f.Cleanup(func() { f.ok(staging.Abort(context.WithoutCancel(f.ctx))) })
	return staging
}

func (f fixture) tryDraft(drafter store.Drafter, attempt, name, content string) (store.Draft, error) {
	draft := drafter.Draft(attempt)
	return draft, f.tryWrite(draft, name, content)
}

func (f fixture) tryWrite(draft store.Draft, name, content string) error {
	w, err := draft.Create(f.ctx, name)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, content)
	return errors.Join(err, w.Close())
}

// draft writes one file that holds the attempt's name.
func (f fixture) draft(drafter store.Drafter, attempt, name string) store.Draft {
	f.Helper()
	draft, err := f.tryDraft(drafter, attempt, name, attempt)
	f.ok(err)
	return draft
}

// sideFile writes a file as a script would: by the draft's URI.
func (f fixture) sideFile(draft store.Draft, name string) {
	f.Helper()
	_, _, folder := store.SplitURI(draft.URI())
	f.ok(f.tryPut(strings.TrimPrefix(folder, f.dir)+"/"+name, name, store.CreateOptions{}))
}

func testStage(f fixture) {
	staging := f.stage("new/parent/out", "job")
	loser, winner := f.draft(staging, "try0", "part-0"), f.draft(staging, "try1", "part-0")
	f.ok(winner.Keep(f.ctx))
	f.ok(loser.Discard(f.ctx))
	f.ok(f.draft(staging, "nested", "_logs/history/job").Keep(f.ctx))
	f.ok(staging.Draft("unused").Keep(f.ctx))
	f.ok(staging.Draft("dropped").Discard(f.ctx))
	f.draft(staging, "lost", "part-9")
	f.wantMissing("new/parent/out/part-0")
	f.wantMissing("new/parent/out/_SUCCESS")

	f.ok(staging.Commit(f.ctx, true))
	f.ok(staging.Abort(f.ctx))
	f.wantList("new/parent", "out/")
	f.wantList("new/parent/out", "_SUCCESS", "_logs/", "part-0")
	f.wantContent("new/parent/out/part-0", "try1")
	f.wantContent("new/parent/out/_logs/history/job", "nested")
	f.wantContent("new/parent/out/_SUCCESS", "")
}

func testStageEmpty(f fixture) {
	f.ok(f.stage("out", "job").Commit(f.ctx, false))
	f.wantList(".", "out/")
	f.wantList("out")
}

func testStageAbort(f fixture) {
	staging := f.stage("new/parent/out", "job")
	f.ok(f.draft(staging, "kept", "part-0").Keep(f.ctx))
	f.sideFile(f.draft(staging, "running", "part-1"), "side")
	f.ok(staging.Abort(f.ctx))
	f.wantList(".")
}

func testStageReplacesNothing(f fixture) {
	f.put("file")
	f.ok(f.store.Mkdir(f.ctx, f.at("empty")))
	for _, name := range []string{"file", "empty"} {
		_, err := f.store.Stage(f.ctx, f.at(name), "job")
		f.fails("stage over "+name, err, fs.ErrExist)
	}
	staging := f.stage("out", "job")
	f.ok(f.draft(staging, "ours", "part-0").Keep(f.ctx))
	f.put("out/part-0")
	f.fails("commit over what came meanwhile", staging.Commit(f.ctx, true), fs.ErrExist)
	f.ok(staging.Abort(f.ctx))
	f.wantList(".", "empty/", "file", "out/")
	f.wantList("out", "part-0")
	f.wantContent("out/part-0", "out/part-0")
}

// testStageRace lets a store turn the second job away at either end, as long as the outputs never mix.
func testStageRace(f fixture) {
	winner := f.race(3, func(i int) error {
		name := strconv.Itoa(i)
		staging, err := f.store.Stage(f.ctx, f.at("out"), "job"+name)
		if err != nil {
			return err
		}
		draft, err := f.tryDraft(staging, "try", "part-"+name, name)
		if err == nil {
			err = draft.Keep(f.ctx)
		}
		if err == nil {
			err = staging.Commit(f.ctx, true)
		}
		return errors.Join(err, staging.Abort(f.ctx))
	})
	f.wantList(".", "out/")
	f.wantList("out", "_SUCCESS", "part-"+strconv.Itoa(winner))
}

func testSideFiles(f fixture) {
	staging := f.stage("out", "job")
	first, second, failed := f.draft(staging, "first", "part-0"), staging.Draft("second"), staging.Draft("failed")
	f.ok(second.Prepare(f.ctx))
	f.ok(failed.Prepare(f.ctx))
	f.sideFile(first, "shared/a")
	f.sideFile(first, "same")
	f.sideFile(second, "shared/b")
	f.sideFile(second, "same")
	f.sideFile(failed, "shared/c")
	f.ok(errors.Join(first.Keep(f.ctx), second.Keep(f.ctx), failed.Discard(f.ctx)))
	f.ok(staging.Commit(f.ctx, false))
	f.wantList("out", "part-0", "same", "shared/")
	f.wantList("out/shared", "a", "b")
	f.wantContent("out/shared/b", "shared/b")
}

func testConcurrentKeep(f fixture) {
	staging := f.stage("out", "job")
	var want []string
	var tasks errgroup.Group
	for i := range 24 {
		name := fmt.Sprintf("part-%02d", i)
		want = append(want, name)
		tasks.Go(func() error {
			draft, err := f.tryDraft(staging, "try-"+name, "shared/"+name, name)
			if err != nil {
				return err
			}
			return draft.Keep(f.ctx)
		})
	}
	f.ok(tasks.Wait())
	f.ok(staging.Commit(f.ctx, false))
	f.wantList("out/shared", want...)
}
