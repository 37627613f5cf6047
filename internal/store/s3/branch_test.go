package s3

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"kozo/internal/store"
	"kozo/internal/store/storetest"
)

func write(t *testing.T, draft store.Draft, name string, size int) store.Draft {
	t.Helper()
	w := must(draft.Create(t.Context(), name))(t)
	must(w.Write(storetest.Noise(size)))(t)
	check(t, w.Close())
	return draft
}

func TestLostWorkerLeavesNoUploads(t *testing.T) {
	for _, commit := range []bool{true, false} {
		direct, dir := plain(t)
		ctx, out := t.Context(), dir+"/out"
		var dying, dead atomic.Bool
		s := through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Header.Get("X-Amz-Copy-Source") != "" {
				t.Errorf("%s is a copy", r.URL.Path)
			}
			if dead.Load() {
				refuse(w, http.StatusForbidden, "AccessDenied")
				return
			}
			dead.Store(dying.Load() && r.URL.Query().Has("uploads"))
			next.ServeHTTP(w, r)
		})
		staged := must(direct.Stage(ctx, out, "job"))(t)
		receipts := map[string][]byte{}
		worker := must(s.Branch(ctx, out, "job", func(attempt string, receipt []byte) { receipts[attempt] = receipt }))(t)
		for _, name := range []string{"kept", "unheard"} {
			check(t, write(t, worker.Draft(name), name, smallFile+1).Keep(ctx))
		}
		write(t, worker.Draft("running"), "running", smallFile+1)
		dying.Store(true) // just after it begins an upload, and before it can note the id
		w := must(worker.Draft("unnoted").Create(ctx, "unnoted"))(t)
		must(w.Write(storetest.Noise(smallFile + 1)))(t)
		storetest.WantProblem(t, w.Close(), "AccessDenied", "")

		names := strings.Fields("kept unheard running unnoted")
		for _, name := range names {
			wantUploads(t, direct, out+"/"+name, 1)
		}
		check(t, staged.Received("kept", receipts["kept"]).Keep(ctx))
		if commit {
			check(t, staged.Commit(ctx, false))
			storetest.WantNames(t, direct, dir, "out")
			storetest.WantFile(t, direct, out+"/kept", storetest.Noise(smallFile+1))
		} else {
			check(t, staged.Abort(ctx))
			storetest.WantNames(t, direct, dir, "")
		}
		for _, name := range names {
			wantUploads(t, direct, out+"/"+name, 0)
		}
	}
}

func TestReceivedSmallFilesDoNotPileUpInMemory(t *testing.T) {
	s, dir := plain(t)
	ctx := t.Context()
	staged := must(s.Stage(ctx, dir+"/out", "job"))(t)
	worker := must(s.Branch(ctx, dir+"/out", "job", func(attempt string, receipt []byte) {
		check(t, staged.Received(attempt, receipt).Keep(ctx))
	}))(t)
	const last = smallFiles / smallFile
	for i := range last + 1 {
		check(t, write(t, worker.Draft(fmt.Sprint(i)), fmt.Sprint(i), smallFile).Keep(ctx))
	}
	if inJob, inWorker := staged.(*stage).inMemory.Load(), worker.(*stage).inMemory.Load(); inJob != smallFiles || inWorker != 0 {
		t.Errorf("the job holds %d bytes, and the worker %d", inJob, inWorker)
	}
	check(t, staged.Commit(ctx, false))
	storetest.WantFile(t, s, fmt.Sprint(dir, "/out/", last), storetest.Noise(smallFile))
}
