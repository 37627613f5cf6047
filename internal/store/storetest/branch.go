package storetest

import (
	"fmt"
	"io/fs"
	"sync"

	"golang.org/x/sync/errgroup"

	"kozo/internal/store"
)

// worker stands for another process: a branch, and the receipts that it has handed over.
type worker struct {
	store.Drafter
	receipts *sync.Map
}

func (f fixture) branch(dir, tag string) worker {
	f.Helper()
	receipts := new(sync.Map)
	branch, err := f.store.Branch(f.ctx, f.at(dir), tag, func(attempt string, receipt []byte) {
		if _, again := receipts.Swap(attempt, receipt); again || len(receipt) == 0 {
			f.Errorf("%s was handed over twice, or with the receipt %q", attempt, receipt)
		}
	})
	f.ok(err)
	return worker{branch, receipts}
}

func (w worker) receipt(attempt string) []byte {
	found, _ := w.receipts.Load(attempt)
	receipt, _ := found.([]byte)
	return receipt
}

func testBranch(f fixture, largeSize int) {
	_, err := f.store.Branch(f.ctx, f.at("out"), "job", nil)
	f.fails("join a staging that was not begun", err, fs.ErrNotExist)
	staging := f.stage("out", "job")
	_, err = f.store.Branch(f.ctx, f.at("out"), "other", nil)
	f.fails("join under another tag", err, fs.ErrNotExist)

	one, two, large := f.branch("out", "job"), f.branch("out", "job"), string(Noise(largeSize))
	write := func(w worker, attempt, name, content string) store.Draft {
		draft, err := f.tryDraft(w, attempt, name, content)
		f.ok(err)
		return draft
	}
	sideOnly, prepared := two.Draft("side"), two.Draft("prepared")
	f.ok(sideOnly.Prepare(f.ctx))
	f.ok(prepared.Prepare(f.ctx))
	f.sideFile(sideOnly, "logs/side")
	for _, draft := range []store.Draft{
		write(one, "large", "part-0", large), write(two, "slower", "part-0", large[1:]), write(one, "small", "logs/part-1", "small"),
		write(one, "empty", "part-2", ""), write(two, "unheard", "part-3", large), sideOnly, prepared, two.Draft("unused"),
	} {
		f.ok(draft.Keep(f.ctx))
		f.ok(draft.Discard(f.ctx)) // too late to have any effect
	}
	f.ok(write(one, "failed", "part-4", large).Discard(f.ctx))
	write(two, "lost", "part-5", large)
	for _, attempt := range []string{"prepared", "unused"} {
		if two.receipt(attempt) != nil {
			f.Errorf("%s was handed over with no files", attempt)
		}
		f.ok(staging.Received(attempt, nil).Keep(f.ctx))
	}
	for _, attempt := range []string{"large", "small", "empty"} {
		f.ok(staging.Received(attempt, one.receipt(attempt)).Keep(f.ctx))
	}
	f.ok(staging.Received("side", two.receipt("side")).Keep(f.ctx))
	f.ok(staging.Received("slower", two.receipt("slower")).Discard(f.ctx))
	f.ok(f.draft(staging, "own", "logs/history").Keep(f.ctx))
	f.wantMissing("out")

	f.ok(staging.Commit(f.ctx, true))
	f.wantList(".", "out/")
	f.wantList("out", "_SUCCESS", "logs/", "part-0", "part-2")
	f.wantList("out/logs", "history", "part-1", "side")
	f.wantContent("out/part-0", large)
	f.wantContent("out/logs/part-1", "small")
	f.wantContent("out/part-2", "")
}

// testLateBranch has a worker come back after its job has ended, either way.
func testLateBranch(f fixture, largeSize int) {
	for _, out := range []string{"aborted", "committed"} {
		staging := f.stage(out, "job")
		frozen := f.branch(out, "job")
		begun, written := frozen.Draft("begun"), f.draft(frozen, "written", "part-0")
		f.ok(begun.Prepare(f.ctx))
		if out == "committed" {
			f.ok(f.draft(staging, "retry", "part-0").Keep(f.ctx))
			f.ok(staging.Commit(f.ctx, false))
		}
		f.ok(staging.Abort(f.ctx))

		_ = written.Keep(f.ctx) // whatever it says, nobody is listening
		_, err := f.tryDraft(frozen, "new", "part-0", "late")
		f.fails("a new draft", err, fs.ErrNotExist)
		f.fails("a new file", f.tryWrite(begun, "below/part-0", string(Noise(largeSize))), fs.ErrNotExist)
		_, err = f.store.Branch(f.ctx, f.at(out), "job", nil)
		f.fails("a new branch", err, fs.ErrNotExist)
	}
	f.wantList(".", "committed/")
	f.wantList("committed", "part-0")
	f.wantContent("committed/part-0", "retry")
}

// testAbortSparesOtherJobs has two jobs aim at one output.
func testAbortSparesOtherJobs(f fixture, largeSize int) {
	ours, theirs, large := f.stage("out", "ours"), f.stage("out", "theirs"), string(Noise(largeSize))
	w := f.branch("out", "theirs")
	draft, err := f.tryDraft(w, "try", "part-0", large)
	f.ok(err)
	_, err = f.tryDraft(f.branch("out", "ours"), "try", "part-0", large[1:])
	f.ok(err)
	f.ok(ours.Abort(f.ctx))
	f.ok(draft.Keep(f.ctx))
	f.ok(theirs.Received("try", w.receipt("try")).Keep(f.ctx))
	f.ok(theirs.Commit(f.ctx, false))
	f.wantContent("out/part-0", large)
}

func testConcurrentReceive(f fixture) {
	staging := f.stage("out", "job")
	w := f.branch("out", "job")
	var want []string
	var tasks errgroup.Group
	for i := range 24 {
		name := fmt.Sprintf("part-%02d", i)
		want = append(want, name)
		tasks.Go(func() error {
			draft, err := f.tryDraft(w, name, "shared/"+name, name)
			if err == nil {
				err = draft.Keep(f.ctx)
			}
			if err != nil {
				return err
			}
			return staging.Received(name, w.receipt(name)).Keep(f.ctx)
		})
	}
	f.ok(tasks.Wait())
	f.ok(staging.Commit(f.ctx, false))
	f.wantList("out/shared", want...)
}
