package operator

import (
	"context"

	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// SearchJobs returns the job store as p may see it, for a search that may go through all of it a page at a time.
// The search ends with ctx.
func (s *Service) SearchJobs(ctx context.Context, p gate.Principal) store.JobReader {
	s.awaitCommits()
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
