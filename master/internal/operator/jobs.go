package operator

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/api"
	"brine/internal/redact"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/audit"
	"brine/master/internal/caller"
	"brine/master/internal/declared"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// maxShownTarget and maxShownWords keep one huge job from swelling a listing.
const (
	maxShownTarget = 1 << 10
	maxShownWords  = 4 << 10
	// maxSearchedWords is far beyond that, so that no secret in what is shown has lost its end.
	maxSearchedWords = 64 << 10
)

// Describe returns a job as callers see it: with its secrets hidden, and its time in UTC.
func (s *Service) Describe(summary store.Summary) *api.Job {
	job, added := summary.Job, s.Config().SecretKeys
	return &api.Job{
		JID: job.Key.ID, Origin: job.Key.Origin,
		Function: job.Call.Function, Words: declared.Words(job.Call, added),
		Target: redact.Target(job, added), TargetType: job.TargetType,
		User: job.User, Created: job.Created.UTC(),
		Done: summary.Done(), States: summary.States,
	}
}

// SaltJob adds the fields that Salt gives for every job to a map, and returns the map.
func SaltJob(into *value.Map, job *api.Job) *value.Map {
	return into.
		Set("Function", value.Text(job.Function)).
		Set("Arguments", value.TextList(job.Words)).
		Set("Target", value.TextOrBytes(job.Target)).
		Set("Target-type", value.Text(job.TargetType)).
		Set("User", value.TextOrBytes(job.User)).
		Set("StartTime", value.Text(job.Created.Format("2006, Jan 02 15:04:05.000000")))
}

// JobQuery selects jobs for a listing.
type JobQuery struct {
	Limit int
	// MaxBytes, unless 0, ends the listing once its targets and arguments have that many.
	MaxBytes int
	// Before, if set, starts the listing after that job.
	Before string
	// Active leaves out the jobs that are done, and Minion those that do not have that target.
	Active bool
	Minion jobs.MinionID
}

// Jobs lists the jobs that p may read, newest first.
func (s *Service) Jobs(ctx context.Context, p gate.Principal, request JobQuery) ([]*api.Job, error) {
	if sees := p.Sees(); sees.Nowhere() || request.Minion != "" && !sees.Has(request.Minion) {
		return nil, s.Gate.Deny(p, store.Audit{Action: "job.list", Target: string(request.Minion)}, "list those jobs")
	}
	listed := []*api.Job{}
	size := 0
	// One more than the limit shows whether any is left out.
	cut := false
	defer func() {
		if cut {
			caller.Notify(ctx, fmt.Sprintf("These are the newest %d jobs. Older ones come before %s.", len(listed),
				listed[len(listed)-1].Key()))
		}
	}()
	query := store.Query{Limit: request.Limit + 1, Unsettled: request.Active, Visit: func(summary store.Summary) bool {
		if request.Active && summary.Done() {
			return false
		}
		if cut = len(listed) == request.Limit || request.MaxBytes > 0 && size > request.MaxBytes; cut {
			return true
		}
		clipped := *summary.Job
		clipped.Call.Words, summary.Job = audit.ClipWords(clipped.Call.Words, maxSearchedWords), &clipped
		job := s.Describe(summary)
		job.Target, job.Words = audit.Clip(job.Target, maxShownTarget), audit.ClipWords(job.Words, maxShownWords)
		listed, size = append(listed, job), size+len(job.Target)+jobs.Call{Words: job.Words}.Size()
		return true
	}}
	if request.Before != "" {
		before, err := s.FindJob(p, request.Before)
		if err != nil {
			return nil, err
		}
		query.Before = before.Job.Key
	}
	if request.Minion == "" {
		err := s.SearchJobs(ctx, p).Jobs(query)
		return listed, err
	}
	// Each job's states are then that minion's alone.
	err := filterJobs(s.SearchJobs(ctx, p), query, func(summary store.Summary) (store.Summary, error) {
		if !p.Follows(summary.Job.Call.Function).Has(request.Minion) {
			return summary, store.ErrNotFound
		}
		delivery, err := s.Store.Delivery(summary.Job.Key, request.Minion)
		summary.States = map[jobs.State]int{delivery.State: 1}
		return summary, err
	})
	return listed, err
}

// Job describes one job.
func (s *Service) Job(p gate.Principal, jid string) (*api.Job, error) {
	summary, err := s.FindJob(p, jid)
	if err != nil {
		return nil, err
	}
	return s.Describe(summary), nil
}

// FindJob takes JID or JID@ORIGIN. A bare id means the master's own job, or else
// the only one that has it.
func (s *Service) FindJob(p gate.Principal, text string) (store.Summary, error) {
	key, err := jobs.ParseKey(text)
	if err != nil {
		return store.Summary{}, api.Errorf(api.CodeInvalid, "%v", err)
	}
	reader := s.jobsFor(p)
	summary, err := reader.Job(key)
	if !errors.Is(err, store.ErrNotFound) {
		return summary, err
	}
	others, err := reader.Origins(key.ID)
	switch none := key.Origin != "" || len(others) == 0; {
	case err != nil:
		return summary, err
	case none && !p.Follows(gate.AnyFunction).Everywhere():
		// The answer is the same for a job that is out of their sight, and for one that never was.
		attempt := store.Audit{Action: "job.read", Job: key.String()}
		return summary, s.Gate.Deny(p, attempt, "read job %s, if there is one", key)
	case none:
		return summary, api.Errorf(api.CodeNotFound, "there is no job %s: see `ctl job list` for those that are kept",
			key)
	case len(others) > 1:
		return summary, api.Errorf(api.CodeInvalid, "%d minions have a job %s: name one, as in %s", len(others), key.ID,
			others[0])
	default:
		return reader.Job(others[0])
	}
}

// controlledJob returns a job as it is stored, if p may see it.
func (s *Service) controlledJob(p gate.Principal, action, jid string) (job *jobs.Job, attempt store.Audit, err error) {
	summary, err := s.FindJob(p, jid)
	if err == nil {
		summary, err = s.Store.Job(summary.Job.Key)
	}
	if err != nil {
		return nil, attempt, err
	}
	attempt = s.auditOf(action, summary.Job)
	attempt.Job = summary.Job.Key.String()
	return summary.Job, attempt, nil
}

// Cancel stops a job on every target where it has not ended, if p may run its function on all of them.
// Only its owner and administrators can see a runner's job, and they may all cancel it.
func (s *Service) Cancel(p gate.Principal, jid string) (cancelled api.Cancellation, err error) {
	job, attempt, err := s.controlledJob(p, "job.cancel", jid)
	if err == nil {
		attempt.Minions, err = s.Store.Minions(job.Key)
	}
	if err != nil {
		return cancelled, err
	}
	cancel := s.Dispatcher.Cancel
	if job.TargetType == jobs.TargetMaster {
		cancel = s.cancelMasterJob
	} else if err := s.authorise(p, attempt, attempt.Minions); err != nil {
		return cancelled, err
	}
	err = s.Audit.Do(p.Sign(attempt), func() (err error) {
		cancelled.Targets, err = cancel(job.Key)
		return err
	})
	return cancelled, err
}
