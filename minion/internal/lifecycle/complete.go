package lifecycle

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"brine/internal/value"
	"brine/internal/version"
	"brine/jobs"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/journal"
)

// NewRestarter takes the entries of the journal, to learn which jobs the previous process handed over.
func NewRestarter(options Options, entries []journal.Entry) *Restarter {
	r := &Restarter{Options: options, outcomes: map[jobs.Key]*outcome{}}
	upgrading := false
	for _, entry := range entries {
		if entry.Handover != nil {
			r.outcomes[entry.Key] = &outcome{ready: make(chan struct{})}
			upgrading = upgrading || entry.Handover.Kind == kindUpgrade && !entry.Acked
		}
	}
	if !upgrading {
		// No upgrade is under way, so any plan is left over. Remove it, or its guard would put an old binary back.
		_, _ = removePlan(r.StateDir), os.Remove(filepath.Join(r.StateDir, undoneFile))
	}
	return r
}

type outcome struct {
	ready  chan struct{}
	result jobs.Result
}

// Outcome waits for the result of a job that was handed over, if key is one.
func (r *Restarter) Outcome(ctx context.Context, key jobs.Key) *jobs.Result {
	expected := r.outcomes[key]
	if expected == nil {
		return nil
	}
	select {
	case <-expected.ready:
		return &expected.result
	case <-ctx.Done():
		return nil
	}
}

// Complete gives the result of a job that the previous process handed over.
func (r *Restarter) Complete(ctx context.Context, key jobs.Key, handover journal.Handover) jobs.Result {
	if r == nil {
		return jobrun.Verdict(jobs.Interrupted, errNoDaemon.Error())
	}
	var result jobs.Result
	returned, err := r.complete(ctx, handover)
	if err == nil {
		result.State = jobs.Succeeded
		result.Return, err = value.Pack(returned)
	}
	if err != nil {
		result = jobrun.Verdict(jobs.Failed, err.Error())
	}
	if expected := r.outcomes[key]; expected != nil && ctx.Err() == nil {
		expected.result = result
		close(expected.ready)
	}
	return result
}

func (r *Restarter) complete(ctx context.Context, handover journal.Handover) (value.Value, error) {
	if handover.Kind == kindUpgrade {
		return r.completeUpgrade(ctx, handover)
	}
	if r.Failure != nil {
		return nil, fmt.Errorf("the minion could not restart, and goes on as it was: %w", r.Failure)
	}
	if handover.Kind == kindService {
		return value.Bool(true), nil
	}
	return value.NewMap().
		Set("killed", value.Int(handover.PID)).
		Set("restart", value.NewMap().Set("pid", value.Int(os.Getpid())).Set("version", value.Text(version.Release))).
		Set("retcode", value.Int(0)).
		Set("comment", value.Text("The minion has restarted.")), nil
}
