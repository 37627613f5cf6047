package hdfs

import (
	"context"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

// Grant lets another process act as this store's user.
type Grant struct {
	// User is a whole principal under Kerberos.
	User string
	// Token is a delegation token, and nil under simple authentication.
	Token *gohdfs.Token
}

// loan is the tokens that the store has had issued. The last is the current one. Those before it stay valid until
// Close, since a borrower may not have heard of the next yet.
type loan struct {
	mu     sync.Mutex
	tokens []*gohdfs.Token
	// expiry is that of the current token.
	expiry time.Time
}

// Lend returns a grant that lasts for at least the NameNode's dfs.namenode.delegation.token.renew-interval.
func (s *Store) Lend(ctx context.Context) (Grant, error) {
	if !s.kerberos {
		return Grant{User: s.client.User}, nil
	}
	l := &s.loan
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.tokens); n > 0 {
		// An expiry that no longer moves has reached the token's maximum lifetime.
		if expiry, err := s.renew(ctx, l.tokens[n-1]); err == nil && expiry.After(l.expiry) {
			l.expiry = expiry
			return Grant{s.client.User, l.tokens[n-1]}, nil
		}
	}
	var token *gohdfs.Token
	err := s.call(ctx, func(c *session) (err error) {
		token, err = c.GetDelegationToken(s.client.User)
		return err
	})
	if err != nil {
		return Grant{}, problem.New(problem.Launch, "get a delegation token for the workers from %s: %w", s.root, cause(err)).
			WithFix("%s", problem.FixOf(err))
	}
	l.tokens, l.expiry = append(l.tokens, token), time.Time{}
	return Grant{s.client.User, token}, nil
}

func (s *Store) renew(ctx context.Context, token *gohdfs.Token) (expiry time.Time, err error) {
	err = s.call(ctx, func(c *session) (err error) {
		expiry, err = c.RenewDelegationToken(token)
		return err
	})
	return expiry, err
}

// Close cancels the tokens that the store has lent. It does not wait long, since they expire anyway.
func (s *Store) Close() error {
	l := &s.loan
	l.mu.Lock()
	defer l.mu.Unlock()
	var err error
	for _, token := range l.tokens { // only the last one's error counts: the others may have expired
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		err = s.call(ctx, func(c *session) error { return c.CancelDelegationToken(token) })
		cancel()
	}
	l.tokens = nil
	return failed("cancel the delegation token for", s.root, err)
}

// Borrow is Open for a process that acts by another's grant, and not by its own environment.
func Borrow(authority string, c *conf.Conf, grant Grant) (*Store, error) {
	s, err := newStore(authority, c)
	if err != nil {
		return nil, err
	}
	s.client.User, s.kerberos = grant.User, false
	s.Refresh(grant)
	return s, nil
}

// Refresh gives a borrowed store a later grant.
func (s *Store) Refresh(grant Grant) { s.borrowed.Store(grant.Token) }
