package operator

import (
	"cmp"
	"context"
	"errors"

	"brine/internal/api"
	"brine/internal/target"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/store"
	"brine/proto"
)

// Retry runs a job again where it has not succeeded, of the targets that p sees.
// The master does this, and not the client, since only it has the first job's secret arguments.
func (s *Service) Retry(ctx context.Context, p gate.Principal, jid string, request *api.Retry) (*api.Receipt, error) {
	first, attempt, err := s.controlledJob(p, "job.retry", jid)
	if err == nil {
		attempt.Minions, err = s.Store.Minions(first.Key)
	}
	if err == nil && first.TargetType != jobs.TargetMaster {
		attempt.Minions, _ = p.Sees().Split(attempt.Minions)
		err = s.authoriseCall(p, attempt, first.Call, attempt.Minions)
	}
	switch {
	case err != nil:
		return nil, err
	case first.TargetType == jobs.TargetMaster:
		return nil, api.Errorf(api.CodeInvalid,
			"job %s is that of a runner or wheel function, which cannot be retried: run the function again", first.Key)
	case first.Key.Origin != "":
		return nil, api.Errorf(api.CodeInvalid,
			"the master did not start job %s and lacks its full arguments: type the command again", first.Key)
	case first.Call.Function == proto.ReceiveFunction || first.Call.Function == proto.SendFunction:
		return nil, api.Errorf(api.CodeInvalid,
			"the files of a copy are not kept: run `ctl cp` again, with -L for the minions that lack them")
	}
	if err := checkIdempotencyKey(request.IdempotencyKey); err != nil {
		return nil, err
	}
	job := *first
	job.User, job.Account, job.IdempotencyKey = p.Name(), p.Account(), request.IdempotencyKey
	if err := s.scopeKey(p, &job); err != nil {
		return nil, err
	}
	minions, lost, err := s.unsuccessful(first, attempt.Minions, job.IdempotencyKey, request.Force)
	if err != nil {
		return nil, err
	}
	if len(minions) == 0 && len(lost) > 0 {
		return nil, api.Errorf(api.CodeNoMatch, "nothing was sent: the job is lost on %s, where it may have run; "+
			"add --force to run it there again", nameSome(lost))
	}
	if len(minions) == 0 {
		return nil, api.Errorf(api.CodeNoMatch, "nothing was sent: job %s has succeeded, or is still open, "+
			"on every target, counting its retries", first.Key)
	}
	attempt.Detail = "a retry of " + job.Key.String()
	job.Retries = cmp.Or(job.Retries, job.Key.ID)
	job.Target, job.TargetType = joinIDs(minions), string(target.List)
	stored, err := s.commit(ctx, job, minions, p.Sign(attempt))
	if err != nil {
		return nil, err
	}
	receipt, err := s.receipt(stored.Key)
	if err == nil {
		receipt.LeftOut = lost
	}
	return receipt, err
}

// attempts returns a job and the retries that came after it, newest first. The
// one that a repeated request has made is left out, so that it is made the same again.
func (s *Service) attempts(job *jobs.Job, idempotencyKey string) (keys []jobs.Key, err error) {
	first := cmp.Or(job.Retries, job.Key.ID)
	if pruned, err := store.PrunedRetry(s.Store, first); err != nil {
		return nil, err
	} else if pruned > job.Key.ID {
		return nil, api.Errorf(api.CodeConflict, "nothing was sent: job %s retried this one and has been deleted, "+
			"so where it succeeded is not known: type the command again, with -L for the minions that need it", pruned)
	}
	err = s.Store.Jobs(store.Query{Limit: 1, Visit: func(other store.Summary) bool {
		repeated := idempotencyKey != "" && other.Job.IdempotencyKey == idempotencyKey
		if other.Job.Key == job.Key || other.Job.Retries == first && !repeated {
			keys = append(keys, other.Job.Key)
		}
		return other.Job.Key == job.Key
	}})
	return keys, err
}

// unsuccessful goes by the newest attempt on each target.
func (s *Service) unsuccessful(
	job *jobs.Job, all []jobs.MinionID, idempotencyKey string, force bool,
) (minions, lost []jobs.MinionID, err error) {
	attempts, err := s.attempts(job, idempotencyKey)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range all {
		var delivery jobs.Delivery
		for _, key := range attempts {
			if delivery, err = s.Store.Delivery(key, id); !errors.Is(err, store.ErrNotFound) {
				break
			}
		}
		switch {
		case err != nil:
			return nil, nil, err
		case delivery.State == jobs.Lost && !force:
			lost = append(lost, id)
		case delivery.State != jobs.Succeeded && !delivery.State.Open():
			minions = append(minions, id)
		}
	}
	return minions, lost, nil
}
