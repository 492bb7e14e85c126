package operator

import (
	"cmp"
	"context"
	"errors"
	"time"

	"brine/internal/api"
	"brine/internal/target"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/store"
	"brine/proto"
)

// Submit starts a job, if p may run it on every minion that its target takes.
// Once ctx has ended it starts none.
func (s *Service) Submit(ctx context.Context, p gate.Principal, request *api.Submission) (*api.Receipt, error) {
	job, err := s.checkSubmission(p, request)
	if err != nil {
		return nil, err
	}
	attempt := s.auditOf("job.run", &job)
	if err := s.authoriseCall(p, attempt, job.Call, nil); err != nil {
		return nil, err
	}
	if err := s.scopeKey(p, &job); err != nil {
		return nil, err
	}
	// A repeat is answered even if its target no longer matches anything.
	stored, err := s.Dispatcher.Submitted(&job)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		minions, err := s.resolve(ctx, p, attempt, job.Call, request.Selection)
		if err != nil {
			return nil, err
		}
		if stored, err = s.commit(ctx, job, minions, p.Sign(attempt)); err != nil {
			return nil, err
		}
	}
	return s.receipt(stored.Key)
}

func (s *Service) receipt(key jobs.Key) (*api.Receipt, error) {
	summary, err := s.Store.Job(key)
	var minions []jobs.MinionID
	if err == nil {
		minions, err = s.Store.Minions(key)
	}
	if errors.Is(err, store.ErrUnavailable) {
		// As a refusal, this would have the caller run the job again.
		return nil, api.Errorf(api.CodeUncertain, "job %s was made, and then %v", key, err)
	} else if err != nil {
		return nil, err
	}
	return &api.Receipt{JID: key.ID, Minions: minions, Expired: summary.States[jobs.Expired]}, nil
}

func (s *Service) checkSubmission(p gate.Principal, request *api.Submission) (jobs.Job, error) {
	job := jobs.Job{
		Call:           jobs.Call{Function: request.Function, Words: request.Words, Forms: request.Forms},
		Target:         request.Target,
		TargetType:     cmp.Or(request.TargetType, string(target.Glob)),
		User:           p.Name(),
		Account:        p.Account(),
		Timeout:        s.Config().Timeout,
		IdempotencyKey: request.IdempotencyKey,
	}
	err := job.Call.Validate()
	if err != nil {
		return job, api.Errorf(api.CodeInvalid, "%v", err)
	}
	if err := checkIdempotencyKey(job.IdempotencyKey); err != nil {
		return job, err
	}
	if job.Rollout, err = checkRollout(request.Rollout); err != nil {
		return job, err
	}
	if request.Timeout != nil {
		if job.Timeout, err = checkWait("timeout", *request.Timeout); err != nil {
			return job, err
		}
	}
	job.DeliverWithin, err = checkWait("deliver_within", request.DeliverWithin)
	return job, err
}

func checkIdempotencyKey(key string) error {
	if len(key) > proto.MaxLabel {
		return api.Errorf(api.CodeInvalid, "an idempotency key has at most %d bytes", proto.MaxLabel)
	}
	return nil
}

func checkRollout(request *api.Rollout) (*jobs.Rollout, error) {
	if request == nil {
		return nil, nil
	}
	wait, err := checkWait("the wait of a rollout", request.Wait)
	if err != nil {
		return nil, err
	}
	rollout := &jobs.Rollout{Size: request.Size, Wait: wait, Canary: request.Canary, MaxFailures: request.MaxFailures}
	if err := rollout.Validate(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	return rollout, nil
}

func checkWait(name string, seconds api.Seconds) (time.Duration, error) {
	if seconds < 0 || seconds > api.SecondsOf(jobs.MaxWait) {
		return 0, api.Errorf(api.CodeInvalid, "%s must be between 0 and %d days", name, jobs.MaxWait/(24*time.Hour))
	}
	return seconds.Duration(), nil
}

// CheckSubmission refuses what Submit would refuse for its form, and starts nothing.
func (s *Service) CheckSubmission(p gate.Principal, request *api.Submission) error {
	job, err := s.checkSubmission(p, request)
	if err != nil {
		return err
	}
	options := target.Options{Delimiter: request.Delimiter, Nodegroups: s.Config().Nodegroups}
	if _, err := target.Parse(target.Kind(job.TargetType), job.Target, options); err != nil {
		return api.Errorf(api.CodeInvalid, "%v", err)
	}
	return nil
}
