package s3

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

var (
	keyProperties    = []string{"fs.s3a.access.key", "fs.s3n.awsAccessKeyId", "fs.s3.awsAccessKeyId"}
	secretProperties = []string{"fs.s3a.secret.key", "fs.s3n.awsSecretAccessKey", "fs.s3.awsSecretAccessKey"}
)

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
