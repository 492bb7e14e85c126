package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/version"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	// PollInterval is how long a lost hint can delay a change.
	PollInterval = 250 * time.Millisecond
	beatInterval = time.Second
	// leaseTime is how long a master may miss its heartbeats before the others consider it dead.
	leaseTime = 8 * time.Second
	// leaseBeats is how many heartbeats of its own a master must have made in that time, since a database that hangs
	// stops those of every master.
	leaseBeats = 4
	// isolationTime is how long a master that cannot reach the database keeps its minions.
	// It outlasts an ordinary restart of the database, which then costs no reconnection.
	isolationTime = 20 * time.Second
	// keepEntries is how long a master may stall and still catch up.
	keepEntries  = 10 * time.Minute
	trimInterval = time.Minute
)

// Member is a running master.
type Member struct {
	// ID is new at each start, and Name stays.
	ID      string `msgpack:"id"`
	Name    string `msgpack:"name"`
	Version string `msgpack:"version"`
	// Keys are those in its key file, newest first.
	Keys []proto.Fingerprint `msgpack:"keys"`
	// Seals is true if it can read what other masters have encrypted in the store.
	Seals bool `msgpack:"seals,omitempty"`
	// Beat counts its heartbeats. The other masters time the changes on their own clocks.
	Beat int64 `msgpack:"beat"`
}

// Survey lists the masters that were alive at some time after Began.
type Survey struct {
	Began   time.Time
	Members []Member
}

// Has reports whether a master was alive.
func (s Survey) Has(id string) bool {
	return slices.ContainsFunc(s.Members, func(member Member) bool { return member.ID == id })
}

// Hooks are how a Node reaches the rest of its master. None may block for long.
type Hooks struct {
	Keys     func() []proto.Fingerprint
	Surveyed func(Survey)
	// Isolated is called at each heartbeat once the database has been unreachable for isolationTime.
	Isolated func()
}

// Node is this master, as a member of the cluster. It is safe for any number of goroutines.
type Node struct {
	store   store.Shared
	members store.Table[Member]
	log     zerolog.Logger
	mailer  mailer
	fatal   chan error
	// suspect is the channel that MayHaveRolledBack returns.
	suspect chan struct{}
	clock   atomic.Pointer[clockReading]

	id string
	// self, storedBeat and changed belong to the goroutine that sends the heartbeats.
	self       Member
	storedBeat int64
	changed    map[string]lastBeat

	mu     sync.Mutex
	survey Survey
	// steady is when the current series of successful heartbeats began, or zero. reached is the time of the last one.
	steady, reached time.Time
}

type lastBeat struct {
	beat, ownBeat int64
	at            time.Time
}

// Join adds this master to the cluster. It replaces any earlier member of that name, which the caller knows to be
// dead.
func Join(shared store.Shared, name string, log zerolog.Logger) (*Node, error) {
	n := &Node{
		store: shared, members: store.Table[Member]{Store: shared, Name: store.Masters}, log: log,
		id: rand.Text(), fatal: make(chan error, 1), suspect: make(chan struct{}, 1), mailer: newMailer(),
	}
	n.self = Member{ID: n.id, Name: name, Version: version.Release, Seals: true}
	earlier, err := n.members.All("")
	if err != nil {
		return nil, err
	}
	batch := &store.Batch{}
	for _, member := range earlier {
		if member.Name == name {
			batch.Rows = append(batch.Rows, n.members.Delete(member.ID))
		}
	}
	if err := shared.Commit(batch); err != nil {
		return nil, err
	}
	_, err = n.beat()
	return n, err
}

// ID is this master's Member.ID.
func (n *Node) ID() string { return n.id }

// Members returns the masters that are alive, this one too.
func (n *Node) Members() []Member {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.survey.Members
}

// Steady returns the time since which the database has been reachable, or zero if it is not.
func (n *Node) Steady() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.steady
}

// CutOff reports whether this master cannot reach its database. A nil Node, which is no cluster, never is.
func (n *Node) CutOff() bool { return n != nil && n.Steady().IsZero() }

// check returns err. If only a restart can mend that error, it also makes Run return it.
func (n *Node) check(err error) error {
	if errors.Is(err, store.ErrBehind) {
		select {
		case n.fatal <- err:
		default:
		}
	}
	return err
}

// Run sends heartbeats and carries messages, until ctx ends or the master must restart.
func (n *Node) Run(ctx context.Context, hooks Hooks) error {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	workers.Go(func() { n.sendMail(ctx) })
	workers.Go(func() { n.receiveMail(ctx) })
	workers.Go(func() { n.maintain(ctx) })
	defer workers.Wait()
	defer cancel()
	tick := time.NewTicker(beatInterval)
	defer tick.Stop()
	for {
		n.self.Keys = hooks.Keys()
		if survey, err := n.beat(); err == nil {
			hooks.Surveyed(survey)
		} else if n.missedBeat(err) > isolationTime {
			hooks.Isolated()
		}
		select {
		case <-ctx.Done():
			return nil
		case err := <-n.fatal:
			return err
		case <-tick.C:
		}
	}
}

// Leave tells the other masters at once that this one has stopped. Call it after Run has returned.
// If it cannot reach the database, they find out when this master's lease runs out.
func (n *Node) Leave() {
	_ = n.store.Commit(&store.Batch{Rows: []store.Row{n.members.Delete(n.id)}})
}

func (n *Node) missedBeat(err error) time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.steady.IsZero() {
		n.log.Error().Err(err).Msg("new work is refused until the database is back; minions keep their results")
	}
	// The other masters may not reach the database either, so the timing of their heartbeats starts again.
	n.steady, n.changed = time.Time{}, nil
	return time.Since(n.reached)
}

func (n *Node) beat() (Survey, error) {
	if err := n.readClock(); err != nil {
		return Survey{}, err
	}
	if err := n.checkOwnRow(); err != nil {
		return Survey{}, err
	}
	n.self.Beat++
	if err := n.store.Commit(&store.Batch{Rows: []store.Row{n.members.Put(n.id, &n.self)}}); err != nil {
		return Survey{}, err
	}
	n.storedBeat = n.self.Beat
	survey := Survey{Began: time.Now()}
	listed, err := n.members.All("")
	if err != nil {
		return Survey{}, err
	}
	changed, dead := map[string]lastBeat{}, &store.Batch{}
	for _, member := range listed {
		seen := n.changed[member.ID]
		if seen.beat != member.Beat {
			seen = lastBeat{member.Beat, n.self.Beat, time.Now()}
		}
		if changed[member.ID] = seen; survey.Began.Sub(seen.at) < leaseTime || n.self.Beat-seen.ownBeat < leaseBeats {
			survey.Members = append(survey.Members, member)
		} else {
			n.log.Warn().Str("master", member.Name).Msg("another master has stopped answering")
			dead.Rows = append(dead.Rows, n.members.Delete(member.ID))
		}
	}
	if n.changed = changed; len(dead.Rows) > 0 {
		if err := n.store.Commit(dead); err != nil {
			return Survey{}, err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.steady.IsZero() {
		if !n.reached.IsZero() {
			n.log.Info().Msg("the database is back")
			n.suspectRollback()
		}
		n.steady = time.Now()
	}
	n.survey, n.reached = survey, time.Now()
	return survey, nil
}

func (n *Node) maintain(ctx context.Context) {
	tick := time.NewTicker(trimInterval)
	defer tick.Stop()
	for {
		n.warnOfSkew()
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		// After an outage every entry is old, and the others may not have read the last ones yet.
		if steady := n.Steady(); !steady.IsZero() && time.Since(steady) > trimInterval {
			if err := n.store.Trim(keepEntries); err != nil {
				n.log.Error().Err(err).Msg("cannot trim the cluster's streams")
			}
		}
	}
}

// MayHaveRolledBack receives a value when the database may have lost commits, as after a restore or a failover:
// it has lost a heartbeat of this master, or is back after an outage. It has one reader.
func (n *Node) MayHaveRolledBack() <-chan struct{} { return n.suspect }

func (n *Node) suspectRollback() {
	select {
	case n.suspect <- struct{}{}:
	default:
	}
}

// checkOwnRow looks whether the database still has the last heartbeat that it confirmed.
func (n *Node) checkOwnRow() error {
	stored, err := n.members.Get(n.id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if stored.Beat < n.storedBeat {
		n.suspectRollback()
	}
	return nil
}
