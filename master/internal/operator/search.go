package operator

import (
	"context"

	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// jobsDuring is jobsFor for a search, which may go through the whole store a page at a time. It ends with ctx.
func (s *Service) jobsDuring(ctx context.Context, p gate.Principal) store.JobReader {
	all := searchedStore{s.Store, ctx}
	if p.IsAdmin() {
		return all
	}
	return view{all, p, s.Config().SecretKeys}
}

// searchedStore gives no more pages of jobs once their reader has gone.
type searchedStore struct {
	store.Store
	ctx context.Context
}

func (s searchedStore) Jobs(query store.Query) error {
	if s.ctx.Err() != nil {
		return givenUp(s.ctx)
	}
	return s.Store.Jobs(query)
}
