package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"kozo/internal/store"
	"kozo/internal/store/staging"
)

const (
	marker = "_SUCCESS"
	// A file of up to smallFile bytes waits in memory for the commit, which takes one request instead of three,
	// while all such files of the job come to no more than smallFiles.
	smallFile, smallFiles = 256 << 10, 8 << 20
)

// stage is a job's output as uploads to their final keys, which nobody sees until Commit completes them. No byte is
// copied, apart from the side files that scripts put in the hidden sibling folder.
type stage struct {
	store       *Store
	dir, hidden string
	inMemory    atomic.Int64

	mu sync.Mutex
	// uploads are all that were started and not discarded.
	uploads map[*upload]struct{}
	kept    []*draft
	aborted bool
}

// Stage implements store.Store.
func (s *Store) Stage(ctx context.Context, dir, tag string) (store.Staging, error) {
	st := &stage{store: s, dir: dir, hidden: staging.Prefix(dir) + tag, uploads: map[*upload]struct{}{}}
	err := s.vacant(ctx, dir, false)
	if err == nil {
		err = s.checkParents(ctx, dir)
	}
	if err == nil { // a job that may not write here should learn so before it runs
		err = s.mark(ctx, st.hidden)
	}
	if err != nil {
		return nil, failed("create", dir, err)
	}
	return st, nil
}

func (st *stage) Draft(attempt string) store.Draft { return &draft{stage: st, attempt: attempt} }

func (st *stage) Commit(ctx context.Context, marked bool) error {
	entries, err := st.entries(ctx, marked)
	if err == nil {
		err = st.store.locked(ctx, st.dir, func(ctx context.Context, held *lock) error { return st.store.publish(ctx, held, entries) })
	}
	if err != nil {
		return failed("create", st.dir, err)
	}
	// The output stands, whatever becomes of the leftovers. Abort tries again and reports.
	_ = st.Abort(ctx)
	return nil
}

// entries lists the output. Of two files with one name, the one that was kept later wins, as in Hadoop.
func (st *stage) entries(ctx context.Context, marked bool) ([]entry, error) {
	s, prefix := st.store, prefixOf(st.dir)
	objects, err := s.below(ctx, st.hidden, 0)
	if err != nil {
		return nil, err
	}
	sideFiles := map[string][]entry{}
	for _, key := range keysOf(objects) {
		if attempt, name, _ := strings.Cut(strings.TrimPrefix(key, prefixOf(st.hidden)), "/"); name != "" {
			sideFiles[attempt] = append(sideFiles[attempt], s.copyOf(key, prefix+name))
		}
	}

	st.mu.Lock()
	defer st.mu.Unlock()
	if st.aborted {
		return nil, fs.ErrClosed
	}
	byKey := map[string]entry{}
	for _, d := range st.kept {
		for _, side := range sideFiles[d.attempt] {
			byKey[side.key] = side
		}
		for _, f := range d.files {
			byKey[f.key] = entry{f.object, f.publish}
		}
	}
	if marked {
		byKey[prefix+marker] = s.emptyEntry(prefix + marker)
	} else if len(byKey) == 0 {
		byKey[prefix] = s.emptyEntry(prefix)
	}
	return slices.Collect(maps.Values(byKey)), nil
}

func (st *stage) Abort(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	st.mu.Lock()
	st.aborted = true
	uploads := slices.Collect(maps.Keys(st.uploads))
	st.mu.Unlock()
	if err := each(uploads, func(u *upload) error { return u.Abort(ctx) }); err != nil {
		return err
	}
	return failed("remove", st.hidden, st.store.deleteBelow(ctx, st.hidden))
}

type draft struct {
	stage    *stage
	attempt  string
	prepared bool
	kept     bool
	files    []*draftFile
}

func (d *draft) dir() string { return path.Join(d.stage.hidden, d.attempt) }

func (d *draft) URI() string { return "s3a://" + d.stage.store.bucket + d.dir() }

func (d *draft) Prepare(ctx context.Context) error {
	if d.prepared {
		return nil
	}
	err := d.stage.store.mark(ctx, d.dir())
	d.prepared = err == nil
	return failed("mkdir", d.dir(), err)
}

func (d *draft) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, fmt.Errorf("%q cannot name a file in the output folder", name)
	}
	if err := d.Prepare(ctx); err != nil {
		return nil, err
	}
	st := d.stage
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.aborted {
		return nil, failed("create", path.Join(st.dir, name), fs.ErrClosed)
	}
	f := &draftFile{upload: st.store.newUpload(ctx, path.Join(st.dir, name)), stage: st}
	st.uploads[f.upload] = struct{}{}
	d.files = append(d.files, f)
	return f, nil
}

func (d *draft) Keep(context.Context) error {
	for _, f := range d.files {
		if !f.whole {
			return failed("keep", "/"+f.key, errors.New("the file was not written to its end"))
		}
	}
	d.stage.mu.Lock()
	defer d.stage.mu.Unlock()
	d.stage.kept, d.kept = append(d.stage.kept, d), true
	return nil
}

func (d *draft) Discard(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if d.kept {
		return nil
	}
	st := d.stage
	for _, f := range d.files {
		if err := f.Abort(ctx); err != nil {
			return err
		}
		st.inMemory.Add(-f.held)
		st.mu.Lock()
		delete(st.uploads, f.upload)
		st.mu.Unlock()
	}
	d.files = nil
	return failed("remove", d.dir(), st.store.deleteBelow(ctx, d.dir()))
}

// draftFile is an upload that Close leaves unpublished.
type draftFile struct {
	*upload
	stage *stage
	whole bool
	// held is the file's share of stage.inMemory.
	held int64
}

func (f *draftFile) Close() error {
	if f.whole {
		return failed("close", "/"+f.key, fs.ErrClosed)
	}
	if size := int64(len(f.buffer)); f.count == 0 && size <= smallFile && f.held == 0 {
		if f.stage.inMemory.Add(size) <= smallFiles {
			spare := f.buffer
			f.buffer, f.held = bytes.Clone(spare), size
			recycle(spare)
		} else {
			f.stage.inMemory.Add(-size)
		}
	}
	err := f.finish(f.held > 0)
	f.whole = err == nil
	return err
}
