package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"kozo/internal/store"
)

// folder is all of a draft but Keep. It makes folders one at a time, so that it cannot bring back a hidden folder
// that the job has removed.
type folder struct {
	disk Disk
	dir  store.Location
	made bool
}

func (f *folder) URI() string { return f.dir.String() }

func (f *folder) mkdir(ctx context.Context, dir string) error {
	if err := f.disk.Mkdir(ctx, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (f *folder) Prepare(ctx context.Context) error {
	if f.made {
		return nil
	}
	err := f.mkdir(ctx, f.dir.Path)
	f.made = err == nil
	return err
}

func (f *folder) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, fmt.Errorf("%q cannot name a file in the output folder", name)
	}
	if err := f.Prepare(ctx); err != nil {
		return nil, err
	}
	for i, c := range name {
		if c != '/' {
			continue
		}
		if err := f.mkdir(ctx, f.dir.Join(name[:i]).Path); err != nil {
			return nil, err
		}
	}
	return f.disk.Create(ctx, f.dir.Join(name).Path)
}

func (f *folder) Discard(ctx context.Context) error {
	return f.dir.Store.RemoveAll(context.WithoutCancel(ctx), f.dir.Path)
}

// draft is a draft of the job's own process.
type draft struct {
	folder
	staging *staging
}

func (d *draft) useSpare(ctx context.Context) {
	if !d.made {
		spare, ok := d.staging.takeSpare()
		d.made = ok && d.dir.Store.Rename(ctx, spare, d.dir.Path) == nil
	}
}

func (d *draft) Prepare(ctx context.Context) error {
	d.useSpare(ctx)
	return d.folder.Prepare(ctx)
}

func (d *draft) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	d.useSpare(ctx)
	return d.folder.Create(ctx, name)
}

func (d *draft) Keep(ctx context.Context) error {
	if !d.made {
		// A script may have made the folder itself.
		if _, err := d.dir.Store.Stat(ctx, d.dir.Path); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	if used, err := d.staging.makeOutput(ctx, d); used || err != nil {
		return err
	}
	if err := d.staging.move(ctx, d.dir.Path, d.staging.output, d.staging.lockAndMerge); err != nil {
		return err
	}
	if !d.made {
		return d.Discard(ctx)
	}
	d.staging.addSpare(d.dir.Path)
	return nil
}
