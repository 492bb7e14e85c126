package dispatch

import (
	"context"
	"errors"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// ErrNotTarget means that a minion spoke of a job that was never sent to it.
var ErrNotTarget = errors.New("that job was not sent to this minion")

// The target types of jobs that the master first hears of by their results.
const (
	// TargetLocal marks a job that the minion began by itself.
	TargetLocal = "local"
	// TargetRecovered marks one of the master's jobs that the store no longer has.
	TargetRecovered = "recovered"
)

// Started notes that a job is running on a minion.
func (d *Dispatcher) Started(id jobs.MinionID, key jobs.Key, done func(error)) {
	d.post(func(t *turn) error {
		if job := t.open[key]; job != nil {
			if delivery := job.deliveries[id]; delivery.State == jobs.Sent {
				delivery.State, delivery.Started = jobs.Running, true
				t.set(job, id, delivery)
			}
		}
		return nil
	}, done)
}

// Report stores a minion's result, unless it is stored already. If done gets no
// error, the result is on disk and the minion may forget it.
func (d *Dispatcher) Report(id jobs.MinionID, link Link, report *proto.Report, done func(error)) {
	if done == nil {
		done = func(error) {}
	}
	d.receive(&arrival{minion: id, link: link, report: report, done: done})
}

func (t *turn) takeResult(a *arrival) error {
	if state := a.report.Result.State; (state == jobs.Expired || state == jobs.Cancelled) &&
		a.link.Context().Err() != nil {
		// A job that never started is in no journal. Since this link ended, the job may have been sent again to a
		// process that runs it, so the report no longer holds.
		return context.Cause(a.link.Context())
	}
	switch a.report.Job.Origin {
	case "":
		return t.takeAnswer(a.minion, a.report)
	case a.minion:
		return t.takeUnasked(a.minion, a.report, TargetLocal)
	default:
		return ErrNotTarget
	}
}

func (t *turn) takeAnswer(id jobs.MinionID, report *proto.Report) error {
	job := t.open[report.Job]
	delivery, tracked := jobs.Delivery{}, false
	if job != nil {
		delivery, tracked = job.deliveries[id]
	}
	if !tracked {
		summary, err := t.Store.Job(report.Job)
		if errors.Is(err, store.ErrNotFound) && job == nil {
			if had, err := store.HadResult(t.Store, report.Job, id); had || err != nil {
				return err
			}
			return t.takeUnasked(id, report, TargetRecovered)
		}
		if err == nil {
			delivery, err = t.Store.Delivery(report.Job, id)
		}
		switch {
		case errors.Is(err, store.ErrNotFound):
			return ErrNotTarget
		case err != nil:
			return err
		case summary.Job.TargetType == jobs.TargetMaster:
			return ErrNotTarget
		case !delivery.TakesResult():
			return nil
		case job == nil:
			job = t.adopt(summary.Job)
		}
		t.track(job, id, delivery)
	}
	switch {
	case delivery.State == jobs.Queued && delivery.Started:
		return t.takeUnasked(id, report, TargetRecovered)
	case delivery.State == jobs.Queued:
		return ErrNotTarget
	case delivery.TakesResult() && !t.overruleReport(job, id, report):
		t.recordResult(job, id, report.Result)
	}
	return nil
}

// takeUnasked stores the result of a job that the master has no record of. The key has the minion as its origin, so it
// cannot be mistaken for anyone else's job, or block one.
func (t *turn) takeUnasked(id jobs.MinionID, report *proto.Report, targetType string) error {
	key := jobs.Key{ID: report.Job.ID, Origin: id}
	if t.open[key] != nil {
		return nil
	}
	if _, err := t.Store.Job(key); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if had, err := store.HadResult(t.Store, key, id); had || err != nil {
		return err
	}
	job := t.add(&jobs.Job{
		Key: key, Call: report.Call, Target: string(id), TargetType: targetType, Created: t.now,
		User: report.Trigger.User(), Trigger: report.Trigger,
	})
	t.recordResult(job, id, report.Result)
	if t.LocalJob != nil && targetType == TargetLocal {
		note, committed := t.LocalJob(key)
		t.batch.Rows, t.after = append(t.batch.Rows, note), append(t.after, committed)
	}
	return nil
}

// recordResult stores a result. No minion reports jobs.Lost, so that state counts as a syndic's verdict.
func (t *turn) recordResult(job *openJob, id jobs.MinionID, result jobs.Result) {
	t.record(job, store.Target{
		Minion:    id,
		Delivery:  jobs.Delivery{State: result.State},
		Retcode:   result.Retcode,
		Return:    result.Return,
		Truncated: result.Truncated,
	}, result.State != jobs.Lost)
}
