package s3

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store/remote"
)

// connect makes the client, and asks for the bucket once: that finds its region, and a wrong address or name.
func (s *Store) connect(ctx context.Context, c *conf.Conf, grant *Grant) (err error) {
	var account aws.Config
	if grant == nil {
		account, err = s.loadAccount(ctx, c, s.httpClient(nil), false)
	} else {
		account, err = s.borrowAccount(ctx, c, *grant)
	}
	if err != nil {
		return err
	}
	s.client = s3.NewFromConfig(account, func(o *s3.Options) {
		if endpoint := endpointURL(c, "fs.s3a.endpoint"); endpoint != nil {
			o.BaseEndpoint = endpoint
		}
		if grant != nil {
			o.Region, o.BaseEndpoint = grant.Region, grant.Endpoint
		}
		if grant != nil && grant.Keys != nil {
			o.Credentials = &s.borrowed
		}
		o.UsePathStyle = c.Bool("fs.s3a.path.style.access", false)
		o.Retryer, o.RetryMaxAttempts = s.retryer(), 0
		o.ContinueHeaderThresholdBytes = -1
		// Not every server knows the newer checksums. TLS protects the bytes, or else the signature does.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if c.Bool("fs.s3a.requester.pays.enabled", false) {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("x-amz-request-payer", "requester"))
		}
	})

	var region string
	found, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &s.bucket}, func(o *s3.Options) {
		o.Retryer = s.retryer(retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if errors.Is(err, syscall.ECONNREFUSED) {
				return aws.FalseTernary
			}
			return aws.UnknownTernary
		}))
	})
	switch reply := replyOf(err); {
	case err == nil:
		region = aws.ToString(found.BucketRegion)
	case reply == nil:
		return problem.New(problem.Failure, "no answer from S3: %w", cause(err)).
			WithFix("Check fs.s3a.endpoint. Servers other than Amazon's often need fs.s3a.path.style.access=true.")
	case reply.StatusCode == http.StatusNotFound:
		return errNoBucket
	default: // the user may have rights to some keys only
		region = reply.Header.Get("x-amz-bucket-region")
	}
	if region != "" && first(c, "fs.s3a.endpoint.region") == "" {
		s.client = s3.New(s.client.Options(), func(o *s3.Options) { o.Region = region })
	}
	return nil
}

func endpointURL(c *conf.Conf, property string) *string {
	endpoint := first(c, property)
	switch {
	case endpoint == "" || endpoint == "s3.amazonaws.com": // the second is Hadoop's way to say "any region"
		return nil
	case strings.Contains(endpoint, "://"):
		return &endpoint
	case c.Bool("fs.s3a.connection.ssl.enabled", true):
		return new("https://" + endpoint)
	}
	return new("http://" + endpoint)
}

// httpClient trusts the given authorities, or the system's if they are nil.
func (s *Store) httpClient(authorities *x509.CertPool) *awshttp.BuildableClient {
	dialer := &net.Dialer{Timeout: s.connectTimeout}
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 256
		t.TLSClientConfig.RootCAs = authorities
		t.WriteBufferSize = 64 << 10
		// With HTTP/2, traffic on other streams would hide a stalled one.
		t.Protocols = new(http.Protocols)
		t.Protocols.SetHTTP1(true)
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return remote.Watch(conn, s.timeout), nil
		}
	})
}

// retryer retries throttling, server errors and broken connections. The exceptions have the first word.
func (s *Store) retryer(exceptions ...retry.IsErrorRetryable) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = s.attempts, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(failures int, _ error) (time.Duration, error) { return remote.Backoff(failures), nil })
		o.Retryables = slices.Concat(exceptions, o.Retryables, []retry.IsErrorRetryable{retry.IsErrorRetryableFunc(alsoRetryable)})
	})
}
