package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kozo/internal/store"
)

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, name string) error {
	info, err := s.Stat(ctx, name)
	key := keyOf(name)
	if err == nil && info.IsDir() {
		key = prefixOf(name)
		var objects []types.Object
		objects, err = s.below(ctx, name, 2)
		if err == nil && (name == "/" || slices.ContainsFunc(keysOf(objects), func(other string) bool { return other != key })) {
			err = store.ErrNotEmpty
		}
	}
	if err == nil {
		err = s.deleteKey(ctx, key)
	}
	if err == nil {
		err = s.keepParent(ctx, name)
	}
	return failed("remove", name, err)
}

// RemoveAll implements store.Store. As in Hadoop, it refuses to empty the bucket.
func (s *Store) RemoveAll(ctx context.Context, name string) error {
	if name == "/" {
		return failed("remove", name, fs.ErrPermission)
	}
	info, err := s.Stat(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
	case info.IsDir():
		err = s.deleteBelow(ctx, name)
	default:
		err = s.deleteKey(ctx, keyOf(name))
	}
	if err == nil {
		err = s.keepParent(ctx, name)
	}
	return failed("remove", name, err)
}

var _ store.BulkRemover = (*Store)(nil)

// RemoveFiles implements store.BulkRemover.
func (s *Store) RemoveFiles(ctx context.Context, names []string) error {
	keys, onePerFolder := make([]string, len(names)), map[string]string{}
	for i, name := range names {
		keys[i], onePerFolder[path.Dir(name)] = keyOf(name), name
	}
	err := s.deleteKeys(ctx, keys)
	if err == nil {
		err = each(slices.Collect(maps.Values(onePerFolder)), func(name string) error { return s.keepParent(ctx, name) })
	}
	return failed("remove", "files from "+s.bucket, err)
}

// keepParent saves the folder of a path that is gone from vanishing with its last key.
func (s *Store) keepParent(ctx context.Context, name string) error {
	exists, err := s.isFolder(ctx, path.Dir(name))
	if err == nil && !exists {
		err = s.mark(ctx, path.Dir(name))
	}
	if errors.Is(cause(err), fs.ErrPermission) {
		return nil
	}
	return err
}

func (s *Store) deleteBelow(ctx context.Context, dir string) error {
	var deleteErr error
	err := s.pages(ctx, s3.ListObjectsV2Input{Prefix: new(prefixOf(dir))}, func(page *s3.ListObjectsV2Output) bool {
		deleteErr = s.deleteKeys(ctx, keysOf(page.Contents))
		return deleteErr == nil
	})
	return cmp.Or(err, deleteErr)
}

func keysOf(objects []types.Object) []string {
	keys := make([]string, len(objects))
	for i, object := range objects {
		keys[i] = *object.Key
	}
	return keys
}

func (s *Store) deleteKey(ctx context.Context, key string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
	return err
}

func (s *Store) deleteKeys(ctx context.Context, keys []string) error {
	// The request for many keys is XML, in which a control character would turn into another key.
	var plain []types.ObjectIdentifier
	var odd []string
	for _, key := range keys {
		if len(keys) == 1 || strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsPrint(r) }) {
			odd = append(odd, key)
		} else {
			plain = append(plain, types.ObjectIdentifier{Key: &key})
		}
	}
	for batch := range slices.Chunk(plain, maxKeys) {
		input := &s3.DeleteObjectsInput{Bucket: &s.bucket, Delete: &types.Delete{Objects: batch, Quiet: new(true)}}
		// Older servers insist on Content-MD5.
		reply, err := s.client.DeleteObjects(ctx, input, s3.WithAPIOptions(smithyhttp.AddContentChecksumMiddleware))
		if err != nil {
			return err
		}
		for _, refused := range reply.Errors { // on its own, a key gets retries and a proper error
			odd = append(odd, aws.ToString(refused.Key))
		}
	}
	return each(odd, func(key string) error { return s.deleteKey(ctx, key) })
}
