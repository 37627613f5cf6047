package hdfs

import (
	"context"
	"slices"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/store/remote"
)

// call runs fn, and runs it again on a new session while it fails for want of a server. A try whose reply was lost
// may have taken effect.
func (s *Store) call(ctx context.Context, fn func(*session) error) error {
	held, err := s.hold(ctx, fn)
	if err == nil {
		s.idle.put(held)
	}
	return err
}

// hold is call, except that on success the session stays with the caller.
func (s *Store) hold(ctx context.Context, fn func(*session) error) (*session, error) {
	var since time.Time
	for failures := 1; ; failures++ {
		held, err := s.try(ctx, fn)
		if err == nil || ctx.Err() != nil || !transient(err) {
			return held, err
		}
		if failures == 1 {
			since = time.Now()
		}
		// A lone address that has never answered is more likely wrong than restarting.
		addresses, refusal := len(s.client.Addresses), s.refused(err)
		patient := s.answered.Load() || addresses > 1
		switch {
		case refusal != nil && failures > addresses:
			return nil, refusal
		case failures > addresses && (!patient || time.Since(since) > s.retryTime):
			return nil, s.unreachable(err)
		}
		if err := remote.Sleep(ctx, min(remote.Backoff(failures), s.retryTime/8)); err != nil {
			return nil, err
		}
	}
}

func (s *Store) try(ctx context.Context, fn func(*session) error) (*session, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	held := s.idle.take()
	if held == nil {
		held = &session{}
		held.life, held.sever = context.WithCancel(context.Background())
	}
	stop := context.AfterFunc(ctx, held.sever)
	err := s.connect(held)
	if err != nil {
		held.sever()
	} else {
		err = fn(held)
	}
	if refusal := held.refusal.Swap(nil); refusal != nil && err != nil && transient(err) {
		err = refusal
	}
	if !stop() {
		err = context.Cause(ctx)
	}
	switch {
	case held.Client == nil:
		return nil, err
	case ctx.Err() != nil && err != nil:
		held.close()
		return nil, err
	}
	address, _ := held.nameNode.Load().(string)
	at := int32(slices.Index(s.client.Addresses, address))
	if err != nil && transient(err) {
		s.first.Store((at + 1) % int32(len(s.client.Addresses)))
		held.close()
		return nil, err
	}
	s.first.Store(at)
	s.answered.Store(true)
	if err != nil {
		s.idle.put(held)
		return nil, err
	}
	return held, nil
}

// connect gives a new session its client, which tries the NameNodes in turn until one is active.
func (s *Store) connect(held *session) (err error) {
	if held.Client != nil {
		return nil
	}
	options, first := s.client, s.first.Load()
	options.Addresses = slices.Concat(options.Addresses[first:], options.Addresses[:first])
	options.NamenodeDialFunc = held.dialNameNode(s)
	options.DatanodeDialFunc = held.dialDataNode(s.dial, s.dataTimeout)
	held.Client, err = gohdfs.NewClient(options)
	return err
}
