package s3

import (
	"context"
	"errors"
	"path"
	"sync"
)

// entry is an object that is ready to appear.
type entry struct {
	object
	publish func(context.Context) error
}

func (s *Store) emptyEntry(key string) entry {
	o := newObject(key)
	return entry{o, func(ctx context.Context) error {
		return s.put(ctx, o, nil, ifAbsent())
	}}
}

// publish makes the entries appear, and the _SUCCESS files among them only when all others have and the lock is
// still held. If it fails, it takes back those that did. A crash leaves some whole files and no _SUCCESS.
func (s *Store) publish(ctx context.Context, held *lock, entries []entry) error {
	var files, markers []entry
	for _, e := range entries {
		if path.Base(e.key) == marker {
			markers = append(markers, e)
		} else {
			files = append(files, e)
		}
	}
	var mu sync.Mutex
	var tried [2][]object
	round := func(n int, entries []entry) error {
		return each(entries, func(e entry) error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			mu.Lock()
			tried[n] = append(tried[n], e.object)
			mu.Unlock()
			// A cancelled request could still take effect after it had been taken back.
			return e.publish(context.WithoutCancel(ctx))
		})
	}
	err := round(0, files)
	if err == nil {
		err = held.renew(ctx)
	}
	if err == nil {
		err = round(1, markers)
	}
	if err == nil {
		return nil
	}
	for _, objects := range [][]object{tried[1], tried[0]} {
		if undoErr := each(objects, func(o object) error { return s.withdraw(ctx, o) }); undoErr != nil {
			return errors.Join(cause(err), failed("take back", "what was written", undoErr))
		}
	}
	return err
}
