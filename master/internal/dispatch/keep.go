package dispatch

import (
	"slices"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
)

// keepEvents adds the events that a reaction waits for to the turn's batch. A minion does not send a result again once
// it is stored, so the event must be stored in the same commit.
func (t *turn) keepEvents() {
	if len(t.changes) == 0 || !t.Events.Awaits(events.JobPrefix) {
		return
	}
	keep := func(tag string, payload int, build func() *value.Map) {
		t.batch.Rows = append(t.batch.Rows, t.Events.RowsFor(tag, payload, build)...)
	}
	added := map[jobs.Key][]jobs.MinionID{}
	for i, change := range t.changes {
		if target := &t.batch.Targets[i]; change.before.State == "" {
			added[target.Job] = append(added[target.Job], target.Minion)
		}
	}
	for _, job := range t.batch.Jobs {
		if job.Key.Origin == "" {
			t.announceNew(keep, job, slices.Sorted(slices.Values(added[job.Key])))
		}
	}
	for i, change := range t.changes {
		if target := &t.batch.Targets[i]; !target.Delivery.State.Open() && target.Delivery.State != change.before.State {
			t.announceEnd(keep, change.job.Job, *target, change.fromMinion)
		}
	}
}
