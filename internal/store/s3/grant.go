package s3

import (
	"context"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

const workerCredentials = "kozo.s3.worker.credentials"

// leastLife is how long lent credentials must have left. With less, the lender asks for new ones.
const leastLife = 12 * time.Minute

// Grant lets another process reach the bucket as this store does.
type Grant struct {
	Region string
	// Endpoint is nil for Amazon's own.
	Endpoint *string
	// Certificates are the authorities to trust, in PEM, if the user has named any.
	Certificates []byte
	// Own tells the borrower to find credentials of its own. Otherwise, no Keys means anonymous access.
	Own  bool
	Keys *Keys
}

// Keys are AWS credentials.
type Keys struct{ ID, Secret, SessionToken string }

// Lend returns a grant, with fresh credentials if the present ones are about to expire.
func (s *Store) Lend(ctx context.Context) (grant Grant, err error) {
	options := s.client.Options()
	grant = Grant{Region: options.Region, Endpoint: options.BaseEndpoint}
	if s.certificates != "" {
		if grant.Certificates, err = os.ReadFile(s.certificates); err != nil {
			return Grant{}, fmt.Errorf("read the AWS CA bundle: %s", err.Error())
		}
	}
	switch {
	case s.workersUse == "node":
		grant.Own = true
		return grant, nil
	case s.workersUse != "" && s.workersUse != "submitter":
		return Grant{}, problem.New(problem.Launch, "%s is %q", workerCredentials, s.workersUse).WithFix("Set it to submitter or node.")
	case options.Credentials == nil || aws.IsCredentialsProvider(options.Credentials, aws.AnonymousCredentials{}):
		return grant, nil
	}
	keys, err := options.Credentials.Retrieve(ctx)
	if cache, ok := options.Credentials.(*aws.CredentialsCache); ok && err == nil && keys.CanExpire && time.Until(keys.Expires) < leastLife {
		cache.Invalidate()
		keys, err = cache.Retrieve(ctx)
	}
	if err != nil {
		return Grant{}, problem.New(problem.Launch, "get AWS credentials for the workers: %s", err.Error()).
			WithFix("Sign in again, or let the nodes use their own: -D %s=node", workerCredentials)
	}
	grant.Keys = &Keys{keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken}
	return grant, nil
}

// Borrow is Open for a process that acts by another's grant.
func Borrow(ctx context.Context, bucket string, c *conf.Conf, grant Grant) (*Store, error) {
	return open(ctx, bucket, c, &grant)
}

// Refresh gives a borrowed store a later grant.
func (s *Store) Refresh(grant Grant) {
	if grant.Keys != nil {
		s.borrowed.Store(grant.Keys)
	}
}

// borrowedKeys is an aws.CredentialsProvider that gives the latest keys.
type borrowedKeys struct{ atomic.Pointer[Keys] }

func (b *borrowedKeys) Retrieve(context.Context) (aws.Credentials, error) {
	keys := b.Load()
	return aws.Credentials{AccessKeyID: keys.ID, SecretAccessKey: keys.Secret, SessionToken: keys.SessionToken}, nil
}

// borrowAccount is loadAccount for a borrower. Unless it is to use its own credentials, nothing of the node's counts.
func (s *Store) borrowAccount(ctx context.Context, c *conf.Conf, grant Grant) (account aws.Config, err error) {
	var authorities *x509.CertPool
	if grant.Certificates != nil {
		authorities = x509.NewCertPool()
		authorities.AppendCertsFromPEM(grant.Certificates)
	}
	if !grant.Own {
		s.Refresh(grant)
		return aws.Config{HTTPClient: s.httpClient(authorities), Credentials: aws.AnonymousCredentials{}}, nil
	}
	for _, name := range slices.Concat(keyProperties, secretProperties) { // those are the submitter's
		c.Unset(name)
	}
	if account, err = s.loadAccount(ctx, c, s.httpClient(authorities), true); err != nil {
		err = problem.New(problem.Launch, "%s is node: %w", workerCredentials, err).
			WithFix("Give the nodes an AWS role or credentials, or unset the property to lend them yours.")
	}
	return account, err
}
