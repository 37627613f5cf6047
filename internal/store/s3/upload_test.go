package s3

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"kozo/internal/store"
	"kozo/internal/store/storetest"
)

func TestAbortDoesNotOvertakeAPart(t *testing.T) {
	direct, dir := plain(t)
	arrived := make(chan struct{})
	var stored atomic.Bool
	s := through(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.URL.Query().Has("partNumber"):
			// A server that has the whole part stores it, whether or not the sender still listens.
			part, _ := io.ReadAll(r.Body)
			r = r.WithContext(context.WithoutCancel(r.Context()))
			r.Body = io.NopCloser(bytes.NewReader(part))
			close(arrived)
			time.Sleep(100 * time.Millisecond)
			stored.Store(true)
		case r.Method == http.MethodDelete && !stored.Load():
			t.Error("the abort came before the part was stored")
		}
		next.ServeHTTP(w, r)
	})
	ctx, cancel := context.WithCancel(t.Context())
	upload := must(s.Create(ctx, dir+"/f", store.CreateOptions{}))(t)
	must(upload.Write(storetest.Noise(minPartSize + 1)))(t)
	<-arrived
	cancel()
	check(t, upload.Abort(t.Context()))
	wantUploads(t, direct, dir+"/f", 0)
}
