package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"kozo/internal/store"
	"kozo/internal/store/storetest"
)

const lockOfOut = ".out.kozo.lock"

func TestRacingJobsNeverMix(t *testing.T) {
	t.Parallel()
	direct, dir := plain(t)
	// A job died while it held the lock, so the race is also for taking that over.
	dead := newObject(keyOf(dir + "/" + lockOfOut))
	check(t, direct.put(t.Context(), dead, storetest.Noise(8), ifAbsent()))
	deadVersion := *must(direct.written(t.Context(), dead))(t)
	s := through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		// A live job always renews its lock just before a rival would take it, however busy the machine is.
		if version := r.Header.Get("If-Match"); version != "" && version != deadVersion {
			writer := object{key: dead.key, signature: r.Header.Get("X-Amz-Meta-" + signatureName)}
			if held, _ := direct.written(r.Context(), writer); held == nil {
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
				return
			}
		}
		next.ServeHTTP(w, r)
	})
	s.lockLife = 200 * time.Millisecond
	jobs := map[string]store.Staging{}
	for _, tag := range []string{"a", "b", "c", "d", "e", "f"} {
		jobs[tag] = must(build(t.Context(), s, dir+"/out", tag, map[string][]byte{tag + "1": storetest.Noise(1), tag + "2": storetest.Noise(smallFile + 1)}))(t)
	}
	winners := make(chan string, len(jobs))
	var racing sync.WaitGroup
	for tag, staged := range jobs {
		racing.Go(func() {
			err := staged.Commit(t.Context(), true)
			if err == nil {
				winners <- tag
			}
			if abortErr := staged.Abort(t.Context()); err != nil && !errors.Is(err, fs.ErrExist) || abortErr != nil {
				t.Error(err, abortErr)
			}
		})
	}
	racing.Wait()
	if len(winners) != 1 {
		t.Fatalf("%d jobs won", len(winners))
	}
	storetest.WantNames(t, s, dir+"/out", fmt.Sprintf("_SUCCESS %s1 %[1]s2", <-winners))
	storetest.WantNames(t, s, dir, "out")
}

func TestStalledJobYieldsToItsSuccessor(t *testing.T) {
	successor, dir := plain(t)
	successor.lockLife = 200 * time.Millisecond
	next := must(build(t.Context(), successor, dir+"/out", "next", map[string][]byte{"new": storetest.Noise(1)}))(t)
	stalled := through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && path.Base(r.URL.Path) == "old" {
			if err := next.Commit(t.Context(), true); err != nil {
				t.Error(err)
			}
		}
		server.ServeHTTP(w, r)
	})
	stalled.lockLife = time.Hour
	staged := must(build(t.Context(), stalled, dir+"/out", "stalled", map[string][]byte{"old": storetest.Noise(2)}))(t)
	if err := staged.Commit(t.Context(), false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Commit gave %v", err)
	}
	storetest.WantNames(t, successor, dir+"/out", "_SUCCESS new")
}

// Each of the rival's looks at the lock waits for a renewal, so that a busy machine cannot make the holder late.
func TestSlowCommitKeepsItsLock(t *testing.T) {
	t.Parallel()
	s, dir := plain(t)
	s.lockLife = 100 * time.Millisecond
	waiting, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	var mu sync.Mutex
	var versions []string
	rival := through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodHead || path.Base(r.URL.Path) != lockOfOut {
			next.ServeHTTP(w, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			if version := reply.Header().Get("ETag"); !slices.Contains(versions, version) || time.Now().After(deadline) {
				if versions = append(versions, version); len(versions) == 10 {
					giveUp()
				}
				maps.Copy(w.Header(), reply.Header())
				w.WriteHeader(reply.Code)
				return
			}
		}
	})
	rival.lockLife = time.Nanosecond
	check(t, s.locked(t.Context(), dir+"/out", func(ctx context.Context, held *lock) error {
		if err := rival.locked(waiting, dir+"/out", func(context.Context, *lock) error { return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("the rival of a live job got %v", err)
		}
		return held.renew(ctx)
	}))
}
