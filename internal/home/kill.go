package home

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A kill request is a file in the job's folder, which the job's own process turns into a signal to itself. No process
// id changes hands, so none can be stale or belong to another container or machine that shares the directory.
const (
	killFile = "kill"
	killPoll = 50 * time.Millisecond
)

// Kill asks the job to end, and waits until it has or ctx is done. The request stands even then.
// A job that is not running is left as it is.
func (e Entry) Kill(ctx context.Context) error {
	if !e.Running() {
		return nil
	}
	if err := os.WriteFile(filepath.Join(e.Dir, killFile), nil, 0o600); err != nil {
		return fmt.Errorf("ask %s to end: %w", e.ID, err)
	}
	for e.Running() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s to end: %w", e.ID, context.Cause(ctx))
		case <-time.After(killPoll / 5):
		}
	}
	return nil
}

// watchForKill sends this process SIGTERM once if a request appears before stop returns.
func (e Entry) watchForKill() (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-quit:
				return
			case <-time.After(killPoll):
			}
			if _, err := os.Lstat(filepath.Join(e.Dir, killFile)); err == nil {
				_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // A process may always signal itself.
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}
