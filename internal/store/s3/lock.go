package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"kozo/internal/store/remote"
	"kozo/internal/store/staging"
)

// lock is the right to fill a path: a hidden sibling object that only one client can create. Its holder rewrites it
// every few seconds, and a lock that stays the same for longer is taken over. Every write names the version that it
// replaces, so there is one holder at a time, and a holder learns when it has been displaced.
type lock struct {
	store *Store
	object
	renewal sync.Mutex
}

// locked runs fn with the lock on a path at which nothing is, or fails with fs.ErrExist. If the lock is lost, fn's
// context ends.
func (s *Store) locked(ctx context.Context, name string, fn func(context.Context, *lock) error) error {
	l := &lock{store: s, object: newObject(keyOf(strings.TrimSuffix(staging.Prefix(name), "-") + ".lock"))}
	if err := l.acquire(ctx); err != nil {
		return err
	}
	held, end := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for remote.Sleep(held, s.lockLife/5) == nil {
			if err := l.renew(context.WithoutCancel(ctx)); err != nil {
				end(err)
			}
		}
	})
	err := s.vacant(held, name, false)
	if err == nil {
		err = fn(held, l)
	}
	if err != nil && held.Err() != nil {
		err = context.Cause(held)
	}
	end(nil)
	renewing.Wait()
	// A lock that stays behind costs the next client a wait, and no more.
	_ = s.withdraw(ctx, l.object)
	return err
}

func (l *lock) write(ctx context.Context, when condition) error {
	err := l.store.put(ctx, l.object, []byte(rand.Text()), when)
	if hasStatus(err, http.StatusNotFound) && when.ifMatch != nil {
		return fs.ErrExist // the version is gone, as if it had been replaced
	}
	return err
}

func (l *lock) acquire(ctx context.Context) error {
	var seen string
	var since time.Time
	when := ifAbsent()
	for waits := 0; ; waits++ {
		if err := l.write(ctx, when); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := remote.Sleep(ctx, remote.Backoff(min(waits, 4))); err != nil {
			return err
		}
		holder, err := l.store.head(ctx, l.key)
		switch when = ifAbsent(); {
		case err != nil:
			return err
		case holder == nil:
		case aws.ToString(holder.ETag) != seen:
			seen, since = aws.ToString(holder.ETag), time.Now()
		case time.Since(since) > l.store.lockLife:
			when = condition{ifMatch: holder.ETag}
		}
	}
}

// renew fails unless the lock is still held.
func (l *lock) renew(ctx context.Context) error {
	l.renewal.Lock()
	defer l.renewal.Unlock()
	// Some servers let If-Match pass when there is no object at all.
	etag, err := l.store.written(ctx, l.object)
	if etag != nil {
		err = l.write(ctx, condition{ifMatch: etag})
	}
	if etag == nil && err == nil || errors.Is(err, fs.ErrExist) {
		return refusal{"another client has taken over the path", fs.ErrExist}
	}
	return err
}

// withdraw deletes the object at o's key if it is o.
func (s *Store) withdraw(ctx context.Context, o object) error {
	ctx = context.WithoutCancel(ctx)
	etag, err := s.written(ctx, o)
	if etag == nil {
		return err
	}
	return s.deleteKey(ctx, o.key)
}
