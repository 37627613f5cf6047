// Package s3 is the store on a bucket of Amazon S3, or of a server that speaks its protocol.
//
// The path /a/b is the key a/b. A folder exists while some key lies below it; an empty one is kept by a marker, an
// empty object whose key ends in a slash, as Hadoop's S3A keeps it.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os/user"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store"
)

// Store is one bucket.
type Store struct {
	settings
	client *s3.Client
	bucket string
	// owner is shown as the owner and the group of everything.
	owner string
	// lockLife is how long a lock may go without renewal before its holder counts as dead.
	lockLife time.Duration
	// certificates is the file of authorities that the user's AWS settings name, if any.
	certificates string
	borrowed     borrowedKeys
}

// Open returns the store for a bucket, once the server has answered.
func Open(ctx context.Context, bucket string, c *conf.Conf) (*Store, error) {
	return open(ctx, bucket, c, nil)
}

func open(ctx context.Context, bucket string, c *conf.Conf, grant *Grant) (*Store, error) {
	if bucket == "" || strings.ContainsAny(bucket, "@:") { // not shown, since it may hold a secret
		return nil, problem.New(problem.Failure, "an S3 URI must have a bucket's name, and nothing else, before its path").
			WithFix("Write s3://BUCKET/path. Give keys in the environment or as fs.s3a.access.key and fs.s3a.secret.key.")
	}
	c = forBucket(c, bucket)
	settings, err := readSettings(c)
	if err != nil {
		return nil, err
	}
	s := &Store{settings: settings, bucket: bucket, lockLife: 15 * time.Second}
	if current, err := user.Current(); err == nil {
		s.owner = current.Username
	}
	if err := s.connect(ctx, c, grant); err != nil {
		return nil, fmt.Errorf("bucket %s: %w", bucket, err)
	}
	return s, nil
}

func keyOf(name string) string { return name[1:] }

// prefixOf is how the keys below a folder begin, and the key of its marker.
func prefixOf(dir string) string { return keyOf(strings.TrimSuffix(dir, "/") + "/") }

func (s *Store) fileInfo(name string, size *int64, modified *time.Time) store.Info {
	// Listings may be more exact than HEAD, and the two must agree.
	when := aws.ToTime(modified).Truncate(time.Second).Local()
	return store.Info{Name: name, Size: aws.ToInt64(size), Mode: 0o666, ModTime: when, Owner: s.owner, Group: s.owner, Replication: 1}
}

func (s *Store) folderInfo(name string) store.Info {
	return store.Info{Name: name, Mode: fs.ModeDir | 0o777, ModTime: time.Unix(0, 0), Owner: s.owner, Group: s.owner}
}

// head returns nil if there is no such object.
func (s *Store) head(ctx context.Context, key string) (*s3.HeadObjectOutput, error) {
	if key == "" {
		return nil, nil
	}
	found, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: &key})
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return found, err
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (store.Info, error) {
	object, err := s.head(ctx, keyOf(name))
	if object != nil {
		return s.fileInfo(path.Base(name), object.ContentLength, object.LastModified), nil
	}
	// A user who may list only some prefixes is refused the HEAD of a key that is not there.
	if err == nil || hasStatus(err, http.StatusForbidden) {
		folder, listErr := s.isFolder(ctx, name)
		if folder {
			return s.folderInfo(path.Base(name)), nil
		}
		err = cmp.Or(listErr, err, fs.ErrNotExist)
	}
	return store.Info{}, failed("stat", name, err)
}

// vacant fails with fs.ErrExist if anything is at name, other than a file that may be replaced.
func (s *Store) vacant(ctx context.Context, name string, replace bool) error {
	info, err := s.Stat(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && (info.IsDir() || !replace):
		return fs.ErrExist
	}
	return err
}

// checkParents fails with store.ErrNotDir if name leads through a file. It stops where the user may not look.
func (s *Store) checkParents(ctx context.Context, name string) error {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		info, err := s.Stat(ctx, dir)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case errors.Is(err, fs.ErrPermission):
			return nil
		case err == nil && !info.IsDir():
			return store.ErrNotDir
		default:
			return err
		}
	}
}

// Mkdir implements store.Store.
func (s *Store) Mkdir(ctx context.Context, dir string) error {
	info, err := s.Stat(ctx, dir)
	switch {
	case err == nil && !info.IsDir():
		err = fs.ErrExist
	case errors.Is(err, fs.ErrNotExist):
		if err = s.checkParents(ctx, dir); err == nil {
			err = s.mark(ctx, dir)
		}
	}
	return failed("mkdir", dir, err)
}

// mark writes a folder's marker.
func (s *Store) mark(ctx context.Context, dir string) error {
	return s.put(ctx, object{key: prefixOf(dir)}, nil, condition{})
}

// Append implements store.Store.
func (s *Store) Append(_ context.Context, name string) (io.WriteCloser, error) {
	return nil, failed("append", name, fmt.Errorf("objects on S3 cannot grow: %w", errors.ErrUnsupported))
}

// Change implements store.Store. S3 keeps none of the attributes.
func (s *Store) Change(ctx context.Context, name string, _ store.Attributes) error {
	_, err := s.Stat(ctx, name)
	return failed("change", name, err)
}

// each calls fn for the items, many at once, and starts no more after an error. Calls under way are left to finish,
// so that the caller knows what was done.
func each[T any](items []T, fn func(T) error) error {
	calls, sound := errgroup.WithContext(context.Background())
	calls.SetLimit(32)
	for _, item := range items {
		calls.Go(func() error {
			if sound.Err() != nil {
				return nil
			}
			return fn(item)
		})
	}
	return calls.Wait()
}
