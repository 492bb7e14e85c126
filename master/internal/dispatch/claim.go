package dispatch

import (
	"brine/jobs"
	"brine/proto"
)

// Claim gives one minion process leave to start a job, unless done gets an error: a *proto.Refusal if
// the job must not start. The leave is on disk first, so no copy of the minion or of its journal gets it again.
func (d *Dispatcher) Claim(id jobs.MinionID, claim *proto.Started, done func(error)) {
	// The wait for a turn must not make a job late.
	asked := d.Now().UnixNano()
	d.post(func(t *turn) error {
		var delivery jobs.Delivery
		job := t.open[claim.Job]
		if job != nil {
			delivery = job.deliveries[id]
		}
		switch {
		case !delivery.Unsettled() || !delivery.TakesResult():
			return proto.Refuse(proto.CodeNotFound, "the master no longer has it open")
		case delivery.ClaimedByOther(claim.Claim):
			return proto.Refuse(proto.CodeConflict, "a copy of this minion has started it")
		case delivery.Cancel:
			return proto.Refuse(proto.CodeCancelled, "it was cancelled")
		case asked > claim.By:
			return proto.Refuse(proto.CodeLate, "its start-by time has passed")
		case delivery.State == jobs.Lost:
			delivery.State = jobs.Sent
		}
		delivery.Claim = claim.Claim
		t.set(job, id, delivery)
		return nil
	}, done)
}

// overruleReport gives a target its verdict in place of a report that says less than the truth, and reports whether it did.
func (t *turn) overruleReport(job *openJob, id jobs.MinionID, report *proto.Report) bool {
	delivery, state := job.deliveries[id], report.Result.State
	// A minion that has lost its journal, and found the job's command again, no longer knows the claim.
	adopted := report.Claim == 0 && delivery.InFlight()
	switch {
	case report.Repeated:
		t.conclude(job, id, delivery.End(jobs.Lost), whyRolledBack)
		t.reportRollback(id)
	case (state == jobs.Expired || state == jobs.Cancelled && !adopted) && delivery.ClaimedByOther(report.Claim):
		t.conclude(job, id, delivery.End(jobs.Lost), whyCopied)
	default:
		return false
	}
	return true
}
