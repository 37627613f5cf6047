package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kozo/internal/store"
	"kozo/internal/store/storetest"
)

// build stages an output with one attempt for each file.
func build(ctx context.Context, s *Store, dir, tag string, files map[string][]byte) (store.Staging, error) {
	staged, err := s.Stage(ctx, dir, tag)
	if err != nil {
		return nil, err
	}
	for name, data := range files {
		draft := staged.Draft("attempt-" + name)
		w, err := draft.Create(ctx, name)
		if err == nil {
			_, err = w.Write(data)
			err = errors.Join(err, w.Close(), draft.Keep(ctx))
		}
		if err != nil {
			return nil, errors.Join(err, staged.Abort(ctx))
		}
	}
	return staged, nil
}

func mixedSizes() map[string][]byte {
	return map[string][]byte{"empty": nil, "large": storetest.Noise(minPartSize + 1), "medium": storetest.Noise(smallFile + 1), "small": storetest.Noise(10)}
}

func TestCommitCopiesNothingAndMarksLast(t *testing.T) {
	direct, dir := plain(t)
	var mu sync.Mutex
	var written []string
	var sent int64
	s := through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("X-Amz-Copy-Source") != "" {
			t.Errorf("%s is a copy", r.URL.Path)
		}
		if (r.Method == http.MethodPut || r.Method == http.MethodPost) && strings.Contains(r.URL.Path, "/out/") {
			mu.Lock()
			written, sent = append(written, path.Base(r.URL.Path)), sent+r.ContentLength
			mu.Unlock()
		}
		next.ServeHTTP(w, r)
	})
	staged := must(build(t.Context(), s, dir+"/out", "job", mixedSizes()))(t)
	if _, err := direct.Stat(t.Context(), dir+"/out"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("before the commit, Stat gave %v", err)
	}
	written, sent = nil, 0
	check(t, staged.Commit(t.Context(), true))
	if len(written) != 5 || written[4] != "_SUCCESS" || sent > 1000 {
		t.Errorf("the commit wrote %v with %d bytes", written, sent)
	}
	storetest.WantNames(t, direct, dir, "out")
	for name, data := range mixedSizes() {
		storetest.WantFile(t, direct, dir+"/out/"+name, data)
	}
}

func TestSmallFilesDoNotPileUpInMemory(t *testing.T) {
	s, dir := plain(t)
	files := map[string][]byte{}
	for i := range smallFiles/smallFile + 3 {
		files[fmt.Sprint(i)] = storetest.Noise(smallFile - i)
	}
	staged := must(build(t.Context(), s, dir+"/out", "job", files))(t)
	held := 0
	for u := range staged.(*stage).uploads {
		held += len(u.buffer)
	}
	if held == 0 || held > smallFiles {
		t.Errorf("%d bytes wait in memory", held)
	}
	check(t, staged.Commit(t.Context(), false))
	for name, data := range files {
		storetest.WantFile(t, s, dir+"/out/"+name, data)
	}
}

func TestPartsGoUpTogetherWithinTheirLimit(t *testing.T) {
	direct, dir := plain(t)
	var active, peak atomic.Int32
	together := make(chan struct{})
	release := sync.OnceFunc(func() { close(together) })
	s := through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("partNumber") {
			if n := active.Add(1); n >= 2 {
				peak.Store(max(peak.Load(), n))
				release()
			}
			<-together
			time.Sleep(50 * time.Millisecond)
			active.Add(-1)
		}
		next.ServeHTTP(w, r)
	}, "fs.s3a.fast.upload.active.blocks=2")
	data := storetest.Noise(5 * minPartSize)
	check(t, storetest.Put(t.Context(), s, dir+"/f", data))
	storetest.WantFile(t, direct, dir+"/f", data)
	if peak.Load() != 2 {
		t.Errorf("%d parts were on their way at once", peak.Load())
	}
}

func TestFailedJobLeavesNoUploads(t *testing.T) {
	s, dir := plain(t)
	ctx, cancel := context.WithCancel(t.Context())
	staged := must(build(ctx, s, dir+"/out", "job", mixedSizes()))(t)
	discarded := staged.Draft("discarded")
	for name, draft := range map[string]store.Draft{"unclosed": staged.Draft("running"), "unwanted": discarded} {
		must(must(draft.Create(ctx, name))(t).Write(storetest.Noise(2*minPartSize + 1)))(t)
	}
	names := []string{"unwanted", "unclosed", "large", "medium"}
	for _, name := range names {
		wantUploads(t, s, dir+"/out/"+name, 1)
	}
	cancel()
	check(t, discarded.Discard(ctx))
	wantUploads(t, s, dir+"/out/unwanted", 0)
	check(t, staged.Abort(ctx))
	for _, name := range names {
		wantUploads(t, s, dir+"/out/"+name, 0)
	}
	storetest.WantNames(t, s, dir, "")
}

func TestFailedCommitIsTakenBack(t *testing.T) {
	for _, refused := range []string{"large", "small", "_SUCCESS"} {
		direct, dir := plain(t)
		var committing atomic.Bool
		s := through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if committing.Load() && path.Base(r.URL.Path) == refused && (r.Method == http.MethodPut || r.Method == http.MethodPost) {
				refuse(w, http.StatusForbidden, "AccessDenied")
				return
			}
			next.ServeHTTP(w, r)
		})
		staged := must(build(t.Context(), s, dir+"/out", "job", mixedSizes()))(t)
		committing.Store(true)
		if err := staged.Commit(t.Context(), true); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("Commit gave %v", err)
		}
		check(t, staged.Abort(t.Context()))
		storetest.WantNames(t, direct, dir, "")
		wantUploads(t, direct, dir+"/out/large", 0)
	}
}
