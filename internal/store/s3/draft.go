package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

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
	err := d.stage.putHidden(ctx, prefixOf(d.dir()), nil)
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
	f, err := d.add(ctx, name)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d *draft) add(ctx context.Context, name string) (*draftFile, error) {
	st := d.stage
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.aborted {
		return nil, failed("create", path.Join(st.dir, name), fs.ErrClosed)
	}
	f := &draftFile{upload: st.store.newUpload(ctx, path.Join(st.dir, name)), stage: st}
	if st.handOver != nil {
		f.begin = st.beginNoted
	}
	st.uploads[f.upload] = struct{}{}
	d.files = append(d.files, f)
	return f, nil
}

func (d *draft) Keep(ctx context.Context) error {
	for _, f := range d.files {
		if !f.whole {
			return failed("keep", "/"+f.key, errors.New("the file was not written to its end"))
		}
	}
	if d.stage.handOver != nil {
		return d.giveAway(ctx)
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
		st.forget(f)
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
