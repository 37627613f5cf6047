// Package resolve finds the store that a name means, and opens each store once, when it is first named.
package resolve

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store"
	"kozo/internal/store/local"
)

const defaultFS = "fs.defaultFS"

// Resolver is a store.Resolver. It is safe for concurrent use.
type Resolver struct {
	// Notify, if set before the first Resolve, is told when the embedded store answers for hdfs://localhost.
	Notify func(message string)

	conf *conf.Conf
	dir  string
	// configured is fs.defaultFS, or empty. bare is the URI of the store that bare paths are on.
	configured, bare string
	disk             *local.Store
	// dial finds out whether anything listens on localhost.
	dial func(ctx context.Context, network, address string) (net.Conn, error)

	mu sync.Mutex
	// roots holds the root folder of each store by the scheme and authority that named it.
	roots  map[string]store.Location
	stores map[string]store.Store
	// borrowed is empty unless Borrow has been called.
	borrowed Grant
}

// Native returns the resolver of kozo's own commands. A bare path is a local file, relative to dir, unless the
// command line itself sets fs.defaultFS.
func Native(c *conf.Conf, dir string) *Resolver {
	r := Hadoop(c, dir)
	if !c.Given(defaultFS) {
		r.bare = "file:///"
	}
	return r
}

// Hadoop returns the resolver of the Hadoop face. A bare path is on fs.defaultFS, or on the embedded store if that
// is not set. A relative path starts at dir on the local disk, and at the user's home folder elsewhere.
func Hadoop(c *conf.Conf, dir string) *Resolver {
	r := &Resolver{conf: c, dir: dir, bare: "hdfs:///", disk: local.New(), roots: map[string]store.Location{}, stores: map[string]store.Store{}}
	r.dial = (&net.Dialer{Timeout: 2 * time.Second}).DialContext
	if name := strings.TrimSpace(c.Get(defaultFS)); name != "" {
		r.configured = conf.FileSystemURI(name)
		r.bare = r.configured
	}
	return r
}

// Resolve implements store.Resolver.
func (r *Resolver) Resolve(ctx context.Context, name string) (store.Location, error) {
	if name == "" {
		return store.Location{}, problem.New(problem.Usage, "Can not create a Path from an empty string")
	}
	scheme, authority, file := store.SplitURI(name)
	if scheme == "" {
		if scheme, authority, _ = store.SplitURI(r.bare); scheme == "" {
			return store.Location{}, problem.New(problem.Launch, "%s is %q, which is not a URI", defaultFS, r.bare).
				WithFix("Write it as hdfs://host:port or file:///")
		}
	}
	root, err := r.root(ctx, strings.ToLower(scheme), authority)
	switch {
	case err != nil:
		return store.Location{}, err
	case file == "" && root.IsLocal(): // an unset variable, most likely, so neither this folder nor the root is meant
		return store.Location{}, problem.New(problem.Usage, "%s names no path", name).
			WithFix("Write an absolute path after it, as in file://%s", filepath.Join(r.dir, "data"))
	case path.IsAbs(file), file == "" && (authority == "" || isS3(scheme)):
		return root.Join(file), nil
	case root.IsLocal():
		return r.onDisk(file), nil
	}
	return r.Home(root).Join(file), nil
}

// Local is Resolve for a name that is a local file if it is bare, such as the source of -put.
func (r *Resolver) Local(ctx context.Context, name string) (store.Location, error) {
	if scheme, _, _ := store.SplitURI(name); scheme != "" || name == "" {
		return r.Resolve(ctx, name)
	}
	return r.onDisk(name), nil
}

func (r *Resolver) onDisk(name string) store.Location {
	dir := r.dir
	if path.IsAbs(name) {
		dir = "/"
	} else if strings.HasPrefix(path.Clean(name), "..") {
		// The parent of a folder that was entered by a link is the parent of its target.
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
	}
	return store.Location{Store: r.disk, Root: store.LocalRoot, Path: path.Join(dir, name)}
}

// Home returns the user's home folder on the store of loc.
func (r *Resolver) Home(loc store.Location) store.Location {
	if dir, err := os.UserHomeDir(); err == nil && loc.IsLocal() {
		return r.onDisk(dir)
	}
	name := UserName()
	// With Kerberos, the ticket says who the user is.
	if s, ok := loc.Store.(interface{ User() string }); ok {
		name = s.User()
	}
	loc.Path = path.Join("/", r.conf.String("dfs.user.home.dir.prefix", "/user"), name)
	return loc
}

// UserName is who Hadoop takes the user for when there is no Kerberos.
func UserName() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "nobody"
}

// Close closes every store that was opened.
func (r *Resolver) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	for _, s := range r.stores {
		if closer, ok := s.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	clear(r.stores)
	clear(r.roots)
	return err
}
