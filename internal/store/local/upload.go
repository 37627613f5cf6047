package local

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"kozo/internal/store"
)

// upload is a hidden file that Commit renames, unless it is in a hidden folder already. It embeds the file so that
// io.Copy can have the kernel do the copying.
type upload struct {
	*os.File
	store        *Store
	hidden, name string
	opts         store.CreateOptions
	published    bool
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string, opts store.CreateOptions) (store.Upload, error) {
	dir := path.Dir(name)
	u := &upload{store: s, hidden: path.Join(dir, ".kozo-"+rand.Text()+"._COPYING_"), name: name, opts: opts}
	if opts.Unseen {
		u.hidden = name
	}
	var err error
	if u.File, err = s.create(u.hidden, os.O_EXCL, opts.Private); errors.Is(err, fs.ErrNotExist) {
		if err = s.Mkdir(ctx, dir); err == nil {
			u.File, err = s.create(u.hidden, os.O_EXCL, opts.Private)
		}
	}
	if err != nil {
		return nil, err
	}
	return u, nil
}

func (u *upload) Commit(context.Context) error {
	if u.opts.Durable {
		if err := u.Sync(); err != nil {
			return err
		}
	}
	if err := u.Close(); err != nil {
		return err
	}
	rename := renameExclusive
	if u.opts.Replace {
		rename = unix.Renameat
	}
	if u.hidden != u.name {
		if err := u.store.rename(u.hidden, u.name, rename); err != nil {
			return err
		}
	}
	u.published = true
	// The folders above the file may be as new as it is.
	for dir := u.name; u.opts.Durable && dir != "/"; {
		dir = path.Dir(dir)
		if err := u.store.syncEntries(dir); err != nil && !errors.Is(err, unix.EROFS) {
			return err
		}
	}
	return nil
}

func (u *upload) Abort(context.Context) error {
	if u.published {
		return nil
	}
	_ = u.Close() // Commit may have closed it, and its bytes are not wanted
	return u.store.tree.removeAll(u.hidden)
}
