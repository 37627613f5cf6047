package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"kozo/internal/store/remote"
	"kozo/internal/store/staging"
)

// Rename implements store.Store. The library's rename replaces a file or an empty folder, so the look at the target
// and the rename are made under a lock.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	lock := strings.TrimSuffix(staging.Prefix(to), "-") + ".lock"
	return failed("rename", from+" to "+to, s.locked(ctx, lock, func() error { return s.rename(ctx, from, to, false) }))
}

// rename takes no lock. If it may replace, it replaces only a file.
func (s *Store) rename(ctx context.Context, from, to string, replace bool) error {
	sent := false
	return s.call(ctx, func(c *session) error {
		if sent {
			if _, err := c.Stat(from); errors.Is(err, fs.ErrNotExist) {
				_, err = c.Stat(to) // only the reply was lost
				return err
			}
		}
		if err := c.vacant(to, replace); err != nil {
			return err
		}
		err := c.Rename(from, to)
		if sent = true; err != nil && !transient(err) && errors.Is(c.vacant(to, replace), fs.ErrExist) {
			return fs.ErrExist // to the NameNode, a target that has just appeared is a bare IOException
		}
		return err
	})
}

// vacant fails with fs.ErrExist if anything is at name, other than a file that may be replaced.
func (s *session) vacant(name string, replace bool) error {
	status, err := s.Stat(name)
	switch {
	case errors.Is(s.missingIfBelowFile(name, err), fs.ErrNotExist):
		return nil
	case err == nil && (status.IsDir() || !replace):
		return fs.ErrExist
	}
	return err
}

// locked runs fn, which takes a few calls, while it holds the lock: an empty file that only one client can create.
func (s *Store) locked(ctx context.Context, lock string, fn func() error) error {
	if err := s.acquire(ctx, lock); err != nil {
		return err
	}
	// A lock that stays behind costs the next client a wait, and no more.
	defer s.RemoveAll(context.WithoutCancel(ctx), lock) //nolint:errcheck // see above
	return fn()
}

func (s *Store) acquire(ctx context.Context, lock string) error {
	var holder uint64
	var since time.Time
	for waits := 0; ; waits++ {
		// The file is never closed: removing it ends its lease.
		err := s.call(ctx, func(c *session) error {
			_, err := s.createEmpty(c, lock)
			return err
		})
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		status, err := s.status(ctx, lock)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
		case identity(status) != holder:
			holder, since = identity(status), time.Now()
		case time.Since(since) > s.lockLife:
			err = s.breakLock(ctx, lock, holder)
		default:
			err = remote.Sleep(ctx, remote.Backoff(min(waits/4, 3)))
		}
		if err != nil {
			return err
		}
	}
}

// breakLock removes a dead client's lock. That takes a lock too, or the slower of two clients would remove the new
// lock of the faster.
func (s *Store) breakLock(ctx context.Context, lock string, holder uint64) error {
	return s.locked(ctx, fmt.Sprintf("%s.%d", lock, holder), func() error {
		if status, err := s.status(ctx, lock); err == nil && identity(status) == holder {
			return s.RemoveAll(ctx, lock)
		}
		return nil
	})
}
