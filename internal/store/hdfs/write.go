package hdfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/problem"
	"kozo/internal/store"
	"kozo/internal/store/remote"
)

// packetSize is the most that the library sends at once. It would copy a longer write whole.
const packetSize = 64 << 10

// writer is a file that is open for writing. Its first error is final: the library cannot mend a broken pipeline.
type writer struct {
	ctx     context.Context
	store   *Store
	name    string
	session *session
	stream  *gohdfs.FileWriter
	unwatch func() bool
	// syncEvery is the block size if each block must reach the DataNodes' disks, and otherwise 0.
	syncEvery int64
	written   int64
	err       error
	ballast   *remote.Ballast
}

func (s *Store) newWriter(ctx context.Context, name string, open func(*session, *writer) error) (*writer, error) {
	w := &writer{ctx: ctx, store: s, name: name}
	var err error
	if w.session, err = s.hold(ctx, func(c *session) error {
		c.dataNode.reuse("") // a write could not be tried again if the spare socket had gone stale
		return open(c, w)
	}); err != nil {
		return nil, err
	}
	w.unwatch = context.AfterFunc(ctx, w.session.sever)
	return w, nil
}

// create starts a file at a path that nobody else uses.
func (s *Store) create(ctx context.Context, name string, opts store.CreateOptions) (*writer, error) {
	mode := 0o666 &^ s.umask
	if opts.Private {
		mode = 0o600
	}
	return s.newWriter(ctx, name, func(c *session, w *writer) error {
		defaults, err := c.ServerDefaults()
		if err != nil {
			return err
		}
		blockSize := cmp.Or(s.blockSize, defaults.BlockSize)
		if opts.Durable {
			w.syncEvery = blockSize
		}
		create := func() (*gohdfs.FileWriter, error) {
			return c.CreateFile(name, cmp.Or(s.replication, defaults.Replication), blockSize, mode)
		}
		if w.stream, err = within(c, 2*s.rpcTimeout, create); errors.Is(err, fs.ErrExist) { // left by an earlier try
			if err = c.Remove(name); err == nil {
				w.stream, err = within(c, 2*s.rpcTimeout, create)
			}
		}
		return err
	})
}

// createEmpty creates a file that will get no bytes. The session renews its lease for as long as both last.
func (s *Store) createEmpty(c *session, name string) (*gohdfs.FileWriter, error) {
	defaults, err := c.ServerDefaults()
	if err != nil {
		return nil, err
	}
	return within(c, 2*s.rpcTimeout, func() (*gohdfs.FileWriter, error) {
		return c.CreateFile(name, defaults.Replication, defaults.BlockSize, 0o600)
	})
}

func (w *writer) Write(p []byte) (int, error) {
	if w.ballast == nil && w.written >= 16*packetSize {
		w.ballast = remote.TakeBallast()
	}
	done := 0
	for done < len(p) && w.err == nil {
		piece := min(int64(len(p)-done), packetSize)
		if w.syncEvery > 0 {
			piece = min(piece, w.syncEvery-w.written%w.syncEvery)
		}
		n, err := w.stream.Write(p[done:][:piece])
		done += n
		if w.written += int64(n); err == nil && w.syncEvery > 0 && w.written%w.syncEvery == 0 {
			err = w.stream.Sync()
		}
		if err != nil {
			w.fail(err)
		}
	}
	return done, w.err
}

func (w *writer) Close() error {
	w.ballast = nil
	if w.err != nil {
		return w.err
	}
	if err := w.complete(); err != nil {
		w.fail(err)
		return w.err
	}
	if w.unwatch() {
		w.store.idle.put(w.session)
	} else {
		w.session.close()
	}
	w.err = failed("write", w.name, fs.ErrClosed)
	return nil
}

// complete waits until the NameNode has heard of the last block from a DataNode, which is often a moment after us,
// and for a NameNode that has gone away.
func (w *writer) complete() error {
	if w.syncEvery > 0 {
		if err := w.stream.Sync(); err != nil {
			return err
		}
	}
	w.session.completion = nil
	deadline := time.Now().Add(w.store.retryTime)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := w.stream.Close()
		if err == nil || !transient(err) || gohdfs.IsErrWritePipelineFailed(err) || time.Now().After(deadline) {
			return err
		}
		if err := remote.Sleep(w.ctx, pause); err != nil {
			return err
		}
	}
}

// fail lets go of the session and the stream, unless that has been done.
func (w *writer) fail(err error) {
	if w.err != nil {
		return
	}
	if w.ctx.Err() != nil {
		err = context.Cause(w.ctx)
	} else if transient(err) {
		err = problem.New(problem.Failure, "lost a DataNode or the NameNode: %w", cause(err)).
			WithFix("Try again, and check the cluster: hdfs dfsadmin -report")
	}
	w.err = failed("write", w.name, err)
	w.unwatch()
	w.session.sever()
	_ = w.stream.Abandon() // ends the library's goroutines; its call to the NameNode cannot succeed any more
	w.session.close()
}

// Append implements store.Store.
func (s *Store) Append(ctx context.Context, name string) (io.WriteCloser, error) {
	w, err := s.newWriter(ctx, name, func(c *session, w *writer) error {
		status, err := c.Stat(name)
		if err != nil {
			return c.missingIfBelowFile(name, err)
		}
		if status.IsDir() {
			return store.ErrIsDir
		}
		if err := refuseErasureCoding(status); err != nil {
			return err
		}
		w.stream, err = within(c, 2*s.rpcTimeout, func() (*gohdfs.FileWriter, error) { return c.Append(name) })
		return err
	})
	if err != nil {
		return nil, failed("append", name, err)
	}
	return w, nil
}
