package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sort"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/problem"
	"kozo/internal/store"
)

// maxSkip is the longest jump ahead that is read through. A longer one starts a new stream.
const maxSkip = 256 << 10

// file reads one stream for as long as the reads follow on from each other. The DataNode sends ahead of the reader
// until the socket's buffers are full, so reading ahead costs no memory here and no copy.
//
// The stream is never moved once it runs: the library's seek takes an offset in the file for one in the block.
type file struct {
	// length is fixed when the file is first opened, and -1 until then.
	length int64
	ctx    context.Context
	store  *Store
	name   string
	status fs.FileInfo
	closed bool

	session *session
	stream  *gohdfs.FileReader
	at      int64
	started bool
	// finished is set if the stream has given the last byte of its last block.
	finished bool
	// unwatch undoes the tie between ctx and the session.
	unwatch func() bool
}

// Open implements store.Store. The file keeps the length that it has now, and ctx governs its reads.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	f := &file{ctx: ctx, store: s, name: name, length: -1}
	if err := f.connect(func() error { return nil }); err != nil {
		return nil, failed("open", name, err)
	}
	return f, nil
}

func (s *Store) open(c *session, name string) (*gohdfs.FileReader, error) {
	stream, err := within(c, 2*s.rpcTimeout, func() (*gohdfs.FileReader, error) { return c.Open(name) })
	return stream, c.missingIfBelowFile(name, err)
}

// connect opens the file afresh and takes a first step, both as often as need be.
func (f *file) connect(step func() error) error {
	held, err := f.store.hold(f.ctx, func(c *session) error {
		stream, err := f.store.open(c, f.name)
		if err != nil {
			return err
		}
		if err := f.check(stream.Stat()); err != nil {
			return err
		}
		f.session, f.stream, f.at, f.started, f.finished = c, stream, 0, false, false
		err = lookUpBlocks(stream) // now, while the name still means this file
		if err == nil && f.length < 0 {
			f.length, err = readableLength(stream)
		}
		if err == nil {
			err = step()
		}
		if err != nil {
			stream.Close()
		}
		return err
	})
	if f.session = held; err == nil {
		f.unwatch = context.AfterFunc(f.ctx, held.sever)
	}
	return err
}

// readableLength includes what another client has flushed to a file that it has not closed, which no listing shows.
// The library tells that only by how far it lets a stream seek.
func readableLength(stream *gohdfs.FileReader) (int64, error) {
	listed := stream.Stat().Size()
	beyond := func(extra int) bool {
		_, err := stream.Seek(listed+int64(extra)+1, io.SeekStart)
		return err != nil
	}
	if beyond(0) {
		return listed, nil
	}
	extra := sort.Search(1<<40, beyond)
	_, err := stream.Seek(0, io.SeekStart)
	return listed + int64(extra), err
}

func (f *file) check(status fs.FileInfo) error {
	switch {
	case status.IsDir():
		return store.ErrIsDir
	case f.status == nil:
		f.status = status
	case identity(status) != identity(f.status) || status.Size() < f.status.Size():
		return problem.New(problem.Failure, "the file was replaced or cut short while it was read")
	}
	return refuseErasureCoding(status)
}

func (f *file) disconnect() {
	if f.session == nil {
		return
	}
	if f.finished {
		f.session.dataNode.spare()
	}
	f.stream.Close()
	if f.unwatch() {
		f.store.idle.put(f.session)
	} else {
		f.session.close()
	}
	f.session = nil
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case f.closed:
		return 0, failed("read", f.name, fs.ErrClosed)
	case offset < 0:
		return 0, failed("read", f.name, fs.ErrInvalid)
	}
	want := int(min(int64(len(p)), max(f.length-offset, 0)))
	done := 0
	step := func() error {
		n, err := f.read(p[done:want], offset+int64(done))
		done += n
		return err
	}
	for done < want {
		gap := offset + int64(done) - f.at
		if f.session != nil && (!f.started || 0 <= gap && gap <= maxSkip) && step() == nil {
			continue
		}
		f.disconnect()
		if err := f.connect(step); err != nil {
			return done, failed("read", f.name, err)
		}
	}
	if done < len(p) {
		return done, io.EOF
	}
	return done, nil
}

// read returns some bytes or an error, never both.
func (f *file) read(p []byte, offset int64) (int, error) {
	var err error
	if !f.started {
		_, err = f.stream.Seek(offset, io.SeekStart)
	} else if offset > f.at {
		_, err = io.CopyN(io.Discard, f.stream, offset-f.at)
	}
	if err != nil {
		return 0, err
	}
	cuts := f.session.cuts.Load()
	n, err := f.stream.Read(p)
	f.started, f.at = true, offset+int64(n)
	if err == nil && f.session.cuts.Load() != cuts {
		// The library hands over what it had of a packet without testing its checksums.
		err = errors.New("lost the connection to a DataNode")
	}
	if err != nil {
		return 0, err
	}
	f.finished = f.at == f.length && f.length == f.stream.Stat().Size()
	return n, nil
}

func (f *file) Close() error {
	f.disconnect()
	f.closed = true
	return nil
}
