package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// signatureName is the metadata entry that holds an object's signature.
const signatureName = "kozo-write"

// object is a key about to be written.
type object struct {
	key string
	// signature is unique to this write. When a reply is lost, the retry is refused because of the first try's own
	// object, and the signature tells that from a rival's.
	signature string
	// like, if set, is the object whose type and metadata this one takes.
	like *s3.HeadObjectOutput
}

func newObject(key string) object { return object{key: key, signature: rand.Text()} }

func (o object) metadata() map[string]string {
	entries := map[string]string{}
	if o.like != nil {
		maps.Copy(entries, o.like.Metadata)
	}
	if o.signature != "" {
		entries[signatureName] = o.signature
	}
	return entries
}

// condition is what must hold for a write to go ahead. Otherwise it fails with fs.ErrExist.
type condition struct{ ifMatch, ifNoneMatch *string }

func ifAbsent() condition { return condition{ifNoneMatch: new("*")} }

// written returns the ETag at o's key if the object there is o, and otherwise nil.
func (s *Store) written(ctx context.Context, o object) (*string, error) {
	found, err := s.head(ctx, o.key)
	if found == nil || found.Metadata[signatureName] != o.signature {
		return nil, err
	}
	return found.ETag, nil
}

// settle judges a write that ended with err, and returns nil if it took effect after all.
func (s *Store) settle(ctx context.Context, o object, err error) error {
	refused := hasStatus(err, http.StatusPreconditionFailed)
	if !refused && codeOf(err) != "NoSuchUpload" {
		return err
	}
	etag, headErr := s.written(ctx, o)
	switch {
	case etag != nil || headErr != nil:
		return headErr
	case refused:
		return fs.ErrExist
	}
	return err
}

// put writes a whole object. Once begun it outlasts ctx, or it could take effect after the caller had cleared up.
func (s *Store) put(ctx context.Context, o object, data []byte, when condition) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := outlast(ctx, writeGrace)
	defer cancel()
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &s.bucket, Key: &o.key, Body: bytes.NewReader(data), Metadata: o.metadata(),
		IfMatch: when.ifMatch, IfNoneMatch: when.ifNoneMatch,
		ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey, ACL: s.acl, StorageClass: s.storageClass,
	})
	return s.settle(ctx, o, err)
}

// begin starts a multipart upload. It cannot be cancelled, or an upload could start whose id nobody knows.
func (s *Store) begin(ctx context.Context, o object) (id *string, err error) {
	ctx = context.WithoutCancel(ctx)
	input := &s3.CreateMultipartUploadInput{
		Bucket: &s.bucket, Key: &o.key, Metadata: o.metadata(),
		ServerSideEncryption: s.encryption, SSEKMSKeyId: s.kmsKey, ACL: s.acl, StorageClass: s.storageClass,
	}
	if o.like != nil {
		input.ContentType, input.ContentEncoding = o.like.ContentType, o.like.ContentEncoding
	}
	var lost, accepted bool
	reply, err := s.client.CreateMultipartUpload(ctx, input, func(options *s3.Options) {
		client := options.HTTPClient
		options.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			response, err := client.Do(request)
			// A try that was accepted, and yet is not the last, had its reply cut short.
			lost, accepted = lost || accepted || err != nil, err == nil && response.StatusCode == http.StatusOK
			return response, err
		})
	})
	if err != nil {
		return nil, err
	}
	if reply.UploadId == nil {
		return nil, errors.New("the server gave the upload no id")
	}
	if lost {
		s.abortStrays(ctx, o.key, *reply.UploadId, time.Time{})
	}
	return reply.UploadId, nil
}

// abortStrays ends the uploads that tries without a reply may have started: the others at this key that have no
// parts and, if the server's time of the try is known, began about then. It needs rights that the user may lack, and
// such an upload holds no data, so errors are let pass.
func (s *Store) abortStrays(ctx context.Context, key, own string, tried time.Time) {
	open, err := s.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &s.bucket, Prefix: &key})
	if err != nil {
		return
	}
	for _, upload := range open.Uploads {
		if aws.ToString(upload.Key) != key || aws.ToString(upload.UploadId) == own {
			continue
		}
		if after := aws.ToTime(upload.Initiated).Sub(tried); !tried.IsZero() && (after < -time.Second || after > s.timeout) {
			continue
		}
		parts, err := s.client.ListParts(ctx, &s3.ListPartsInput{Bucket: &s.bucket, Key: &key, UploadId: upload.UploadId})
		if err == nil && len(parts.Parts) == 0 {
			_ = s.abortUpload(ctx, key, upload.UploadId)
		}
	}
}

// complete makes a multipart upload appear as its object.
func (s *Store) complete(ctx context.Context, o object, id *string, parts []types.CompletedPart, when condition) error {
	slices.SortFunc(parts, func(a, b types.CompletedPart) int { return int(*a.PartNumber - *b.PartNumber) })
	_, err := s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &s.bucket, Key: &o.key, UploadId: id, IfNoneMatch: when.ifNoneMatch,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	return s.settle(ctx, o, err)
}

func (s *Store) abortUpload(ctx context.Context, key string, id *string) error {
	_, err := s.client.AbortMultipartUpload(context.WithoutCancel(ctx), &s3.AbortMultipartUploadInput{Bucket: &s.bucket, Key: &key, UploadId: id})
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}
