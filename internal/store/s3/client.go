package s3

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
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
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store/remote"
)

var (
	keyProperties    = []string{"fs.s3a.access.key", "fs.s3n.awsAccessKeyId", "fs.s3.awsAccessKeyId"}
	secretProperties = []string{"fs.s3a.secret.key", "fs.s3n.awsSecretAccessKey", "fs.s3.awsSecretAccessKey"}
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

// loadAccount finds the region and the credentials: in the properties, or else where the AWS tools find them. It
// asks for an EC2 instance's role only if instanceRole or the properties say to.
func (s *Store) loadAccount(ctx context.Context, c *conf.Conf, client aws.HTTPClient, instanceRole bool) (aws.Config, error) {
	providers := first(c, "fs.s3a.aws.credentials.provider")
	role := first(c, "fs.s3a.assumed.role.arn")
	assumeRole := strings.Contains(providers, "AssumedRoleCredentialProvider")
	if assumeRole {
		providers = first(c, "fs.s3a.assumed.role.credentials.provider")
	}
	options := []func(*config.LoadOptions) error{
		config.WithHTTPClient(client), config.WithLogger(logging.Nop{}),
		config.WithRegion(first(c, "fs.s3a.endpoint.region")), config.WithDefaultRegion("us-east-1"),
		config.WithDefaultsMode(aws.DefaultsModeLegacy), // "auto" would ask instance metadata
		config.WithCredentialsCacheOptions(renewEarly),
	}
	if !instanceRole && !strings.Contains(providers, "IAMInstanceCredentialsProvider") && !strings.Contains(providers, "InstanceProfileCredentialsProvider") {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	key := first(c, keyProperties...)
	secret := first(c, secretProperties...)
	if (key == "") != (secret == "") {
		return aws.Config{}, problem.New(problem.Failure, "only one of fs.s3a.access.key and fs.s3a.secret.key is set").WithFix("Set both, or neither.")
	}
	if key != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(key, secret, first(c, "fs.s3a.session.token"))))
	}
	account, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return account, fmt.Errorf("read the AWS configuration: %s", err.Error())
	}
	for _, source := range account.ConfigSources {
		switch source := source.(type) {
		case config.EnvConfig:
			s.certificates = cmp.Or(s.certificates, source.CustomCABundle)
		case config.SharedConfig:
			s.certificates = cmp.Or(s.certificates, source.CustomCABundle)
		}
	}
	if assumeRole {
		tokens := sts.NewFromConfig(account, func(o *sts.Options) {
			o.BaseEndpoint = cmp.Or(endpointURL(c, "fs.s3a.assumed.role.sts.endpoint"), o.BaseEndpoint)
		})
		assumed := stscreds.NewAssumeRoleProvider(tokens, role, func(o *stscreds.AssumeRoleOptions) { o.Duration = s.roleDuration })
		account.Credentials = aws.NewCredentialsCache(assumed, renewEarly)
	}

	// As in Hadoop, the anonymous provider ends a list: those before it come first.
	anonymous := slices.IndexFunc(strings.Split(providers, ","), func(name string) bool { return strings.Contains(name, "Anonymous") })
	if anonymous != 0 {
		_, err = account.Credentials.Retrieve(ctx)
	}
	switch {
	case anonymous == 0 || anonymous > 0 && err != nil:
		account.Credentials = aws.AnonymousCredentials{}
	case err != nil:
		return account, noCredentials(err)
	}
	return account, nil
}

// renewEarly keeps credentials from expiring while a request is on its way. S3's refusal would not be tried again.
func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute }

// noCredentials does not wrap err: a missing token file must not read as a missing object.
func noCredentials(err error) error {
	failure := problem.New(problem.Failure, "found no AWS credentials")
	if !strings.Contains(err.Error(), "access disabled to EC2 IMDS") {
		failure = problem.New(problem.Failure, "get AWS credentials: %s", err.Error())
	}
	return failure.WithFix("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE, or fs.s3a.access.key and fs.s3a.secret.key. " +
		"For an EC2 instance's role, set fs.s3a.aws.credentials.provider=IAMInstanceCredentialsProvider; " +
		"for a public bucket, AnonymousAWSCredentialsProvider.")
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
