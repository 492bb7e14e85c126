package dispatch

import (
	"fmt"
	"slices"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// retryAfterFailure keeps a store that cannot be written from being hammered.
const retryAfterFailure = time.Second

// StoreError means that a change could not be committed, and so did not happen.
type StoreError struct {
	Cause error
}

func (e *StoreError) Error() string {
	return fmt.Sprintf("the master cannot write to its store, so nothing was changed or sent: %v", e.Cause)
}

func (e *StoreError) Unwrap() error { return e.Cause }

// turn is the changes between two commits. They are made in memory at once, so
// that later steps see them, and are undone if the commit fails.
type turn struct {
	*Dispatcher
	now     time.Time
	batch   store.Batch
	changes []change
	// undo and after are for what changes does not cover.
	undo, after []func()
	// submitted has the jobs of this turn, by idempotency key.
	submitted map[string]*jobs.Job
	// encoded saves encoding a job once for each target.
	encoded map[publication]proto.Encoded
}

// change goes with the member of batch.Targets that has the same index.
type change struct {
	job *openJob
	// before has no state if the target is new.
	before jobs.Delivery
	// fromMinion is set for a result, as against the master's own verdict.
	fromMinion bool
}

type publication struct {
	job     *openJob
	startBy int64
}

func (d *Dispatcher) runTurn(steps []step) {
	t := &turn{Dispatcher: d, now: time.Now()}
	errs := make([]error, len(steps))
	for i, step := range steps {
		errs[i] = step.apply(t)
	}
	// After the steps, so that a minion that is back in time is not given up on.
	if !d.sweepAt.IsZero() && !t.now.Before(d.sweepAt) {
		t.sweep()
	}
	t.advanceRollouts()
	commitErr := t.commit()
	for i, step := range steps {
		if step.done == nil {
			continue
		}
		// Even a step that changed nothing may have relied on one that did.
		if errs[i] == nil {
			errs[i] = commitErr
		}
		step.done(errs[i])
	}
}

func (t *turn) commit() error {
	if len(t.changes) > 0 {
		if err := t.Store.Commit(&t.batch); err != nil {
			t.Log.Error().Err(err).Msg("cannot write to the store; minions keep their results until that works")
			t.rollBack()
			return &StoreError{err}
		}
	}
	for _, effect := range t.after {
		effect()
	}
	t.watchers.notify(t.batch.Targets)
	for i, change := range t.changes {
		target := &t.batch.Targets[i]
		if !target.Delivery.State.Open() && target.Delivery.State != change.before.State {
			t.announceEnd(change.job.Job, *target, change.fromMinion)
		}
		t.untrackIfSettled(change.job, target.Minion)
	}
	return nil
}

func (t *turn) untrackIfSettled(job *openJob, id jobs.MinionID) {
	if delivery, tracked := job.deliveries[id]; tracked && !delivery.Unsettled() {
		t.untrack(job, id)
	}
}

func (t *turn) rollBack() {
	for _, undo := range slices.Backward(t.undo) {
		undo()
	}
	for i, change := range slices.Backward(t.changes) {
		if rollout := change.job.rollout; rollout != nil {
			rollout.recount(t.batch.Targets[i].Delivery, change.before)
			rollout.next = 0
		}
		if id := t.batch.Targets[i].Minion; change.before.State != "" {
			change.job.deliveries[id] = change.before
		} else {
			t.untrack(change.job, id)
		}
	}
	for i, change := range t.changes {
		t.untrackIfSettled(change.job, t.batch.Targets[i].Minion)
	}
	t.sweepAt = time.Now().Add(retryAfterFailure)
}

// set changes a delivery that has no result.
func (t *turn) set(job *openJob, id jobs.MinionID, delivery jobs.Delivery) {
	t.record(job, store.Target{Minion: id, Delivery: delivery}, false)
}

// conclude gives a delivery the master's own verdict, with a sentence in place of a result.
func (t *turn) conclude(job *openJob, id jobs.MinionID, delivery jobs.Delivery, why string) {
	t.record(job, store.Target{Minion: id, Delivery: delivery, Retcode: 1, Return: value.PackText(why)}, false)
}

func (t *turn) record(job *openJob, target store.Target, fromMinion bool) {
	target.Job = job.Key
	before := job.deliveries[target.Minion]
	t.changes = append(t.changes, change{job: job, before: before, fromMinion: fromMinion})
	t.batch.Targets = append(t.batch.Targets, target)
	t.track(job, target.Minion, target.Delivery)
	job.rollout.recount(before, target.Delivery)
	if state := target.Delivery.State; job.rollout != nil && job.Rollout.Wait > 0 && before.InFlight() && !state.Open() && state != jobs.Expired {
		rests := job.rollout.rests
		t.undo = append(t.undo, func() { job.rollout.rests = rests })
		job.rollout.rests = append(job.rollout.rests, t.now.Add(job.Rollout.Wait))
	}
}

// add stores a new job. The caller goes on to give it at least one target.
func (t *turn) add(job *jobs.Job) *openJob {
	t.batch.Jobs = append(t.batch.Jobs, job)
	return t.adopt(job)
}

// publish sends a job over a link, once this turn is committed.
func (t *turn) publish(job *openJob, delivery jobs.Delivery, link Link) {
	key := publication{job, delivery.StartBy.UnixNano()}
	message, done := t.encoded[key]
	if !done {
		published := &proto.Job{
			Key: job.Key, Call: job.Call, SentAt: t.now.UnixNano(), StartBy: key.startBy,
			Strict: job.DeliverWithin > 0, User: job.User, TargetType: job.TargetType,
		}
		if len(job.Target) <= proto.MaxLabel {
			published.Target = job.Target
		}
		if t.encoded == nil {
			t.encoded = map[publication]proto.Encoded{}
		}
		message = proto.Encode(published)
		t.encoded[key] = message
	}
	t.after = append(t.after, func() { link.Publish(message) })
	t.publishFollow(job, link)
}
