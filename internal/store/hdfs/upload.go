package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path"

	"kozo/internal/store"
)

// upload is a hidden file that Commit renames, unless it is in a hidden folder already.
type upload struct {
	*writer
	hidden    string
	replace   bool
	published bool
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string, opts store.CreateOptions) (store.Upload, error) {
	dir := path.Dir(name)
	if err := s.writableFolder(ctx, dir); err != nil {
		return nil, failed("create", name, err)
	}
	hidden := path.Join(dir, ".kozo-"+rand.Text()+"._COPYING_")
	if opts.Unseen {
		hidden = name
	} else if !opts.Checked && (opts.Size == 0 || opts.Size > packetSize) {
		// Commit looks again. This look saves sending a large file in vain.
		if err := s.call(ctx, func(c *session) error { return c.vacant(name, opts.Replace) }); err != nil {
			return nil, failed("create", name, err)
		}
	}
	w, err := s.create(ctx, hidden, opts)
	if err != nil {
		if ctx.Err() != nil { // the call may have got through
			err = errors.Join(err, s.RemoveAll(context.WithoutCancel(ctx), hidden))
		}
		return nil, failed("create", name, err)
	}
	w.name = name
	return &upload{writer: w, hidden: hidden, replace: opts.Replace}, nil
}

// writableFolder makes dir if it is missing, and checks that its files would be replicated.
func (s *Store) writableFolder(ctx context.Context, dir string) error {
	status, err := s.status(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.Mkdir(ctx, dir); err == nil {
			status, err = s.status(ctx, dir)
		}
	}
	switch {
	case err != nil:
		return err
	case !status.IsDir():
		return store.ErrNotDir
	}
	return refuseErasureCoding(status)
}

func (u *upload) Commit(ctx context.Context) error {
	if err := u.Close(); err != nil {
		return err
	}
	var err error
	if u.hidden != u.name {
		err = u.store.rename(ctx, u.hidden, u.name, u.replace)
	}
	u.published = err == nil
	return failed("create", u.name, err)
}

func (u *upload) Abort(ctx context.Context) error {
	if u.published {
		return nil
	}
	u.fail(fs.ErrClosed)
	return u.store.RemoveAll(context.WithoutCancel(ctx), u.hidden)
}
