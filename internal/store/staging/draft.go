package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"kozo/internal/store"
)

type draft struct {
	staging *staging
	dir     store.Location
	made    bool
}

func (d *draft) URI() string { return d.dir.String() }

func (d *draft) Prepare(ctx context.Context) error {
	if d.made {
		return nil
	}
	if spare, ok := d.staging.takeSpare(); ok && d.dir.Store.Rename(ctx, spare, d.dir.Path) == nil {
		d.made = true
		return nil
	}
	err := d.dir.Store.Mkdir(ctx, d.dir.Path)
	d.made = err == nil
	return err
}

func (d *draft) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, fmt.Errorf("%q cannot name a file in the output folder", name)
	}
	if err := d.Prepare(ctx); err != nil {
		return nil, err
	}
	file := d.dir.Join(name)
	if strings.Contains(name, "/") {
		if err := file.Store.Mkdir(ctx, file.Parent().Path); err != nil {
			return nil, err
		}
	}
	return d.staging.backend.Create(ctx, file.Path)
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

func (d *draft) Discard(ctx context.Context) error {
	return d.dir.Store.RemoveAll(context.WithoutCancel(ctx), d.dir.Path)
}
