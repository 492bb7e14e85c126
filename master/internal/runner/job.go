package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/audit"
	"brine/master/internal/dispatch"
	"brine/master/internal/gate"
	"brine/master/internal/operator"
	"brine/master/internal/store"
)

// A job on the master has the one target jobs.MasterID. It never passes through the dispatcher: its record in the
// store is all that the masters of a cluster share of it. The record is written before the function starts, and
// nothing ever starts a function from a record, so none runs twice.

const (
	// maxStoredWords bounds the arguments in a job's record, which are only there to be shown.
	maxStoredWords = 4 << 10
	// A result that cannot be stored is tried again every storeRetry, until storePatience has passed.
	storeRetry    = time.Second
	storePatience = time.Minute
)

var errCancelled = errors.New("the job was cancelled")

// Job is a function that has been started.
type Job struct {
	ID jobs.ID
	// Done gets one outcome, which nobody has to take.
	Done <-chan Outcome
}

// Outcome is how a function ended.
type Outcome struct {
	Return value.Value
	Err    error
}

func (e *Executor) newJob(p gate.Principal, request Request) (*jobs.Job, error) {
	id, err := e.calls.Dispatcher.NewID()
	return &jobs.Job{
		Key: jobs.Key{ID: id},
		Call: jobs.Call{
			Function: request.JobFunction(), Words: audit.ClipWords(e.shownWords(request), maxStoredWords),
		},
		Target: string(jobs.MasterID), TargetType: jobs.TargetMaster,
		User: p.Name(), Account: p.Account(), Created: time.Now(),
	}, err
}

func (e *Executor) start(c *call) (Job, error) {
	job, err := e.newJob(c.host.Caller, c.Request)
	if err != nil {
		return Job{}, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	if err := e.running.add(job.Key.ID, c.host.Caller, cancel); err != nil {
		cancel(nil)
		return Job{}, err
	}
	// For a minion's job, Journal says which process has it. Here it says which master.
	delivery := jobs.Delivery{State: jobs.Running, Started: true, Journal: jobs.JournalID(e.masterID)}
	err = e.calls.Store.Commit(&store.Batch{
		Jobs: []*jobs.Job{job}, Targets: []store.Target{{Job: job.Key, Minion: jobs.MasterID, Delivery: delivery}},
	})
	if err != nil {
		e.running.remove(job.Key.ID)
		return Job{}, &dispatch.StoreError{Cause: err}
	}
	c.audit.Job = job.Key.String()
	done := make(chan Outcome, 1)
	go e.watchForCancel(ctx, job.Key, cancel)
	go e.runJob(ctx, c, job, done)
	return Job{ID: job.Key.ID, Done: done}, nil
}

// watchForCancel ends ctx once an operator has cancelled the job, or another master has given it up as lost.
func (e *Executor) watchForCancel(ctx context.Context, key jobs.Key, cancel context.CancelCauseFunc) {
	tick := time.NewTicker(operator.MasterJobPoll)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		delivery, err := e.calls.Store.Delivery(key, jobs.MasterID)
		if err == nil && (delivery.Cancel || !delivery.State.Open()) {
			cancel(errCancelled)
		}
	}
}

func (e *Executor) runJob(ctx context.Context, c *call, job *jobs.Job, done chan<- Outcome) {
	defer e.running.remove(job.Key.ID)
	outcome := e.invokeGuarded(ctx, c)
	state, returned := jobs.Succeeded, outcome.Return
	cause := context.Cause(ctx)
	if cause == nil && e.stopping() && c.function.Is(function.ReadOnly) {
		// What it has read is not to be trusted: manage.down would list every minion.
		cause, outcome.Err = dispatch.ErrStopped, dispatch.ErrStopped
	}
	switch {
	case outcome.Err == nil:
	case cause == nil:
		state, returned = jobs.Failed, value.TextOrBytes(outcome.Err.Error())
	case errors.Is(cause, errCancelled):
		state, returned = jobs.Cancelled, value.Text(whyCancelled)
		outcome.Err = api.Errorf(api.CodeConflict, "job %s was cancelled", job.Key)
	default:
		state, returned = jobs.Interrupted, value.Text(whyInterrupted)
		outcome.Err = api.Errorf(api.CodeUncertain, "the master stopped during job %s", job.Key)
	}
	err := e.finish(c, job, state, returned)
	// The caller gets the result even if it is not stored, since an error would hide that something has changed.
	done <- outcome
	for began := time.Now(); err != nil && time.Since(began) < storePatience; {
		time.Sleep(storeRetry)
		err = e.finish(c, job, state, returned)
	}
	if err != nil {
		e.calls.Log.Error().Err(err).Stringer("jid", job.Key).
			Msg("cannot store the result of a runner, so it is dropped")
	}
}

// invokeGuarded makes a panic fail the job, and not the master.
func (e *Executor) invokeGuarded(ctx context.Context, c *call) (outcome Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			e.calls.Log.Error().Str("panic", fmt.Sprintf("%T", cause)).Str("stack", string(debug.Stack())).
				Msg("a runner panicked")
			outcome.Err = errors.New("a fault in Brine; the log of the master has the details")
		}
	}()
	outcome.Return, outcome.Err = e.invoke(ctx, c)
	return outcome
}

// finish stores a job's result and announces it, unless the job has ended already.
func (e *Executor) finish(c *call, job *jobs.Job, state jobs.State, returned value.Value) error {
	result := resultOf(job.Key, state, returned)
	if err := e.makeRoom(c.host.Caller, job.Key, len(result.Return)); err != nil {
		return err
	}
	wasOpen, err := e.calls.UpdateMasterJob(job.Key, func(target *store.Target) { *target = result })
	if wasOpen && err == nil {
		e.announce(c, job, result)
	}
	return err
}

func resultOf(key jobs.Key, state jobs.State, returned value.Value) store.Target {
	packed, err := value.Pack(returned)
	if err != nil {
		state, packed = jobs.Failed,
			value.PackText("The function has run, but its result cannot be stored: "+err.Error())
	}
	result := store.Target{Job: key, Minion: jobs.MasterID, Delivery: jobs.Delivery{State: state}, Return: packed}
	if state != jobs.Succeeded {
		result.Retcode = 1
	}
	return result
}

// Keep stores what Run returned without a job as a job that has succeeded, for a caller who needs a jid.
func (e *Executor) Keep(p gate.Principal, request Request, returned value.Value) (jobs.ID, error) {
	c, err := e.bind(request)
	if err != nil {
		return "", err
	}
	job, err := e.newJob(p, request)
	if err != nil {
		return "", err
	}
	result := resultOf(job.Key, jobs.Succeeded, returned)
	if err := e.makeRoom(p, job.Key, len(result.Return)); err != nil {
		return "", err
	}
	if err = e.calls.Store.Commit(&store.Batch{Jobs: []*jobs.Job{job}, Targets: []store.Target{result}}); err == nil {
		e.announce(c, job, result)
	}
	return job.Key.ID, err
}
