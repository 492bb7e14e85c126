package dispatch

import (
	"brine/jobs"
	"brine/proto"
)

// Claim gives one minion process permission to start a job, unless done gets an error. That is a *proto.Refusal if the
// job must not start. The claim is committed first, so no clone of the minion and no copy of its journal can get
// permission again.
func (d *Dispatcher) Claim(id jobs.MinionID, claim *proto.Started, done func(error)) {
	// The time is read now, so that the wait for a turn cannot make the job late.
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

// overruleReport marks a target as lost if its report cannot be trusted to mean that the job did not run: the minion
// says that it has had the job before, or another process has claimed it. It reports whether it did.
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
