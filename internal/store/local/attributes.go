package local

import (
	"context"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"syscall"

	"kozo/internal/store"
)

func (s *Store) describe(file fs.FileInfo) store.Info {
	sys := file.Sys().(*syscall.Stat_t)
	info := store.Info{
		Size: file.Size(), Mode: file.Mode(), ModTime: file.ModTime(),
		Owner: cachedName(&s.users, sys.Uid, userName), Group: "supergroup",
		ID: store.FileID{Volume: uint64(sys.Dev), Number: sys.Ino}, //nolint:unconvert // Dev is narrower on macOS
	}
	if !s.embedded {
		info.Group = cachedName(&s.groups, sys.Gid, groupName)
	}
	if !file.IsDir() {
		info.Replication = 1
	} else if s.embedded {
		info.Size = 0
	}
	return info
}

func cachedName(cache *sync.Map, id uint32, lookup func(id string) string) string {
	name, ok := cache.Load(id)
	if !ok {
		name = lookup(strconv.FormatUint(uint64(id), 10))
		cache.Store(id, name)
	}
	return name.(string)
}

func userName(id string) string {
	if u, err := user.LookupId(id); err == nil {
		return u.Username
	}
	return id
}

func groupName(id string) string {
	if g, err := user.LookupGroupId(id); err == nil {
		return g.Name
	}
	return id
}

// Change implements store.Store. The embedded store has one owner, and so keeps none.
func (s *Store) Change(_ context.Context, name string, to store.Attributes) error {
	current, err := s.tree.stat(name)
	if err != nil {
		return err
	}
	if !s.embedded && to.Owner+to.Group != "" {
		if err := chown(name, to.Owner, to.Group); err != nil {
			return err
		}
	}
	if to.Mode != nil {
		mode := *to.Mode
		if s.embedded && current.IsDir() {
			mode |= 0o700 // the owner is the superuser here, and cannot be locked out
		}
		// Opening the embedded store's root to others would give away all that is in it.
		if !s.embedded || name != "/" {
			if err := s.tree.chmod(name, mode); err != nil {
				return err
			}
		}
	}
	if to.ModTime.IsZero() {
		return nil
	}
	return s.tree.touch(name, to.ModTime)
}

func chown(name, owner, group string) error {
	uid, err := numericID(owner, func() (string, error) {
		u, err := user.Lookup(owner)
		if err != nil {
			return "", err
		}
		return u.Uid, nil
	})
	if err != nil {
		return err
	}
	gid, err := numericID(group, func() (string, error) {
		g, err := user.LookupGroup(group)
		if err != nil {
			return "", err
		}
		return g.Gid, nil
	})
	if err != nil {
		return err
	}
	return os.Chown(name, uid, gid)
}

// numericID returns the id for a name or a number, and for an empty name -1, which changes nothing.
func numericID(name string, lookup func() (string, error)) (int, error) {
	if name == "" {
		return -1, nil
	}
	if id, err := strconv.Atoi(name); err == nil {
		return id, nil
	}
	id, err := lookup()
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(id)
}
