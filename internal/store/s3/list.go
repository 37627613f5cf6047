package s3

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"kozo/internal/problem"
	"kozo/internal/store"
)

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) ([]store.Info, error) {
	prefix, exists := prefixOf(dir), dir == "/"
	var entries []store.Info
	err := s.pages(ctx, s3.ListObjectsV2Input{Prefix: &prefix, Delimiter: new("/")}, func(page *s3.ListObjectsV2Output) bool {
		exists = exists || len(page.Contents)+len(page.CommonPrefixes) > 0
		for _, object := range page.Contents {
			// The second kind of marker is that of Amazon EMR and the old s3n.
			if name := strings.TrimPrefix(*object.Key, prefix); name != "" && !strings.HasSuffix(name, "_$folder$") {
				entries = append(entries, s.fileInfo(name, object.Size, object.LastModified))
			}
		}
		for _, folder := range page.CommonPrefixes {
			entries = append(entries, s.folderInfo(strings.TrimSuffix(strings.TrimPrefix(*folder.Prefix, prefix), "/")))
		}
		return true
	})
	if err == nil && !exists {
		if _, err = s.Stat(ctx, dir); err == nil {
			err = store.ErrNotDir
		}
	}
	for _, entry := range entries {
		// To follow such a name would lead out of the folder, and to leave it out would lose data in a move.
		if entry.Name == "." || !fs.ValidPath(entry.Name) || strings.Contains(entry.Name, "/") {
			err = problem.New(problem.Failure, "the keys that begin with %q cannot be written as paths", prefix+entry.Name+"/").
				WithFix("Rename them with an S3 tool, or name a folder that does not hold them.")
		}
	}
	if err != nil {
		return nil, failed("list", dir, err)
	}
	slices.SortStableFunc(entries, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// pages visits the pages of a listing, until visit returns false.
func (s *Store) pages(ctx context.Context, query s3.ListObjectsV2Input, visit func(*s3.ListObjectsV2Output) bool) error {
	query.Bucket, query.EncodingType = &s.bucket, types.EncodingTypeUrl // XML cannot carry every key
	for pages := s3.NewListObjectsV2Paginator(s.client, &query); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		if page.EncodingType == types.EncodingTypeUrl {
			if err := decodeKeys(page); err != nil {
				return err
			}
		}
		if !visit(page) {
			break
		}
	}
	return nil
}

func decodeKeys(page *s3.ListObjectsV2Output) error {
	var errs []error
	decode := func(key *string) *string {
		plain, err := url.QueryUnescape(aws.ToString(key))
		errs = append(errs, err)
		return &plain
	}
	for i := range page.Contents {
		page.Contents[i].Key = decode(page.Contents[i].Key)
	}
	for i := range page.CommonPrefixes {
		page.CommonPrefixes[i].Prefix = decode(page.CommonPrefixes[i].Prefix)
	}
	return errors.Join(errs...)
}

// below returns the objects at any depth below dir, its marker included. A positive limit cuts the list short.
func (s *Store) below(ctx context.Context, dir string, limit int) (objects []types.Object, err error) {
	query := s3.ListObjectsV2Input{Prefix: new(prefixOf(dir))}
	if limit > 0 {
		query.MaxKeys = new(int32(limit))
	}
	err = s.pages(ctx, query, func(page *s3.ListObjectsV2Output) bool {
		objects = append(objects, page.Contents...)
		return limit <= 0 || len(objects) < limit
	})
	return objects, err
}

func (s *Store) isFolder(ctx context.Context, dir string) (bool, error) {
	if dir == "/" {
		return true, nil
	}
	objects, err := s.below(ctx, dir, 1)
	return len(objects) > 0, err
}
