package dispatch

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/cluster"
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
	if errors.Is(e.Cause, store.ErrUncertain) {
		return fmt.Sprintf("%v: look at `ctl job list` before you repeat it", e.Cause)
	}
	return fmt.Sprintf("the master cannot write to its store, so nothing was changed or sent: %v", e.Cause)
}

func (e *StoreError) Unwrap() error { return e.Cause }

// turn is the changes between two commits. They are made in memory at once, so
// that later steps see them, and are undone if the commit fails.
type turn struct {
	*Dispatcher
	// now is the turn's time on this host's clock, and jobNow is the same moment by Dispatcher.Now.
	now, jobNow time.Time
	batch       store.Batch
	changes     []change
	// undo reverts what changes does not cover, if the commit fails. after runs once it has succeeded.
	undo, after []func()
	// submitted has the jobs of this turn, by idempotency key.
	submitted map[string]*jobs.Job
	// encoded saves encoding a job once for each target.
	encoded map[publication]proto.Encoded

	// held is the lock on a cluster's stream, and entry is what the turn appends to it.
	held  *cluster.Turn[entry]
	entry entry
	// fleetSynced is set once the turn has called SyncFleet. An error from that fails the turn.
	fleetSynced bool
	fleetErr    error
}

// change describes the element of batch.Targets that has the same index.
type change struct {
	job *openJob
	// before has no state if the target is new.
	before jobs.Delivery
	// fromMinion is true for a minion's result, and false for a verdict of the master's.
	fromMinion bool
}

type publication struct {
	job     *openJob
	startBy int64
	follow  bool
}

func (d *Dispatcher) runTurn(steps []step) {
	t := &turn{Dispatcher: d}
	t.readClocks()
	if d.shared != nil {
		if len(steps) == 0 && !d.hasUpkeep(t.now) {
			// The node's heartbeat logs a database that cannot be reached.
			if d.shared.log.CatchUp() != nil {
				d.shared.failing = true
				d.sweepBy(t.now.Add(retryAfterFailure))
			}
			return
		}
		if err := t.begin(); err != nil {
			t.refuse(steps, &StoreError{err})
			return
		}
		defer t.held.Abandon()
		t.endDeadLeases()
	}
	// Most steps are results, which change one target each.
	t.expect(len(steps))
	errs := make([]error, len(steps))
	for i, step := range steps {
		errs[i] = step.apply(t)
	}
	// The sweep follows the steps, so that a minion that has just attached is not marked lost.
	if d.sweepDue(t.now) {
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

// refuse fails the steps of a turn that cannot begin. It still applies those that nobody waits for, which change only
// memory.
func (t *turn) refuse(steps []step, err error) {
	for _, step := range steps {
		if step.done != nil {
			step.done(err)
		} else {
			_ = step.apply(t)
		}
	}
}

func (t *turn) write() error {
	if t.held == nil {
		if len(t.changes) == 0 {
			return nil
		}
		return t.observe(func() error { return t.Store.Commit(&t.batch) })
	}
	if t.fleetErr != nil {
		return t.fleetErr
	}
	t.giveUpLeases()
	t.renewFollows()
	t.entry.Master = t.shared.Node.ID()
	if t.describeChanges(); t.entry.isEmpty() {
		return nil
	}
	return t.observe(func() error { return t.held.Commit(&t.batch, &t.entry) })
}

func (t *turn) commit() error {
	t.keepEvents()
	if err := t.write(); err != nil {
		t.Log.Error().Err(err).Msg("cannot write to the store; minions keep their results until that works")
		t.rollBack()
		return &StoreError{err}
	}
	for _, job := range t.batch.Jobs {
		t.noteStored(job)
	}
	for _, effect := range t.after {
		effect()
	}
	t.watchers.notify(t.batch.Targets)
	t.grew(t.batch.Targets)
	for i, change := range t.changes {
		target := &t.batch.Targets[i]
		if !target.Delivery.State.Open() && target.Delivery.State != change.before.State {
			t.announceEnd(t.Events.Publish, change.job.Job, *target, change.fromMinion)
			t.observeEnd(change, target.Delivery.State)
		}
		t.untrackIfSettled(change.job, target.Minion)
	}
	return nil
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

// expect makes room for more changes at once, which saves copying those of a large fleet several times.
func (t *turn) expect(changes int) {
	t.changes, t.batch.Targets = slices.Grow(t.changes, changes), slices.Grow(t.batch.Targets, changes)
}

// set changes a delivery that has no result.
func (t *turn) set(job *openJob, id jobs.MinionID, delivery jobs.Delivery) {
	t.record(job, store.Target{Minion: id, Delivery: delivery}, false)
}

// conclude gives a delivery a verdict, and stores the reason in place of a result.
func (t *turn) conclude(job *openJob, id jobs.MinionID, delivery jobs.Delivery, why string) {
	delivery, why = t.qualifyVerdict(job, id, delivery, why)
	t.record(job, store.Target{Minion: id, Delivery: delivery, Retcode: 1, Return: value.PackText(why)}, false)
}

func (t *turn) record(job *openJob, target store.Target, fromMinion bool) {
	target.Job = job.Key
	before := job.deliveries[target.Minion]
	t.changes = append(t.changes, change{job: job, before: before, fromMinion: fromMinion})
	t.batch.Targets = append(t.batch.Targets, target)
	t.track(job, target.Minion, target.Delivery)
	if job.countChange(before, target.Delivery, t.now) {
		t.undo = append(t.undo, job.rollout.dropLastWait)
	}
}

// add stores a new job. The caller goes on to give it at least one target.
func (t *turn) add(job *jobs.Job) *openJob {
	t.batch.Jobs = append(t.batch.Jobs, job)
	return t.adopt(job)
}

// publish sends a job over a link, once this turn is committed.
func (t *turn) publish(job *openJob, id jobs.MinionID, delivery jobs.Delivery, link Link) {
	key := publication{job: job, startBy: delivery.StartBy.UnixNano()}
	message, done := t.encoded[key]
	if !done {
		published := &proto.Job{
			Key: job.Key, Call: job.Call, SentAt: t.jobNow.UnixNano(), StartBy: key.startBy,
			Strict: job.DeliverWithin > 0, Request: job.Request(), Retries: job.Retries,
			User: job.User, TargetType: job.TargetType,
		}
		if len(job.Target) <= proto.MaxLabel {
			published.Target = job.Target
		}
		message = t.encode(key, published)
	}
	t.send(id, link, message)
	t.publishFollow(job, id, link)
}

func (t *turn) encode(key publication, message proto.Message) proto.Encoded {
	if t.encoded == nil {
		t.encoded = map[publication]proto.Encoded{}
	}
	t.encoded[key] = proto.Encode(message)
	return t.encoded[key]
}
