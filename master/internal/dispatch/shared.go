package dispatch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/store"
	"brine/proto"
)

var errFenced = errors.New("another master has taken over the minion")

// Cluster is what a Dispatcher needs to share its jobs with those of other masters.
type Cluster struct {
	Node *cluster.Node
	// Leased is called when another master takes over a minion, and with nil when no other master has it.
	Leased func(jobs.MinionID, *store.Lease)
	// SyncFleet applies the other masters' changes to keys, so that Standing is up to date.
	SyncFleet func() error
	// KeysDeleted receives when another master has deleted keys. That master may have died before it ended their jobs.
	KeysDeleted <-chan struct{}
}

// shared is the dispatcher's state in a cluster. It belongs to the goroutine of Run.
type shared struct {
	*Cluster
	log    *cluster.Log[entry]
	leases store.Table[store.Lease]
	// holders has each other master that holds leases.
	holders map[string]*remote
	// departed has the leases that this master is yet to give up, with when each minion was last heard from.
	departed map[jobs.MinionID]time.Time
	// failing is set while turns cannot begin, because the database cannot be reached.
	failing  bool
	followAt time.Time
}

// remote is the Link of every minion that is connected to one other master. It does nothing, since that master
// publishes the messages that it finds in the stream.
type remote struct {
	master string
	// known is when this master first heard of it.
	known time.Time
}

func (*remote) Publish(proto.Encoded)    {}
func (*remote) Context() context.Context { return context.Background() }
func (*remote) Close(error)              {}
func (*remote) ID() proto.LinkID         { return proto.LinkID{} }

func isLocal(link Link) bool {
	_, isRemote := link.(*remote)
	return link != nil && !isRemote
}

func (d *Dispatcher) join() (err error) {
	s := &shared{
		Cluster: d.Cluster, leases: store.Table[store.Lease]{Store: d.Store, Name: store.Leases},
		holders: map[string]*remote{}, departed: map[jobs.MinionID]time.Time{},
	}
	d.shared = s
	outputTopic.Handle(s.Node, func(piece *Piece) cluster.NoAnswer {
		d.watchers.deliver(*piece)
		return cluster.NoAnswer{}
	})
	s.log, err = cluster.OpenLog(s.Node, store.JobStream, func() error {
		leases, err := s.leases.All("")
		for i := range leases {
			d.applyLease(&leases[i], d.started)
		}
		return errors.Join(err, d.load())
	}, d.applyEntry)
	return err
}

// begin takes the database's lock on the stream of jobs, and applies the other masters' entries. Nothing can be
// committed without it.
func (t *turn) begin() (err error) {
	s := t.shared
	if t.held, err = s.log.Begin(); err == nil && s.failing {
		// Keys may have been deleted meanwhile.
		if err = s.SyncFleet(); err != nil {
			t.held.Abandon()
		}
	}
	t.readClocks()
	if err != nil {
		t.sweepAt = t.now.Add(retryAfterFailure)
	} else if s.failing {
		// No minion could attach meanwhile, so they get as long as after a restart.
		t.started, t.sweepAt = t.now, t.now
	}
	s.failing = err != nil
	return err
}

// standing is Config.Standing, but it catches up with the other masters before it says that a minion has no key. One
// of them may just have accepted it.
func (t *turn) standing(id jobs.MinionID) (accepted, returning bool) {
	if accepted, returning = t.Standing(id); accepted || t.shared == nil || t.fleetSynced {
		return accepted, returning
	}
	t.fleetSynced, t.fleetErr = true, t.shared.SyncFleet()
	return t.Standing(id)
}

// Surveyed takes the list of living masters. The next turn ends the leases of any other.
func (d *Dispatcher) Surveyed(survey cluster.Survey) {
	d.inboxMu.Lock()
	defer d.inboxMu.Unlock()
	d.survey = survey
}

// deadHolders returns the masters that hold leases and have died. It trusts only a survey that began after it first
// heard of a master, since an earlier one may predate that master's joining.
func (d *Dispatcher) deadHolders() (dead []*remote) {
	d.inboxMu.Lock()
	survey := d.survey
	d.inboxMu.Unlock()
	for id, holder := range d.shared.holders {
		if holder.known.Before(survey.Began) && !survey.Has(id) {
			dead = append(dead, holder)
		}
	}
	return dead
}

// hasUpkeep reports whether there is work for a turn that has no steps.
func (d *Dispatcher) hasUpkeep(now time.Time) bool {
	s := d.shared
	return d.sweepDue(now) || !s.failing && (len(s.departed) > 0 || len(d.deadHolders()) > 0 || d.followDue(now))
}

func (t *turn) endDeadLeases() {
	for _, holder := range t.deadHolders() {
		delete(t.shared.holders, holder.master)
		t.undo = append(t.undo, func() { t.shared.holders[holder.master] = holder })
		for id, m := range t.minions {
			if m.link != Link(holder) {
				continue
			}
			m.link, m.heard, m.awaited = nil, t.now, t.now.Add(t.policy.LostAfter)
			t.undo = append(t.undo, func() { t.minion(id).link = holder })
			t.setLease(store.Lease{Minion: id, Heard: t.now})
			t.entry.Orphans = append(t.entry.Orphans, id)
			t.after = append(t.after, func() { t.forgetIfIdle(id) })
		}
		t.sweepBy(t.now)
	}
}

func (t *turn) giveUpLeases() {
	departed := t.shared.departed
	if len(departed) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(departed)) {
		if m := t.minions[id]; m == nil || m.link == nil {
			t.setLease(store.Lease{Minion: id, Heard: departed[id]})
		}
	}
	t.after = append(t.after, func() { clear(departed) })
}

// takeLease records that the minion is connected to this master. Its previous master learns that before its next turn.
func (t *turn) takeLease(id jobs.MinionID, m *minion, link Link, journal jobs.JournalID) {
	previous, previousJournal := m.link, m.journal
	t.undo = append(t.undo, func() {
		if isLocal(previous) {
			t.shared.departed[id] = t.now
		} else if previous != nil {
			m.link, m.journal = previous, previousJournal
		}
	})
	t.setLease(store.Lease{Minion: id, Master: t.shared.Node.ID(), Link: link.ID(), Journal: journal})
}

// setLease records a lease of this master's. One without a master ends the minion's lease, whoever had it.
func (t *turn) setLease(lease store.Lease) {
	row := t.shared.leases.Delete(string(lease.Minion))
	if lease.Master != "" {
		row = t.shared.leases.Put(string(lease.Minion), &lease)
	}
	t.batch.Rows, t.entry.Leases = append(t.batch.Rows, row), append(t.entry.Leases, lease)
	t.after = append(t.after, func() { t.shared.Leased(lease.Minion, nil) })
}

func (d *Dispatcher) applyLease(lease *store.Lease, now time.Time) {
	s, m := d.shared, d.minion(lease.Minion)
	if isLocal(m.link) {
		m.link.Close(errFenced)
	}
	m.link, m.heard, m.awaited = nil, now, time.Time{}
	delete(s.departed, lease.Minion)
	switch lease.Master {
	case s.Node.ID():
		// This master's own commit had seemed to fail, so the minion was refused. Give the lease up.
		s.departed[lease.Minion] = now
	case "":
		if lease.Heard.Before(now) {
			m.heard = lease.Heard
		}
	default:
		if s.holders[lease.Master] == nil {
			s.holders[lease.Master] = &remote{master: lease.Master, known: now}
		}
		m.link, m.journal = s.holders[lease.Master], lease.Journal
		s.Leased(lease.Minion, lease)
		return
	}
	s.Leased(lease.Minion, nil)
	d.forgetIfIdle(lease.Minion)
	if len(m.jobs) > 0 {
		d.sweepBy(now.Add(sweepPause))
	}
}
