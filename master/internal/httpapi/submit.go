package httpapi

import (
	"cmp"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/target"
	"brine/jobs"
	"brine/proto"
)

func (s *Server) submit(c *call, request *api.Submission) (*api.Receipt, error) {
	job, err := s.checkSubmission(c, request)
	if err != nil {
		return nil, err
	}
	// A repeat is answered even if its target no longer matches anything.
	stored, err := s.Dispatcher.Submitted(&job)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		minions, err := s.resolve(request.Selection)
		if err != nil {
			return nil, err
		}
		if stored, err = s.Dispatcher.Submit(job, minions); err != nil {
			return nil, err
		}
	}
	return s.receipt(stored.Key)
}

func (s *Server) receipt(key jobs.Key) (*api.Receipt, error) {
	summary, err := s.Store.Job(key)
	if err != nil {
		return nil, err
	}
	minions, err := s.Store.Minions(key)
	return &api.Receipt{JID: key.ID, Minions: minions, Expired: summary.States[jobs.Expired]}, err
}

func (s *Server) checkSubmission(c *call, request *api.Submission) (jobs.Job, error) {
	job := jobs.Job{
		Call:           jobs.Call{Function: request.Function, Words: request.Words},
		Target:         request.Target,
		TargetType:     cmp.Or(request.TargetType, string(target.Glob)),
		User:           c.operator.Name(),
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

// match returns the accepted minions that a selection takes, and the ids that it
// names although they have no accepted key.
func (s *Server) match(selection api.Selection) (selected []jobs.MinionID, missing []string, err error) {
	kind := cmp.Or(target.Kind(selection.TargetType), target.Glob)
	selector, err := target.Parse(kind, selection.Target, target.Options{Delimiter: selection.Delimiter, Nodegroups: s.Config().Nodegroups})
	if err == nil {
		selected, missing, err = s.Fleet.Resolve(selector)
	}
	if err != nil {
		return nil, nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	switch {
	case selection.Subset == nil:
	case *selection.Subset < 1:
		return nil, nil, api.Errorf(api.CodeInvalid, "a subset has at least one minion")
	default:
		selected = s.Fleet.Sample(selected, *selection.Subset)
	}
	return selected, missing, nil
}

// resolve returns the targets of a new job. An id without a key is among them,
// so that the job names it and does not succeed.
func (s *Server) resolve(selection api.Selection) ([]jobs.MinionID, error) {
	minions, missing, err := s.match(selection)
	switch {
	case err != nil:
		return nil, err
	case len(minions) == 0 && len(missing) > 0:
		return nil, api.Errorf(api.CodeNoMatch, "no minion matches, so nothing was sent: there is no accepted key for %s", nameSome(missing))
	case len(minions) == 0:
		return nil, api.Errorf(api.CodeNoMatch, "no accepted minion matches %.200q, so nothing was sent: see `ctl key list`", selection.Target)
	}
	for _, name := range missing {
		id, err := jobs.ParseMinionID(name)
		if err != nil {
			return nil, api.Errorf(api.CodeInvalid, "a list takes exact ids, so nothing was sent: %v", err)
		}
		minions = append(minions, id)
	}
	slices.Sort(minions)
	return minions, nil
}
