// Package hdfs is the store on a real HDFS, which it reaches by Hadoop's own protocols, with no Java.
package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"net"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store"
)

// Store is one nameservice.
type Store struct {
	settings
	root string
	dial dialFunc
	// kerberos is set if the store signs in with the user's tickets, and borrowed if with another process's token.
	kerberos bool
	tickets  tickets
	borrowed atomic.Pointer[gohdfs.Token]
	loan     loan
	idle     idleSessions
	// first is the index of the NameNode to try first.
	first atomic.Int32
	// answered is set once any call has had its reply.
	answered atomic.Bool
}

// Open returns the store for an authority: a host, a host and port, or a nameservice that c describes. It connects
// on first use.
func Open(_ context.Context, authority string, c *conf.Conf) (*Store, error) {
	s, err := newStore(authority, c)
	if err != nil {
		return nil, err
	}
	if !s.kerberos {
		s.client.User, err = simpleUser()
		return s, err
	}
	if s.security.principal+s.security.pattern == "" {
		return nil, problem.New(problem.Failure, "HDFS is set to use Kerberos, but the NameNode's principal is not known").
			WithFix("Set dfs.namenode.kerberos.principal in hdfs-site.xml.")
	}
	login, err := s.tickets.current()
	if err != nil {
		return nil, err
	}
	s.client.User = login.Credentials.UserName() + "@" + login.Credentials.Realm()
	return s, nil
}

func newStore(authority string, c *conf.Conf) (*Store, error) {
	settings, err := readSettings(authority, c)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: settings.connectTimeout}
	s := &Store{settings: settings, root: "hdfs://" + authority, dial: dialer.DialContext}
	s.kerberos, s.client.KerberosClient = s.client.KerberosClient != nil, nil
	return s, nil
}

// User is the short name under which the store acts, and so the name of its home folder in /user.
func (s *Store) User() string {
	if end := strings.IndexAny(s.client.User, "/@"); end > 0 {
		return s.client.User[:end]
	}
	return s.client.User
}

var _ store.TrashKeeper = (*Store)(nil)

// TrashInterval implements store.TrashKeeper.
func (s *Store) TrashInterval(ctx context.Context) (time.Duration, error) {
	var defaults gohdfs.ServerDefaults
	err := s.call(ctx, func(c *session) (err error) {
		defaults, err = c.ServerDefaults()
		return err
	})
	minutes := min(defaults.TrashInterval, math.MaxInt64/int64(time.Minute))
	return time.Duration(minutes) * time.Minute, failed("ask for the trash interval of", s.root, err)
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (store.Info, error) {
	status, err := s.status(ctx, name)
	if err != nil {
		return store.Info{}, failed("stat", name, err)
	}
	return describe(status), nil
}

func (s *Store) status(ctx context.Context, name string) (status fs.FileInfo, err error) {
	err = s.call(ctx, func(c *session) (err error) {
		status, err = c.Stat(name)
		return c.missingIfBelowFile(name, err)
	})
	return status, err
}

// missingIfBelowFile corrects the NameNode, which says "permission denied" of a path that leads through a file.
func (s *session) missingIfBelowFile(name string, err error) error {
	for above := cause(err); errors.Is(above, fs.ErrPermission) && name != "/"; {
		name = path.Dir(name)
		var status fs.FileInfo
		if status, above = s.Stat(name); above == nil && !status.IsDir() {
			return fs.ErrNotExist
		}
	}
	return err
}

func describe(status fs.FileInfo) store.Info {
	details := status.(*gohdfs.FileInfo)
	return store.Info{
		Name: status.Name(), Size: status.Size(), Mode: status.Mode(), ModTime: status.ModTime(),
		BlockSize: details.BlockSize(), Owner: details.Owner(), Group: details.OwnerGroup(), Replication: details.Replication(),
		ID: store.FileID{Number: identity(status)},
	}
}

// identity is the number that a file keeps for life, through renames.
func identity(status fs.FileInfo) uint64 { return status.Sys().(*gohdfs.FileStatus).GetFileId() }

// refuseErasureCoding guards every read and write. The library would treat the cells of a stripe as whole blocks.
func refuseErasureCoding(status fs.FileInfo) error {
	if status.Sys().(*gohdfs.FileStatus).GetEcPolicy() == nil {
		return nil
	}
	return problem.New(problem.Failure, "kozo can neither read nor write with erasure coding: %w", errors.ErrUnsupported).
		WithFix("Use a replicated folder. With Hadoop's own commands, hdfs ec -setPolicy -replicate -path FOLDER " +
			"makes one, and hdfs dfs -cp copies files into it.")
}

// List implements store.Store. The library asks for page after page.
func (s *Store) List(ctx context.Context, dir string) ([]store.Info, error) {
	var entries []fs.FileInfo
	err := s.call(ctx, func(c *session) error {
		folder, err := s.open(c, dir)
		if err != nil {
			return err
		}
		if !folder.Stat().IsDir() {
			return store.ErrNotDir
		}
		entries, err = folder.Readdir(0)
		return err
	})
	if err != nil {
		return nil, failed("list", dir, err)
	}
	infos := make([]store.Info, len(entries))
	for i, entry := range entries {
		infos[i] = describe(entry)
	}
	// The NameNode's order is that of signed bytes.
	slices.SortFunc(infos, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) })
	return infos, nil
}

// Mkdir implements store.Store.
func (s *Store) Mkdir(ctx context.Context, dir string) error {
	return failed("mkdir", dir, s.mkdir(ctx, dir, fs.ModePerm&^s.umask))
}

func (s *Store) mkdir(ctx context.Context, dir string, mode fs.FileMode) error {
	return s.call(ctx, func(c *session) error {
		err := c.MkdirAll(dir, mode)
		if errors.Is(c.missingIfBelowFile(dir, err), fs.ErrNotExist) {
			return store.ErrNotDir
		}
		return err
	})
}

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, name string) error {
	return s.remove(ctx, name, (*session).Remove)
}

// RemoveAll implements store.Store.
func (s *Store) RemoveAll(ctx context.Context, name string) error {
	if err := s.remove(ctx, name, (*session).RemoveAll); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Store) remove(ctx context.Context, name string, remove func(*session, string) error) error {
	if name == "/" { // the NameNode refuses, and the library reports success
		return failed("remove", name, fs.ErrPermission)
	}
	tries := 0
	return failed("remove", name, s.call(ctx, func(c *session) error {
		err := c.missingIfBelowFile(name, remove(c, name))
		if tries++; tries > 1 && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
}

// Change implements store.Store. Times are kept to the second.
func (s *Store) Change(ctx context.Context, name string, to store.Attributes) error {
	return failed("change", name, s.call(ctx, func(c *session) error {
		var status fs.FileInfo
		var err error
		if to.Replication > 0 || !to.ModTime.IsZero() || to == (store.Attributes{}) {
			status, err = c.Stat(name)
		}
		if err == nil && to.Replication > 0 && !status.IsDir() {
			err = c.SetReplication(name, uint16(min(to.Replication, 1<<15-1)))
		}
		if err == nil && !to.ModTime.IsZero() {
			err = c.Chtimes(name, status.(*gohdfs.FileInfo).AccessTime(), to.ModTime)
		}
		if err == nil && to.Mode != nil {
			bits := to.Mode.Perm()
			if *to.Mode&fs.ModeSticky != 0 {
				bits |= 0o1000
			}
			err = c.Chmod(name, bits)
		}
		if err == nil && to.Owner+to.Group != "" {
			err = c.Chown(name, to.Owner, to.Group)
		}
		return c.missingIfBelowFile(name, err)
	}))
}
