package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"kozo/internal/history"
	"kozo/internal/id"
	"kozo/internal/report"
)

const (
	// serveDelay spares a tiny job the making of a server. A browser that comes sooner waits in the socket's queue.
	serveDelay = 50 * time.Millisecond
	// farewell is how long a job that is being watched waits for the page to fetch its end.
	farewell = 2 * time.Second
)

// Tracker serves the pages for as long as a job runs. The zero value is ready.
type Tracker struct {
	mu     sync.Mutex
	port   *sharedPort
	start  *time.Timer
	server *http.Server
	closed bool
	// watched is when a page last saw the job running, and sawEnd takes word that one has seen it ended.
	watched time.Time
	sawEnd  chan struct{}
}

// Track returns the job's tracking URL, or "" if the user has turned the pages off. Call it once.
func (t *Tracker) Track(job id.Job) (string, error) {
	wanted, err := wantedPort()
	if errors.Is(err, errOff) {
		return "", nil
	}
	if err == nil {
		t.port, err = joinPort(wanted)
	}
	if err != nil {
		return "", fmt.Errorf("the job has no web page: %w", err)
	}
	url := t.port.jobAddress(job)
	t.sawEnd = make(chan struct{}, 1)
	t.start = time.AfterFunc(serveDelay, func() {
		t.serve((&server{key: t.port.key, served: func(view *report.View) { t.noteWatcher(job, view) }}).http())
	})
	return url, nil
}

// TrackingURL returns the address at which a running job, or `kozo ui`, serves a job's page. It is empty if the pages
// are off, or have never been served from this machine.
func TrackingURL(job id.Job) string {
	if _, err := wantedPort(); err != nil {
		return ""
	}
	port, err := lastPort()
	if err != nil {
		return ""
	}
	return port.jobAddress(job)
}

func (t *Tracker) noteWatcher(job id.Job, view *report.View) {
	if view.ID != job {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if view.State == history.Running {
		t.watched = time.Now()
	} else if len(t.sawEnd) == 0 {
		t.sawEnd <- struct{}{}
	}
}

// serve waits for this process's turn at the port, and serves it until Close.
func (t *Tracker) serve(server *http.Server) {
	waited := t.port.listener == nil
	failed := waited && t.port.awaitTurn() != nil
	t.mu.Lock()
	if failed || t.closed || waited && t.port.takeOver() != nil {
		t.port.close()
		t.mu.Unlock()
		return
	}
	t.server = server
	t.mu.Unlock()
	_ = server.Serve(t.port.listener) // It ends with Close.
}

// Close passes the port on. Call it after the job's history is closed.
func (t *Tracker) Close() {
	if t.port == nil {
		return
	}
	if t.start != nil && t.start.Stop() {
		t.port.close()
		return
	}
	t.mu.Lock()
	server, watched := t.server, t.watched
	t.closed = true
	t.mu.Unlock()
	if server == nil {
		return // serve will find it closed.
	}
	if watched.IsZero() {
		server.Close()
	} else {
		ctx, cancel := context.WithDeadline(context.Background(), watched.Add(farewell))
		defer cancel()
		select {
		case <-t.sawEnd:
		case <-ctx.Done():
		}
		_ = server.Shutdown(ctx) // The process is about to end.
	}
	t.port.close()
}
