package syndic

import (
	"cmp"
	"context"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/redact"
	"brine/jobs"
	"brine/master/internal/audit"
	"brine/master/internal/declared"
	"brine/master/internal/dispatch"
	"brine/master/internal/store"
	"brine/proto"
)

// userPrefix keeps the upper master's users apart from the site's own, whose names cannot have a colon.
const userPrefix = auditVia + ":"

const auditVia = "syndic"

// The texts that the syndic stores in place of a minion's result.
const (
	whyCancelled = "The job was cancelled before it started."
	whyNoCopy    = "The job did not run: `ctl cp` does not reach through a syndic. Run it on the site's master."
	whyForgotten = "The job may have run: the syndic no longer has its result."
)

// arrival is a message from the upper master, and when it came.
type arrival struct {
	*proto.Relay
	at time.Time
}

// handleRelays processes the upper master's messages in order, until ctx ends.
func (s *Site) handleRelays(ctx context.Context) {
	for {
		var relay arrival
		select {
		case relay = <-s.inbox:
		case <-ctx.Done():
			return
		}
		slices.Sort(relay.Minions)
		switch minions := slices.Compact(relay.Minions); {
		case relay.Cancel != nil:
			s.retry(ctx, "cancel a job for the upper master", func() error { return s.cancel(relay.Cancel, minions) })
		case len(minions) == 0:
		case relay.Job != nil:
			s.retry(ctx, "take a job from the upper master", func() error {
				return s.takeJob(ctx, relay.Job, minions, relay.at)
			})
		case relay.Follow != nil:
			s.follow(ctx, relay.Follow.Job, minions)
		}
	}
}

// takeJob runs a forwarded job. It sends even a late one to the minions: if this store has been rolled back, only they
// know whether it has run.
func (s *Site) takeJob(ctx context.Context, job *proto.Job, minions []jobs.MinionID, arrived time.Time) error {
	left, err := s.Uplink.Left(ctx, job.StartBy, arrived)
	if err != nil {
		return err
	}
	relayed := dispatch.RelayedJob{Minions: minions, StartBy: time.Now().Add(left), Job: jobs.Job{
		Key: job.Key, Call: job.Call, User: job.User, Target: cmp.Or(job.Target, "..."), TargetType: job.TargetType,
		Timeout: max(left, 0), UpperRequest: job.Request, Retries: job.Retries,
	}}
	if job.Strict {
		relayed.Job.DeliverWithin = max(left, time.Nanosecond)
	}
	if function := job.Call.Function; function == proto.ReceiveFunction || function == proto.SendFunction {
		relayed.Refused, relayed.Why = jobs.Expired, whyNoCopy
	}
	return s.storeJob(relayed)
}

// cancel stores the job as cancelled for the minions that never got it, so that a late copy does not run.
func (s *Site) cancel(request *proto.Cancel, minions []jobs.MinionID) error {
	if len(minions) > 0 {
		if err := s.storeJob(dispatch.RelayedJob{
			Job:     jobs.Job{Key: request.Job, Call: jobs.Call{Function: request.Function}, Target: "..."},
			Minions: minions, Refused: jobs.Cancelled, Why: whyCancelled,
		}); err != nil {
			return err
		}
	}
	s.mu.Lock()
	job := s.forwarded[request.Job]
	s.mu.Unlock()
	if job == nil {
		return nil
	}
	if targets, err := s.Dispatcher.Cancel(job.Local); targets == 0 || err != nil {
		return err
	}
	record := store.Audit{
		User: userPrefix, Via: auditVia, Action: "job.cancel", Subject: request.Function, Job: job.Local.String(),
	}
	return s.Store.Commit(&store.Batch{Audit: []store.Audit{audit.Complete(record, api.Allowed)}})
}

// storeJob stores and publishes a forwarded job, and marks its results as pending in the same commit.
func (s *Site) storeJob(relayed dispatch.RelayedJob) error {
	job := &relayed.Job
	upper := job.Key
	job.Key, job.User = jobs.Key{ID: upper.ID}, audit.Clip(userPrefix+job.User, proto.MaxLabel-len("..."))
	job.IdempotencyKey = s.idempotencyKey(upper)
	added := s.Dispatcher.SecretKeys()
	relayed.Audit = audit.Complete(store.Audit{
		User: job.User, Via: auditVia, Action: "job.run", Subject: job.Call.Function,
		Words: declared.Words(job.Call, added), Target: redact.Target(job, added),
	}, api.Allowed)
	relayed.Mark = func(local jobs.Key) store.Row {
		return s.marks.Put(forwardedPrefix+upper.String(), &pendingMark{Upper: upper, Local: local})
	}
	s.marksMu.Lock()
	defer s.marksMu.Unlock()
	local, err := s.Dispatcher.Relay(relayed)
	if err != nil {
		return err
	}
	s.addPending(pendingMark{Upper: upper, Local: local}, relayed.Minions)
	return nil
}

func (s *Site) idempotencyKey(upper jobs.Key) string {
	return string(s.keyPrefix) + "/" + upper.String()
}

// resendResults takes the jobs that the upper master is unsure about, and makes the results of those that this site
// has run pending again. The minion list then reports them as held, which shows the upper master that its store has
// been rolled back.
func (s *Site) resendResults(inDoubt []jobs.ID) {
	s.marksMu.Lock()
	defer s.marksMu.Unlock()
	for _, id := range inDoubt {
		upper := jobs.Key{ID: id}
		stored, err := s.Store.JobByIdempotencyKey(s.idempotencyKey(upper))
		if err != nil {
			continue
		}
		minions, _ := s.Store.Minions(stored.Job.Key)
		s.addPending(pendingMark{Upper: upper, Local: stored.Job.Key}, minions)
	}
}
