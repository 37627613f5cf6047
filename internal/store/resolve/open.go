package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"syscall"

	"kozo/internal/conf"
	"kozo/internal/home"
	"kozo/internal/problem"
	"kozo/internal/store"
	"kozo/internal/store/hdfs"
	"kozo/internal/store/local"
	"kozo/internal/store/s3"
)

const nameNodePort = "8020"

func isS3(scheme string) bool { return scheme == "s3" || scheme == "s3a" || scheme == "s3n" }

// root returns the root folder of a store.
func (r *Resolver) root(ctx context.Context, scheme, authority string) (store.Location, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := scheme + "://" + authority
	root, ok := r.roots[key]
	if ok {
		return root, nil
	}
	root, err := r.openLocked(ctx, scheme, authority)
	if err != nil {
		return store.Location{}, err
	}
	root.Path = "/"
	r.roots[key] = root
	return root, nil
}

func (r *Resolver) openLocked(ctx context.Context, scheme, authority string) (store.Location, error) {
	switch {
	case scheme == "file" && (authority == "" || authority == "localhost"):
		return r.onDisk("/"), nil
	case scheme == "file":
		return store.Location{}, problem.New(problem.Launch, "file://%s names a host, not a folder", authority).
			WithFix("Write three slashes and an absolute path, as in file://%s", filepath.Join(r.dir, authority))
	case scheme == "hdfs" && r.configured == "" && (authority == "" || r.standsIn(ctx, authority)):
		return r.openEmbeddedLocked()
	case scheme == "hdfs":
		return r.openHDFSLocked(ctx, authority)
	case isS3(scheme):
		bucket, err := r.openS3Locked(ctx, authority)
		return store.Location{Store: bucket, Root: scheme + "://" + authority}, err
	}
	return store.Location{}, problem.New(problem.Launch, "No FileSystem for scheme %q", scheme).
		WithFix("kozo reads file://, hdfs:// and s3:// paths")
}

// shareLocked gives every spelling of a store's name the same store, so that a file can be renamed between them.
func (r *Resolver) shareLocked(key string, open func() (store.Store, error)) (store.Store, error) {
	if s, ok := r.stores[key]; ok {
		return s, nil
	}
	s, err := open()
	if err != nil {
		return nil, err
	}
	r.stores[key] = s
	return s, nil
}

func (r *Resolver) openS3Locked(ctx context.Context, bucket string) (store.Store, error) {
	key := "s3 " + bucket
	return r.shareLocked(key, func() (store.Store, error) {
		if grant, ok := r.borrowed.S3[key]; ok {
			return s3.Borrow(ctx, bucket, r.conf, grant)
		}
		return s3.Open(ctx, bucket, r.conf)
	})
}

func hdfsKey(authority string) string {
	return "hdfs " + strings.TrimSuffix(strings.ToLower(authority), ":"+nameNodePort)
}

func (r *Resolver) openHDFSLocked(ctx context.Context, authority string) (store.Location, error) {
	if authority == "" {
		scheme, configured, _ := store.SplitURI(r.configured)
		if !strings.EqualFold(scheme, "hdfs") {
			return store.Location{}, problem.New(problem.Launch, "Incomplete HDFS URI, no host: hdfs:///, and %s is %s", defaultFS, conf.MaskText(r.configured)).
				WithFix("Write hdfs://host:port/path, or leave %s unset to use kozo's embedded store", defaultFS)
		}
		if authority = configured; authority == "" {
			return r.openEmbeddedLocked()
		}
	}
	key := hdfsKey(authority)
	cluster, err := r.shareLocked(key, func() (store.Store, error) {
		if grant, ok := r.borrowed.HDFS[key]; ok {
			return hdfs.Borrow(authority, r.conf, grant)
		}
		return hdfs.Open(ctx, authority, r.conf)
	})
	return store.Location{Store: cluster, Root: "hdfs://" + authority}, err
}

// standsIn reports whether authority is localhost with nothing listening.
func (r *Resolver) standsIn(ctx context.Context, authority string) bool {
	host, port, _ := strings.Cut(authority, ":")
	if _, lent := r.borrowed.HDFS[hdfsKey(authority)]; lent || !strings.EqualFold(host, "localhost") {
		return false
	}
	for _, loopback := range []string{"127.0.0.1", "::1"} {
		conn, err := r.dial(ctx, "tcp", net.JoinHostPort(loopback, cmp.Or(port, nameNodePort)))
		if err == nil {
			_ = conn.Close()
			return false
		}
		// A refusal, or a machine with no IPv6, shows that nothing is there. A time-out does not.
		if errno, ok := errors.AsType[syscall.Errno](err); !ok || errno.Timeout() {
			return false
		}
	}
	if r.Notify != nil {
		r.Notify(fmt.Sprintf("No cluster is configured and nothing listens at hdfs://%s, so kozo's embedded store answers for it", authority))
	}
	return true
}

func (r *Resolver) openEmbeddedLocked() (store.Location, error) {
	embedded, err := r.shareLocked("embedded", func() (store.Store, error) {
		dir, err := home.Dir()
		if err != nil {
			return nil, err
		}
		return local.Embedded(filepath.Join(dir, "store"))
	})
	return store.Location{Store: embedded, Root: local.EmbeddedRoot}, err
}

// IsEmbedded reports whether loc is on the embedded store.
func IsEmbedded(loc store.Location) bool { return loc.Root == local.EmbeddedRoot }

// IsS3 reports whether loc is in a bucket.
func IsS3(loc store.Location) bool { return strings.HasPrefix(loc.Root, "s3") }
