package dispatch

import (
	"fmt"

	"brine/jobs"
	"brine/proto"
)

// Cancel stops a job on every target where it has not ended, and returns how many
// those are. A minion that is away is told when it comes back.
func (d *Dispatcher) Cancel(key jobs.Key) (targets int, err error) {
	err = d.await(func(t *turn) error {
		job := t.open[key]
		if job == nil {
			return nil
		}
		for id, delivery := range job.deliveries {
			if delivery.Unsettled() && !delivery.Unconfirmed() {
				targets++
				t.cancel(job, id, delivery)
			}
		}
		for syndic := range t.syndicsToCancel(job) {
			t.cancelAtSite(job, syndic)
		}
		return nil
	})
	return targets, err
}

func (t *turn) cancel(job *openJob, id jobs.MinionID, delivery jobs.Delivery) {
	delivery.Cancel = true
	switch {
	case delivery.AwaitsTurn():
		t.conclude(job, id, delivery.End(jobs.Skipped), fmt.Sprintf(whySkipped, "it was cancelled"))
	case delivery.State == jobs.Queued:
		t.conclude(job, id, delivery.End(jobs.Cancelled), whyCancelled)
	case delivery.State == jobs.Lost:
		t.conclude(job, id, delivery, fmt.Sprintf(whyUnreachable, t.policy.LostAfter))
	default:
		t.set(job, id, delivery)
		if link := t.minion(id).link; link != nil {
			t.publishCancel(job, id, delivery, link)
		}
	}
}

func (t *turn) publishCancel(job *openJob, id jobs.MinionID, delivery jobs.Delivery, link Link) {
	message := proto.Encode(&proto.Cancel{Job: job.Key, Function: job.Call.Function, StartBy: delivery.StartBy.UnixNano()})
	t.send(id, link, message)
}

// syndicsToCancel returns the syndics that have a cancelled job for a minion that is away.
// They must be told now, or they would send it the job when it returns.
func (t *turn) syndicsToCancel(job *openJob) map[jobs.MinionID]bool {
	syndics := map[jobs.MinionID]bool{}
	for id, delivery := range job.deliveries {
		if !delivery.Cancel || t.SyndicOf == nil {
			continue
		}
		if link := t.minion(id).link; link == nil || link.Context().Err() != nil {
			syndics[t.SyndicOf(id)] = true
		}
	}
	return syndics
}

func (t *turn) cancelAtSite(job *openJob, syndic jobs.MinionID) {
	if m := t.minions[syndic]; m != nil && m.link != nil {
		t.send(syndic, m.link, proto.Encode(&proto.Relay{Cancel: &proto.Cancel{Job: job.Key, Function: job.Call.Function}}))
	}
}

func (t *turn) repeatCancels(syndic jobs.MinionID) {
	for _, job := range t.open {
		if t.syndicsToCancel(job)[syndic] {
			t.cancelAtSite(job, syndic)
		}
	}
}
