package s3

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kozo/internal/store"
	"kozo/internal/store/remote/faulty"
	"kozo/internal/store/storetest"
)

// firstTries spoils the first try of every request, which the SDK numbers in a header.
func firstTries(spoil meddler) meddler {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.Header.Get("Amz-Sdk-Request"), "attempt=1;") {
			spoil(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func TestJobOutlastsAFaultInEveryRequest(t *testing.T) {
	for name, spoil := range map[string]meddler{
		"slow down":    func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, 503, "SlowDown") },
		"too many":     func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, 429, "Busy") },
		"server error": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { refuse(w, 500, "InternalError") },
		"request lost": func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
		"reply lost": func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		},
		"reply cut": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = w.Write(reply.Body.Next(max(reply.Body.Len()/2, reply.Body.Len()-100)))
			if r.Header.Get("Range") != "" && reply.Body.Len() < 100 {
				_, _ = reply.Body.WriteTo(w) // a read that is taken up again is a first try too
			}
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			direct, dir := plain(t)
			s := through(t, firstTries(spoil))
			check(t, must(build(t.Context(), s, dir+"/out", "job", mixedSizes()))(t).Commit(t.Context(), true))
			check(t, s.Rename(t.Context(), dir+"/out", dir+"/moved"))
			storetest.WantNames(t, direct, dir, "moved")
			for name, data := range mixedSizes() {
				storetest.WantFile(t, s, dir+"/moved/"+name, data)
				wantUploads(t, direct, dir+"/out/"+name, 0)
			}
		})
	}
}

func behindProxy(t *testing.T, definitions ...string) (*Store, *faulty.Proxy) {
	t.Helper()
	proxy := faulty.Start(t, strings.TrimPrefix(endpoint(t), "http://"))
	return must(openReal(t, append(definitions, "fs.s3a.endpoint=http://"+proxy.Address)...))(t), proxy
}

func TestReadsOutlastConnectionsThatBreakOff(t *testing.T) {
	for name, action := range map[string]faulty.Action{"cut": faulty.Cut, "silent": faulty.Swallow} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			direct, dir := plain(t)
			data := storetest.Noise(3 << 20)
			check(t, storetest.Put(t.Context(), direct, dir+"/f", data))
			s, proxy := behindProxy(t, "fs.s3a.connection.timeout=300")
			proxy.Set(func(p faulty.Piece) faulty.Action {
				if p.Before < 400<<10 {
					return faulty.Pass
				}
				return action
			})
			storetest.WantFile(t, s, dir+"/f", data)
		})
	}
}

// Only what is meant to time out goes through the hasty store: a busy server may be as slow as a silent one.
func TestSilentServerIsAClearFailure(t *testing.T) {
	t.Parallel()
	direct, dir := plain(t)
	check(t, storetest.Put(t.Context(), direct, dir+"/f", storetest.Noise(1<<20)))
	f := must(direct.Open(t.Context(), dir+"/f"))(t).(*file)
	defer f.Close()
	u := direct.newUpload(t.Context(), dir+"/new")
	must(u.Write(storetest.Noise(minPartSize + 1)))(t)
	u.sending.Wait()

	proxy := faulty.Start(t, strings.TrimPrefix(endpoint(t), "http://"))
	settings := []string{"fs.s3a.endpoint=http://" + proxy.Address, "fs.s3a.connection.timeout=300ms", "fs.s3a.attempts.maximum=2"}
	hasty, err := openReal(t, settings...)
	for tries := 0; err != nil && tries < 100; tries++ {
		hasty, err = openReal(t, settings...)
	}
	check(t, err)
	proxy.Set(faulty.Always(faulty.Swallow))
	f.store, u.store = hasty, hasty
	_, err = f.ReadAt(make([]byte, 1), firstRange)
	storetest.WantProblem(t, err, "timeout", "")
	storetest.WantProblem(t, u.Commit(t.Context()), "timeout", "")

	u.store = direct
	check(t, u.Abort(t.Context()))
	wantUploads(t, direct, dir+"/new", 0)
}

func TestCancelledWritesEndBeforeTheyAreClearedUp(t *testing.T) {
	for name, act := range map[string]func(ctx context.Context, s *Store, dir string){
		"attempt": func(ctx context.Context, s *Store, dir string) {
			staged := must(s.Stage(ctx, dir+"/out", "job"))(t)
			_ = staged.Draft("attempt").Prepare(ctx) // it may or may not have been in time
			check(t, staged.Abort(ctx))
		},
		"copy": func(ctx context.Context, s *Store, dir string) {
			if err := s.Copy(ctx, dir+"/f", dir+"/copy", store.CreateOptions{}); !errors.Is(err, context.Canceled) {
				t.Errorf("Copy gave %v", err)
			}
		},
	} {
		direct, dir := plain(t)
		check(t, storetest.Put(t.Context(), direct, dir+"/f", storetest.Noise(minPartSize+1)))
		ctx, cancel := context.WithCancel(t.Context())
		var unapplied atomic.Int32
		act(ctx, through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodPut && path.Base(r.URL.Path) == name {
				unapplied.Add(1)
				cancel()
				time.Sleep(100 * time.Millisecond)
				unapplied.Add(-1)
			} else if r.Method == http.MethodDelete && unapplied.Load() > 0 {
				t.Errorf("the clearing up overtook the %s", name)
			}
			next.ServeHTTP(w, r)
		}, "fs.s3a.multipart.threshold=5m"), dir)
		cancel()
		storetest.WantNames(t, direct, dir, "f")
		wantUploads(t, direct, dir+"/copy", 0)
	}
}

func TestCancellingInterruptsAWait(t *testing.T) {
	s, proxy := behindProxy(t, "fs.s3a.connection.timeout=24h")
	ctx, cancel := context.WithCancel(t.Context())
	proxy.Set(func(faulty.Piece) faulty.Action { cancel(); return faulty.Swallow })
	if _, err := s.Open(ctx, "/f"); !errors.Is(err, context.Canceled) {
		t.Errorf("Open gave %v", err)
	}
}

func TestServerThatIgnoresRangesGivesNoWrongBytes(t *testing.T) {
	data := storetest.Noise(1 << 20)
	s := through(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Length", "1048576")
		_, _ = w.Write(data)
	})
	_, err := storetest.Get(t.Context(), s, "/f")
	storetest.WantProblem(t, err, "asked for the bytes from", "")
}
