package dispatch

import (
	"fmt"

	"brine/jobs"
	"brine/master/internal/store"
)

const whyRelayedBefore = "The job was not run again: the syndic has had it before, and no longer has its result."

// PrunedError is the answer to a repeated submission whose job is no longer stored.
type PrunedError struct {
	Job jobs.ID
}

func (e *PrunedError) Error() string {
	return fmt.Sprintf("that idempotency key made job %s, which has ended and been deleted since, so nothing was run: "+
		"use a new key to run it again", e.Job)
}

// Unwrap makes it a conflict to the API.
func (*PrunedError) Unwrap() error { return ErrKeyReused }

// repeatOfPruned returns why a job cannot have the idempotency key of one that was pruned.
func repeatOfPruned(first store.Summary, job *jobs.Job) error {
	if first.Job.User != job.User || first.Job.Account != "" && first.Job.Account != job.Account {
		return ErrKeyReused
	}
	return &PrunedError{Job: first.Job.Key.ID}
}
