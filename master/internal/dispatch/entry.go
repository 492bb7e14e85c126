package dispatch

import (
	"slices"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// maxCarriedReturn is the largest return value that an entry carries. Other masters read larger ones from the store.
const maxCarriedReturn = 256

// entry describes one turn to the other masters of a cluster.
type entry struct {
	// Master is the id of the master whose turn it was.
	Master  string        `msgpack:"master,omitempty"`
	LastID  jobs.ID       `msgpack:"last_id,omitempty"`
	Leases  []store.Lease `msgpack:"leases,omitempty"`
	Jobs    []*jobs.Job   `msgpack:"jobs,omitempty"`
	Changes []run         `msgpack:"changes,omitempty"`
	Mail    []*mail       `msgpack:"mail,omitempty"`
	// Orphans has the minions whose leases ended because their master died.
	Orphans []jobs.MinionID `msgpack:"orphans,omitempty"`
	// Followed has the jobs whose live output is wanted for another followTime.
	Followed []jobs.Key `msgpack:"followed,omitempty"`
}

// run is one change that applies to several targets of a job. Most changes come in runs.
type run struct {
	Job     jobs.Key        `msgpack:"job"`
	Minions []jobs.MinionID `msgpack:"minions"`
	// Journals and Claims are parallel to Minions, without their trailing zero values.
	Journals   []jobs.JournalID `msgpack:"journals,omitempty"`
	Claims     []jobs.Claim     `msgpack:"claims,omitempty"`
	Transition transition       `msgpack:"transition"`
}

// transition is what a run's targets have in common.
type transition struct {
	From       deliveryState `msgpack:"from"`
	To         deliveryState `msgpack:"to"`
	FromMinion bool          `msgpack:"from_minion,omitempty"`
	Retcode    int           `msgpack:"retcode,omitempty"`
	Return     string        `msgpack:"return,omitempty"`
}

// deliveryState is a jobs.Delivery without its journal and its claim.
type deliveryState struct {
	State   jobs.State `msgpack:"state,omitempty"`
	StartBy int64      `msgpack:"start_by,omitempty"`
	Started bool       `msgpack:"started,omitempty"`
	Cancel  bool       `msgpack:"cancel,omitempty"`
}

func deliveryStateOf(delivery jobs.Delivery) deliveryState {
	s := deliveryState{State: delivery.State, Started: delivery.Started, Cancel: delivery.Cancel}
	if !delivery.StartBy.IsZero() {
		s.StartBy = delivery.StartBy.UnixNano()
	}
	return s
}

func (s deliveryState) delivery() jobs.Delivery {
	delivery := jobs.Delivery{State: s.State, Started: s.Started, Cancel: s.Cancel}
	if s.StartBy != 0 {
		delivery.StartBy = time.Unix(0, s.StartBy)
	}
	return delivery
}

// mail is a message for minions, which each master publishes on the links that it holds. The sender lists its own
// minions too, in case its commit seems to fail but later turns up in the stream.
type mail struct {
	Kind    proto.Kind      `msgpack:"kind"`
	Body    []byte          `msgpack:"body"`
	Minions []jobs.MinionID `msgpack:"minions"`
}

func (e *entry) isEmpty() bool {
	return e.LastID == "" && len(e.Leases)+len(e.Changes)+len(e.Mail)+len(e.Followed) == 0
}

// send publishes a message to a minion, once this turn is committed.
func (t *turn) send(id jobs.MinionID, link Link, message proto.Encoded) {
	if isLocal(link) {
		t.after = append(t.after, func() { link.Publish(message) })
	}
	if t.shared == nil {
		return
	}
	// Share the message with one of the last two, since a job and its follow may alternate. Looking further back could
	// change the order of one minion's messages.
	for _, recent := range t.entry.Mail[max(len(t.entry.Mail)-2, 0):] {
		if &recent.Body[0] == &message.Body[0] && !t.mailedSince(recent, id) {
			recent.Minions = append(recent.Minions, id)
			return
		}
	}
	t.entry.Mail = append(t.entry.Mail, &mail{Kind: message.Kind, Body: message.Body, Minions: []jobs.MinionID{id}})
}

func (t *turn) mailedSince(earlier *mail, id jobs.MinionID) bool {
	last := t.entry.Mail[len(t.entry.Mail)-1]
	return last != earlier && last.Minions[len(last.Minions)-1] == id
}

func (t *turn) describeChanges() {
	t.entry.Jobs = t.batch.Jobs
	for i, change := range t.changes {
		target := &t.batch.Targets[i]
		made := transition{
			From: deliveryStateOf(change.before), To: deliveryStateOf(target.Delivery), FromMinion: change.fromMinion,
			Retcode: target.Retcode,
		}
		if len(target.Return) <= maxCarriedReturn {
			made.Return = string(target.Return)
		}
		if runs := t.entry.Changes; len(runs) == 0 || runs[len(runs)-1].Job != target.Job ||
			runs[len(runs)-1].Transition != made {
			t.entry.Changes = append(t.entry.Changes, run{Job: target.Job, Transition: made})
		}
		last := &t.entry.Changes[len(t.entry.Changes)-1]
		last.Journals = putSparse(last.Journals, len(last.Minions), target.Delivery.Journal)
		last.Claims = putSparse(last.Claims, len(last.Minions), target.Delivery.Claim)
		last.Minions = append(last.Minions, target.Minion)
	}
}

// putSparse puts an item at an index past the end of a list, unless it is zero.
func putSparse[Item comparable](list []Item, index int, item Item) []Item {
	var zero Item
	if item == zero {
		return list
	}
	return append(append(list, make([]Item, index-len(list))...), item)
}

// applyEntry applies another master's turn in memory. It also publishes that turn's events here, and its messages to
// the minions that are connected here.
func (d *Dispatcher) applyEntry(e *entry) {
	now := time.Now()
	d.lastID = max(d.lastID, e.LastID)
	for i := range e.Leases {
		d.applyLease(&e.Leases[i], now)
		if m := d.minions[e.Leases[i].Minion]; m != nil && e.Leases[i].Master != "" {
			m.hasAttached = true
		}
	}
	for _, id := range e.Orphans {
		if m := d.minions[id]; m != nil {
			m.awaited = now.Add(d.policy.LostAfter)
		}
	}
	announce := d.repeat
	if e.Master == d.shared.Node.ID() {
		// This master's own commit, which had seemed to fail. Only this master reacts to its events.
		announce = d.Events.Publish
	}
	for _, job := range e.Jobs {
		d.applyJob(job, e, announce)
	}
	changed := make([]*openJob, len(e.Changes))
	for i := range e.Changes {
		changed[i] = d.applyRun(&e.Changes[i], now, announce)
	}
	for i, job := range changed {
		for _, id := range e.Changes[i].Minions {
			if job != nil {
				d.untrackIfSettled(job, id)
			}
		}
	}
	d.watchers.followElsewhere(e.Followed, now)
	for _, sent := range e.Mail {
		for _, id := range sent.Minions {
			if m := d.minions[id]; m != nil && m.link != nil {
				m.link.Publish(proto.Encoded{Kind: sent.Kind, Body: sent.Body})
			}
		}
	}
}

func (d *Dispatcher) applyJob(job *jobs.Job, e *entry, announce announcer) {
	open := d.adopt(job)
	d.noteStored(job)
	if job.Key.Origin != "" {
		return
	}
	var minions []jobs.MinionID
	for _, change := range e.Changes {
		if change.Job == job.Key && change.Transition.From.State == "" {
			minions = append(minions, change.Minions...)
		}
	}
	slices.Sort(minions)
	if job.Rollout != nil {
		d.beginRollout(open, minions)
	}
	d.announceNew(announce, job, minions)
}

func (d *Dispatcher) applyRun(change *run, now time.Time, announce announcer) *openJob {
	d.watchers.notifyEach(change.Job, change.Minions)
	d.growth.note(change.Job)
	job := d.open[change.Job]
	if job == nil {
		// This is a late answer for a settled job. The job is needed only for the event, so an error loses nothing
		// else.
		summary, err := d.Store.Job(change.Job)
		if err != nil {
			return nil
		}
		job = d.adopt(summary.Job)
	}
	made := change.Transition
	before, returned := made.From.delivery(), []byte(made.Return)
	for i, id := range change.Minions {
		target := store.Target{
			Job: job.Key, Minion: id, Delivery: made.To.delivery(), Retcode: made.Retcode, Return: returned,
		}
		if i < len(change.Journals) {
			target.Delivery.Journal = change.Journals[i]
		}
		if i < len(change.Claims) {
			target.Delivery.Claim = change.Claims[i]
		}
		d.track(job, id, target.Delivery)
		if job.countChange(before, target.Delivery, now) {
			d.sweepBy(now.Add(job.Rollout.Wait))
		}
		if state := made.To.State; !state.Open() && state != before.State {
			d.announceEnd(announce, job.Job, target, made.FromMinion)
		}
	}
	if made.To.State == jobs.Queued && made.To.StartBy != 0 {
		d.sweepBy(now.Add(made.To.delivery().StartBy.Sub(d.Now())))
	}
	return job
}
