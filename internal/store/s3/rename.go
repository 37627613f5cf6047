package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kozo/internal/store"
)

// Rename implements store.Store. The server copies every object, with _SUCCESS files last, and only then are the
// originals deleted. Each file appears whole, but a folder appears file by file.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	return failed("rename", from+" to "+to, s.rename(ctx, from, to))
}

func (s *Store) rename(ctx context.Context, from, to string) error {
	info, err := s.Stat(ctx, from)
	if err != nil {
		return err
	}
	if parent, err := s.Stat(ctx, path.Dir(to)); err != nil {
		return err
	} else if !parent.IsDir() {
		return store.ErrNotDir
	}
	if strings.HasPrefix(keyOf(to), prefixOf(from)) {
		return fmt.Errorf("a folder cannot move into itself: %w", fs.ErrInvalid)
	}
	return s.locked(ctx, to, func(ctx context.Context, held *lock) error {
		keys := []string{keyOf(from)}
		if info.IsDir() {
			objects, err := s.below(ctx, from, 0)
			if err != nil {
				return err
			}
			keys = keysOf(objects)
		}
		copies := make([]entry, len(keys))
		for i, key := range keys {
			copies[i] = s.copyOf(key, keyOf(to)+strings.TrimPrefix(key, keyOf(from)), ifAbsent())
		}
		if err := s.publish(ctx, held, copies); err != nil {
			return err
		}
		if err := s.deleteKeys(ctx, keys); err != nil {
			return err
		}
		return s.keepParent(ctx, from)
	})
}

var _ store.Copier = (*Store)(nil)

// Copy implements store.Copier.
func (s *Store) Copy(ctx context.Context, from, to string, opts store.CreateOptions) error {
	when, err := s.admit(ctx, to, opts)
	if err == nil {
		err = s.copyOf(keyOf(from), keyOf(to), when).publish(ctx)
	}
	return failed("copy", from+" to "+to, err)
}

// copyOf is the entry that has the server copy an object.
func (s *Store) copyOf(from, to string, when condition) entry {
	target := newObject(to)
	return entry{target, func(ctx context.Context) error {
		if strings.HasSuffix(from, "/") {
			return s.put(ctx, target, nil, condition{})
		}
		original, err := s.head(ctx, from)
		if original == nil {
			return cmp.Or(err, fs.ErrNotExist)
		}
		target := target
		target.like = original
		source := new(strings.ReplaceAll(url.QueryEscape(s.bucket+"/"+from), "+", "%20"))
		if aws.ToInt64(original.ContentLength) > s.copyLimit {
			return s.copyInParts(ctx, source, target, when)
		}
		_, err = s.client.CopyObject(ctx, &s3.CopyObjectInput{
			Bucket: &s.bucket, Key: &to, CopySource: source, CopySourceIfMatch: original.ETag, IfNoneMatch: when.ifNoneMatch,
			MetadataDirective: types.MetadataDirectiveReplace, Metadata: target.metadata(),
			ContentType: original.ContentType, ContentEncoding: original.ContentEncoding,
			ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey, ACL: s.acl, StorageClass: s.storageClass,
		})
		return s.settle(ctx, target, err)
	}}
}

func (s *Store) copyInParts(ctx context.Context, source *string, target object, when condition) error {
	id, err := s.begin(ctx, target)
	if err != nil {
		return err
	}
	size := *target.like.ContentLength
	step := max(s.copyLimit, size/maxParts+1)
	parts := make([]types.CompletedPart, (size+step-1)/step)
	starts := make([]int64, len(parts))
	for i := range starts {
		starts[i] = int64(i) * step
	}
	err = each(starts, func(start int64) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		ctx, cancel := outlast(ctx, writeGrace)
		defer cancel()
		number := new(int32(start/step + 1))
		reply, err := s.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
			Bucket: &s.bucket, Key: &target.key, UploadId: id, PartNumber: number, CopySource: source,
			CopySourceIfMatch: target.like.ETag, CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", start, min(start+step, size)-1)),
		})
		if err == nil && reply.CopyPartResult != nil {
			parts[start/step].ETag = reply.CopyPartResult.ETag
		}
		parts[start/step].PartNumber = number
		return err
	})
	if err == nil {
		err = s.complete(ctx, target, id, parts, when)
	}
	if err != nil {
		return errors.Join(cause(err), cause(s.abortUpload(ctx, target.key, id)))
	}
	return nil
}
