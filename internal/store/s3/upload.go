package s3

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kozo/internal/store"
)

// writeGrace is how long a write on its way may outlive its caller's context. A server goes on storing what it has
// been sent after the sender hangs up, so a clean-up that overtook the write would leave it behind.
const writeGrace = 5 * time.Second

// upload is an object that nobody can see yet: the parts sent so far, and the rest in a buffer. One that never
// fills a part is written by a single request. Only Abort may be called while another method runs.
type upload struct {
	store *Store
	object
	when  condition
	begin func(context.Context, object) (id *string, err error)
	// ctx ends with the first error, which is its cause.
	ctx  context.Context
	fail context.CancelCauseFunc

	partSize int64
	buffer   []byte
	// slots has an entry for each part on its way.
	slots   chan struct{}
	sending sync.WaitGroup

	mu sync.Mutex
	// id is set while a multipart upload is open.
	id    *string
	count int32
	parts []types.CompletedPart
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string, opts store.CreateOptions) (store.Upload, error) {
	when, err := s.admit(ctx, name, opts)
	if err != nil {
		return nil, failed("create", name, err)
	}
	u := s.newUpload(ctx, name)
	u.when, u.partSize = when, max(u.partSize, opts.Size/maxParts+1)
	return u, nil
}

// admit checks that a file may be written at name, and returns the condition for the write.
func (s *Store) admit(ctx context.Context, name string, opts store.CreateOptions) (when condition, err error) {
	if !opts.Replace {
		when = ifAbsent()
	}
	if opts.Checked {
		return when, nil
	}
	if err := s.vacant(ctx, name, opts.Replace); err != nil {
		return when, err
	}
	return when, s.checkParents(ctx, name)
}

func (s *Store) newUpload(ctx context.Context, name string) *upload {
	u := &upload{store: s, object: newObject(keyOf(name)), when: ifAbsent(), begin: s.begin,
		partSize: s.partSize, slots: make(chan struct{}, s.partsAtOnce)}
	u.ctx, u.fail = context.WithCancelCause(ctx)
	return u
}

func (u *upload) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) && u.ctx.Err() == nil {
		n := int(min(int64(len(p)-done), u.partSize-int64(len(u.buffer))))
		if need := len(u.buffer) + n; need > cap(u.buffer) {
			old := u.buffer
			if need > minPartSize/8 || u.count > 0 { // no small file
				need = int(u.partSize)
			}
			u.buffer = append(newBuffer(int64(need)), old...)
			recycle(old)
		}
		u.buffer = append(u.buffer, p[done:done+n]...)
		if done += n; int64(len(u.buffer)) == u.partSize {
			u.sendPart()
		}
	}
	return done, failed("write", "/"+u.key, context.Cause(u.ctx))
}

// sendPart starts the buffer on its way, once a slot is free.
func (u *upload) sendPart() {
	data := u.buffer
	u.buffer = nil
	select {
	case u.slots <- struct{}{}:
	case <-u.ctx.Done():
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ctx.Err() != nil {
		return
	}
	if u.id == nil {
		var err error
		if u.id, err = u.begin(u.ctx, u.object); err != nil {
			u.fail(err)
			return
		}
	}
	// Doubling lets a file of unknown length reach S3's largest size within the number of parts that it allows.
	if u.count++; u.count%(maxParts/10) == 0 {
		u.partSize = min(2*u.partSize, maxPartSize)
	}
	input := &s3.UploadPartInput{Bucket: &u.store.bucket, Key: &u.key, UploadId: u.id, PartNumber: new(u.count), Body: bytes.NewReader(data)}
	u.sending.Go(func() {
		defer func() { <-u.slots }()
		ctx, cancel := outlast(u.ctx, writeGrace)
		defer cancel()
		reply, err := u.store.client.UploadPart(ctx, input)
		if err == nil && reply.ETag == nil {
			err = errors.New("the server gave a part no ETag")
		}
		if err != nil {
			u.fail(err)
			return
		}
		recycle(data)
		u.mu.Lock()
		defer u.mu.Unlock()
		u.parts = append(u.parts, types.CompletedPart{PartNumber: input.PartNumber, ETag: reply.ETag})
	})
}

// outlast returns a context that ends a while after its parent.
func outlast(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

// finish waits until the server has every byte, except that a file with no parts stays in memory if it may.
func (u *upload) finish(mayStay bool) error {
	if len(u.buffer) > 0 && (u.count > 0 || !mayStay) {
		u.sendPart()
	}
	u.sending.Wait()
	err := context.Cause(u.ctx)
	u.fail(fs.ErrClosed)
	return failed("write", "/"+u.key, err)
}

// publish makes a finished upload visible.
func (u *upload) publish(ctx context.Context) error {
	if u.count == 0 {
		return u.store.put(ctx, u.object, u.buffer, u.when)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.id == nil {
		return fs.ErrClosed
	}
	err := u.store.complete(ctx, u.object, u.id, u.parts, u.when)
	if err == nil {
		u.id = nil
	}
	return err
}

func (u *upload) Commit(ctx context.Context) error {
	if err := u.finish(true); err != nil {
		return err
	}
	if err := u.publish(ctx); err != nil {
		return failed("create", "/"+u.key, err)
	}
	recycle(u.buffer)
	u.buffer = nil
	return nil
}

func (u *upload) Abort(ctx context.Context) error {
	u.fail(errors.New("the upload was aborted"))
	u.mu.Lock()
	id := u.id // no part starts from here on
	u.mu.Unlock()
	if id == nil {
		return nil
	}
	u.sending.Wait()
	if err := u.store.abortUpload(ctx, u.key, id); err != nil {
		return failed("abort the upload of", "/"+u.key, err)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.id = nil
	return nil
}
