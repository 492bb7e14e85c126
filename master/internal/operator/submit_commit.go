package operator

import (
	"cmp"
	"context"
	"errors"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/audit"
	"brine/master/internal/caller"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// commit stores and sends a job, unless its caller has gone by the time that it is written.
func (s *Service) commit(
	ctx context.Context, job jobs.Job, minions []jobs.MinionID, signed store.Audit,
) (*jobs.Job, error) {
	s.committing.Add(1)
	defer s.committing.Add(-1)
	stored, err := s.Dispatcher.Submit(ctx, job, minions, audit.Complete(signed, api.Allowed))
	if errors.Is(err, caller.ErrGone) {
		return nil, givenUp(ctx)
	}
	return stored, err
}

// awaitCommits waits for the jobs that are being stored. A listing calls it first, so that whoever looks for a job
// that they gave up on does not miss it.
func (s *Service) awaitCommits() {
	if s.committing.Load() > 0 {
		s.Dispatcher.Ping()
	}
}

// givenUp is the error of a call whose context has ended.
func givenUp(ctx context.Context) error { return cmp.Or(gate.Lapsed(ctx), caller.ErrGone) }

// UnlessGivenUp replaces an error that may only be the result of ctx's end.
func UnlessGivenUp(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return givenUp(ctx)
	}
	return err
}
