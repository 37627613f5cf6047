package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/problem"
	"kozo/internal/store"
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

// transient reports whether err is anything but a verdict. The library flattens most network errors to text.
func transient(err error) bool {
	if exception, ok := errors.AsType[javaException](err); ok {
		return className(exception) == "RetriableException"
	}
	if _, ok := errors.AsType[*problem.Error](err); ok {
		return false
	}
	return !slices.ContainsFunc(
		[]error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, store.ErrIsDir, store.ErrNotDir},
		func(verdict error) bool { return errors.Is(err, verdict) })
}

func (s *Store) unreachable(err error) error {
	failure := problem.New(problem.Failure, "gave up on HDFS at %s: %w", strings.Join(s.client.Addresses, " and "), cause(err))
	switch {
	case s.answered.Load():
		return failure.WithFix("Check the NameNodes and DataNodes: hdfs dfsadmin -report")
	case s.kerberos || s.borrowed.Load() != nil:
		return failure.WithFix("Check that a NameNode is active there.")
	}
	return failure.WithFix("Check that this is the RPC address of an active NameNode. " +
		"If the cluster uses Kerberos, set HADOOP_CONF_DIR to its configuration.")
}

// javaException is an error that a server threw.
type javaException interface {
	error
	gohdfs.Error
}

func className(exception javaException) string {
	return exception.Exception()[strings.LastIndexByte(exception.Exception(), '.')+1:]
}

// cause strips the library's own mention of the path, and puts a Java exception into words.
func cause(err error) error {
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost layer is to go
		err = inner.Err
	}
	exception, ok := errors.AsType[javaException](err)
	if !ok {
		return err
	}
	switch className(exception) {
	case "FileNotFoundException":
		return syscall.ENOENT
	case "ParentNotDirectoryException":
		return store.ErrNotDir
	case "AccessControlException":
		return syscall.EACCES
	}
	message, _, _ := strings.Cut(exception.Message(), "\n")
	return fmt.Errorf("%s: %s", className(exception), message)
}

// failed is the form in which every error leaves the package. It is nil if err is.
func failed(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: cause(err)}
}
