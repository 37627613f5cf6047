package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kozo/internal/problem"
	"kozo/internal/store"
	"kozo/internal/store/remote"
)

const (
	// firstRange is fetched by Open, so that a small file takes one request, and after each jump.
	firstRange = 256 << 10
	// The bytes on their way are an eighth of those read in a row, within these bounds. Little is then fetched in
	// vain past the end of a split, and a long copy still gets several streams.
	minAhead, maxAhead = 2 << 20, 16 << 20
)

// file reads an object as a queue of ranges that are fetched ahead of the reader, several at once.
type file struct {
	ctx   context.Context
	store *Store
	name  string
	size  int64
	// etag ties every range to the object that was opened.
	etag *string
	// queue holds adjoining ranges. run is where the reads began to follow on from each other.
	queue  []*span
	run    int64
	closed bool
}

// span is a range of the object. Its data and err may be read once done is closed.
type span struct {
	start, end int64
	data       []byte
	err        error
	done       chan struct{}
	cancel     context.CancelFunc
}

// Open implements store.Store. ctx governs the file's reads.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	if name == "/" {
		return nil, failed("open", name, store.ErrIsDir)
	}
	f := &file{ctx: ctx, store: s, name: name}
	first := f.fetch(0, firstRange)
	<-first.done
	switch err := first.err; {
	case err == nil:
		first.end = int64(len(first.data))
		f.queue = append(f.queue, first)
		return f, nil
	case hasStatus(err, http.StatusRequestedRangeNotSatisfiable): // an empty object has no first byte
		first.drop()
		return f, nil
	case hasStatus(err, http.StatusNotFound):
		if folder, _ := s.isFolder(ctx, name); folder {
			first.err = store.ErrIsDir
		}
	}
	first.drop()
	return nil, failed("open", name, first.err)
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case f.closed:
		return 0, failed("read", f.name, fs.ErrClosed)
	case offset < 0:
		return 0, failed("read", f.name, fs.ErrInvalid)
	}
	for done := 0; done < len(p); {
		at := offset + int64(done)
		if at >= f.size {
			return done, io.EOF
		}
		current := f.advance(at)
		if <-current.done; current.err != nil {
			f.dropFirst(len(f.queue))
			return done, failed("read", f.name, current.err)
		}
		done += copy(p[done:], current.data[at-current.start:])
	}
	return len(p), nil
}

// advance returns the range that holds at, and keeps the queue behind it filled.
func (f *file) advance(at int64) *span {
	if n := len(f.queue); n == 0 || at < f.queue[0].start || at > f.queue[n-1].end {
		f.dropFirst(n)
		f.queue, f.run = append(f.queue, f.fetch(at, min(at+firstRange, f.size))), at
	}
	if at-f.run >= firstRange/2 {
		ahead := min(max((at-f.run)/8, minAhead), maxAhead)
		for end := f.queue[len(f.queue)-1].end; end < min(at+ahead, f.size); {
			next := f.fetch(end, min(end+max(ahead/4>>20, 1)<<20, f.size))
			f.queue, end = append(f.queue, next), next.end
		}
	}
	for at >= f.queue[0].end {
		f.dropFirst(1)
	}
	return f.queue[0]
}

func (f *file) dropFirst(n int) {
	for _, unwanted := range f.queue[:n] {
		unwanted.drop()
	}
	f.queue = f.queue[n:]
}

func (r *span) drop() {
	r.cancel()
	<-r.done
	recycle(r.data)
	r.data = nil
}

// fetch starts on a range. The SDK retries a request; a body that breaks off is taken up here where it stopped.
func (f *file) fetch(start, end int64) *span {
	ctx, cancel := context.WithCancel(f.ctx)
	r := &span{start: start, end: end, data: newBuffer(end - start), done: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(r.done)
		for failures := 1; ; failures++ {
			had := len(r.data)
			var body io.ReadCloser
			if body, r.err = f.request(ctx, start+int64(had), end); r.err != nil {
				return
			}
			n, err := io.ReadFull(body, r.data[had:min(end, f.size)-start])
			body.Close()
			if r.data = r.data[:had+n]; err == nil {
				return
			}
			if n >= firstRange/4 { // real progress earns a fresh count
				failures = 0
			}
			if failures >= f.store.attempts {
				r.err = fmt.Errorf("the reply broke off %d times: %s", failures, err.Error())
				return
			}
			if r.err = remote.Sleep(ctx, remote.Backoff(failures)); r.err != nil {
				return
			}
		}
	}()
	return r
}

// request asks for a range. The first reply, which comes before Open returns, settles the object's size and version.
func (f *file) request(ctx context.Context, start, end int64) (io.ReadCloser, error) {
	reply, err := f.store.client.GetObject(ctx, &s3.GetObjectInput{
		Bucket: &f.store.bucket, Key: new(keyOf(f.name)), IfMatch: f.etag, Range: new(fmt.Sprintf("bytes=%d-%d", start, end-1)),
	})
	if f.size > 0 && (hasStatus(err, http.StatusPreconditionFailed) || hasStatus(err, http.StatusRequestedRangeNotSatisfiable)) {
		return nil, errReplaced()
	} else if err != nil {
		return nil, err
	}
	if err := f.check(reply, start); err != nil {
		reply.Body.Close()
		return nil, err
	}
	return reply.Body, nil
}

func (f *file) check(reply *s3.GetObjectOutput, start int64) error {
	if reply.Metadata["x-amz-cek-alg"]+reply.Metadata["x-amz-key"]+reply.Metadata["x-amz-3"] != "" {
		return fmt.Errorf("the object was encrypted by its writer: %w", errors.ErrUnsupported)
	}
	got, total, ranged := strings.Cut(aws.ToString(reply.ContentRange), "/")
	size, err := strconv.ParseInt(total, 10, 64)
	switch {
	case !ranged && start == 0 && reply.ContentLength != nil: // the whole object, which starts where it should
		size = *reply.ContentLength
	case err != nil || size < 0 || !strings.HasPrefix(got, fmt.Sprintf("bytes %d-", start)):
		return fmt.Errorf("asked for the bytes from %d, and got the range %q", start, aws.ToString(reply.ContentRange))
	}
	if f.size == 0 {
		f.size, f.etag = size, reply.ETag
	} else if size != f.size || aws.ToString(reply.ETag) != aws.ToString(f.etag) {
		return errReplaced()
	}
	return nil
}

func errReplaced() error {
	return problem.New(problem.Failure, "the file was replaced while it was read")
}

func (f *file) Close() error {
	f.dropFirst(len(f.queue))
	f.closed = true
	return nil
}
