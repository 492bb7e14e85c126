package runner

import (
	"context"
	"errors"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/store"
)

const (
	orphanInterval = 5 * time.Second
	// stopGrace is how long a master that stops waits for its jobs to end. The next start ends the rest.
	stopGrace = 3 * time.Second
)

// What a job's result says when the function gave none.
const (
	whyCancelled   = "The job was cancelled while it was running."
	whyInterrupted = "The master stopped while the job was running, or could not store its result. " +
		"It will not be run again."
	whyLost = "The job may have run: its master stopped answering. It will not be run again."
)

// Serve ends the jobs that dead masters have left open, until ctx ends. It then interrupts this master's jobs.
func (e *Executor) Serve(ctx context.Context) {
	for ctx.Err() == nil {
		if err := e.endOrphans(); err != nil && !errors.Is(err, store.ErrUnavailable) {
			e.calls.Log.Error().Err(err).Msg("cannot end the runners that a master has left open")
		}
		select {
		case <-ctx.Done():
		case <-time.After(orphanInterval):
		}
	}
	select {
	case <-e.running.stop():
	case <-time.After(stopGrace):
	}
}

func (e *Executor) endOrphans() error {
	var open []*jobs.Job
	// Visit takes none, so the query goes through every unsettled job.
	err := e.calls.Store.Jobs(store.Query{Limit: 1, Unsettled: true, Visit: func(summary store.Summary) bool {
		if job := summary.Job; job.TargetType == jobs.TargetMaster && !e.running.has(job.Key.ID) {
			open = append(open, job)
		}
		return false
	}})
	for _, job := range open {
		err = errors.Join(err, e.endIfOrphan(job))
	}
	return err
}

// endIfOrphan takes a job that this process is not running.
func (e *Executor) endIfOrphan(job *jobs.Job) error {
	delivery, err := e.calls.Store.Delivery(job.Key, jobs.MasterID)
	if err != nil || !delivery.State.Open() {
		return err
	}
	result := resultOf(job.Key, jobs.Interrupted, value.Text(whyInterrupted))
	if owner := string(delivery.Journal); e.masterID != "" && owner != e.masterID {
		// A master has its row before it starts any job, and loses it when it stops or the others find it dead.
		members := store.Table[cluster.Member]{Store: e.calls.Store, Name: store.Masters}
		if _, err := members.Get(owner); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		result = resultOf(job.Key, jobs.Lost, value.Text(whyLost))
	}
	wasOpen, err := e.calls.UpdateMasterJob(job.Key, func(target *store.Target) { *target = result })
	if wasOpen && err == nil {
		e.publish(job, value.TextList(job.Call.Words), result, result.Return)
	}
	return err
}
