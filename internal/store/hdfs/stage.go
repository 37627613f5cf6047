package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/store"
	"kozo/internal/store/staging"
)

// leaseName is the file in a hidden folder that its job keeps open while it lives. A minute after the job's last
// sign of life, the NameNode lets another client append to it.
const leaseName = ".lease"

// stage is the HDFS side of a staging.Backend.
type stage struct {
	disk
	dir, hidden string

	mu    sync.Mutex
	lease *session
	// parents are the folders that were made for the output, innermost first.
	parents []string
}

// Stage implements store.Store. It also removes what killed jobs left while building the same output.
func (s *Store) Stage(ctx context.Context, dir, tag string) (store.Staging, error) {
	if err := s.call(ctx, func(c *session) error { return c.vacant(dir, false) }); err != nil {
		return nil, failed("create", dir, err)
	}
	st := &stage{disk: disk{s}, dir: dir, hidden: staging.Prefix(dir) + tag}
	s.sweep(ctx, staging.Prefix(dir))
	if err := st.claim(ctx); err != nil {
		_ = st.Release(context.WithoutCancel(ctx)) // the first error says why
		return nil, failed("create", dir, err)
	}
	return staging.New(ctx, store.Location{Store: s, Root: s.root, Path: st.hidden}, st)
}

// Branch implements store.Store.
func (s *Store) Branch(ctx context.Context, dir, tag string, handOver store.HandOver) (store.Drafter, error) {
	hidden := store.Location{Store: s, Root: s.root, Path: staging.Prefix(dir) + tag}
	return staging.Branch(ctx, hidden, leaseName, disk{s}, handOver)
}

// claim makes the hidden folder and takes its lease.
func (st *stage) claim(ctx context.Context) (err error) {
	s := st.store
	for dir := path.Dir(st.dir); ; dir = path.Dir(dir) {
		if _, err := s.status(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		st.parents = append(st.parents, dir)
	}
	if err := s.writableFolder(ctx, path.Dir(st.dir)); err != nil {
		return err
	}
	if err := s.mkdir(ctx, st.hidden, 0o700); err != nil {
		return err
	}
	name := path.Join(st.hidden, leaseName)
	st.lease, err = s.hold(ctx, func(c *session) error {
		if err := c.RemoveAll(name); err != nil { // left by an earlier try
			return err
		}
		_, err := s.createEmpty(c, name)
		return err
	})
	return err
}

// sweep removes the hidden folders that start with prefix and whose jobs are dead. What it cannot remove is in
// nobody's way.
func (s *Store) sweep(ctx context.Context, prefix string) {
	dir, start := path.Split(prefix)
	entries, _ := s.List(ctx, path.Clean(dir))
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name, start) {
			continue
		}
		_ = s.call(ctx, func(c *session) error {
			take := func() (*gohdfs.FileWriter, error) { return c.Append(path.Join(dir, entry.Name, leaseName)) }
			if _, err := within(c, 2*s.rpcTimeout, take); err != nil {
				return err
			}
			return c.RemoveAll(dir + entry.Name)
		})
	}
}

// disk is a staging.Disk.
type disk struct{ store *Store }

func (d disk) Mkdir(ctx context.Context, dir string) error {
	return failed("mkdir", dir, d.store.call(ctx, func(c *session) error { return c.Mkdir(dir, fs.ModePerm&^d.store.umask) }))
}

// Sync has nothing to do, since Create syncs each block.
func (d disk) Sync(string) error { return nil }

func (d disk) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	w, err := d.store.create(ctx, name, store.CreateOptions{Durable: true})
	if err != nil {
		return nil, failed("create", name, err)
	}
	return w, nil
}

func (st *stage) Publish(ctx context.Context, folder string) error {
	if err := st.store.Rename(ctx, folder, st.dir); err != nil {
		return failed("create", st.dir, err)
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.parents = nil
	return nil
}

func (st *stage) Release(ctx context.Context) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.lease != nil {
		st.lease.close()
		st.lease = nil
	}
	if err := st.store.RemoveAll(ctx, st.hidden); err != nil {
		return err
	}
	for _, dir := range st.parents {
		_ = st.store.Remove(ctx, dir) // it stays if something else has come to use it
	}
	st.parents = nil
	return nil
}
