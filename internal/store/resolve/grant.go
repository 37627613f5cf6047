package resolve

import (
	"context"
	"maps"

	"kozo/internal/problem"
	"kozo/internal/store/hdfs"
	"kozo/internal/store/local"
	"kozo/internal/store/s3"
)

// Grant is what another process needs to open a resolver's stores as the same user. It holds secrets.
type Grant struct {
	HDFS map[string]hdfs.Grant
	S3   map[string]s3.Grant
}

// Lend returns a grant for every store that r has opened so far. Called again, as it should be every few minutes,
// it renews tokens and refreshes temporary credentials. Close revokes what can be revoked.
func (r *Resolver) Lend(ctx context.Context) (grant Grant, err error) {
	r.mu.Lock()
	stores := maps.Clone(r.stores)
	r.mu.Unlock()
	grant = Grant{HDFS: map[string]hdfs.Grant{}, S3: map[string]s3.Grant{}}
	for key, opened := range stores {
		switch opened := opened.(type) {
		case *hdfs.Store:
			grant.HDFS[key], err = opened.Lend(ctx)
		case *s3.Store:
			grant.S3[key], err = opened.Lend(ctx)
		case *local.Store:
			err = problem.New(problem.Launch, "the job uses kozo's embedded store, which other machines cannot reach").
				WithFix("Keep the data on HDFS (set %s), on S3, or on a mount that every node has (file:///path).", defaultFS)
		}
		if err != nil {
			return Grant{}, err
		}
	}
	return grant, nil
}

// Borrow makes r open the grant's stores as the lender's user. Call it before the first Resolve, and again with each
// later grant.
func (r *Resolver) Borrow(grant Grant) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.borrowed = grant
	for key, opened := range r.stores {
		switch opened := opened.(type) {
		case *hdfs.Store:
			if lent, ok := grant.HDFS[key]; ok {
				opened.Refresh(lent)
			}
		case *s3.Store:
			opened.Refresh(grant.S3[key])
		}
	}
}
