package s3

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// refusal is an error reply, in the server's words.
type refusal struct {
	text string
	// means is the error of package fs that it matches, if any.
	means error
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.means }

var errNoBucket error = refusal{"no such bucket", fs.ErrNotExist}

// replyOf returns the reply that err reports, or nil if none came.
func replyOf(err error) *smithyhttp.Response {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil && e.Response.Response != nil && e.Response.StatusCode != 0 {
		return e.Response
	}
	return nil
}

func hasStatus(err error, status int) bool {
	reply := replyOf(err)
	return reply != nil && reply.StatusCode == status
}

func codeOf(err error) string {
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		return e.ErrorCode()
	}
	return ""
}

// alsoRetryable adds to the SDK's list: other servers' throttling, racing conditional writes and replies cut short.
func alsoRetryable(err error) aws.Ternary {
	if hasStatus(err, http.StatusTooManyRequests) || codeOf(err) == "ConditionalRequestConflict" || errors.Is(err, io.ErrUnexpectedEOF) {
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

// cause takes away the SDK's layers of operation names and request ids.
func cause(err error) error {
	if inner, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost layer is to go
		return inner.Err
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return unsent.Err
	}
	refused, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	text := fmt.Sprintf("%s (%s)", refused.ErrorMessage(), refused.ErrorCode())
	switch code := refused.ErrorCode(); {
	case code == "NoSuchBucket":
		return errNoBucket
	case code == "NoSuchKey" || code == "NotFound":
		return fs.ErrNotExist
	case code == "Forbidden": // the reply to HEAD has no body
		return refusal{"permission denied: the credentials are wrong, or lack the right", fs.ErrPermission}
	case hasStatus(err, http.StatusForbidden):
		return refusal{text, fs.ErrPermission}
	}
	return refusal{text: text}
}

// failed is the form in which every error leaves the package. It is nil if err is.
func failed(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: cause(err)}
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
