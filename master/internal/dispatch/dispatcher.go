// Package dispatch runs jobs: it stores them, sends them to minions, and stores their results.
//
// Load returns the Dispatcher, and Run drives it. Operators' calls use Submit, Cancel and Watch. The gateway passes on
// what minions say through Attach, Claim, Started, Report and Detach. A delivery is the state of one job on one
// minion, and package jobs has the rules for it. A verdict is a final state that the master gives a delivery by
// itself, such as expired or lost.
//
// One goroutine owns all the state, and works in turns. A turn applies every step that has been posted, commits the
// changes together, and only then publishes, answers and announces. So nobody sees anything that a crash could undo,
// and the busier the master is, the more results share each flush to disk. To add an operation, post or await a
// function that changes the turn, and put its side effects in turn.after.
//
// In a cluster each turn also holds the database's lock on the stream of jobs, and appends an entry that the other
// masters apply (shared.go, entry.go).
package dispatch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/events"
	"brine/master/internal/store"
	"brine/proto"
)

// ErrStopped means that the master is shutting down.
var ErrStopped = errors.New("the master is stopping")

// Link is the connection to one minion: direct, through a syndic, or on another master.
type Link interface {
	// Publish must not block.
	Publish(message proto.Encoded)
	// Context ends with the link.
	Context() context.Context
	Close(reason error)
	ID() proto.LinkID
}

// Config is what a Dispatcher needs.
type Config struct {
	Store  store.Store
	Events *events.Bus
	// Standing reports whether a minion's key is accepted, and whether the minion is expected to connect soon.
	Standing func(jobs.MinionID) (accepted, returning bool)
	// Observer may be nil.
	Observer Observer
	// SyndicOf returns the syndic that a minion is behind, or "". If it is nil, no minion is behind one.
	SyndicOf func(jobs.MinionID) jobs.MinionID
	// SecretKeys, if set, returns the setting secret_keys.
	SecretKeys func() []string
	// Cluster is nil outside a cluster.
	Cluster *Cluster
	// LocalJob is set on a syndic. It is called for each job that a minion started itself. The row that it returns is
	// committed with the result, and committed is called after that.
	LocalJob func(jobs.Key) (note store.Row, committed func())
	Log      zerolog.Logger
}

// Policy is the part of the configuration that can change while the master runs.
type Policy struct {
	// LostAfter is how long a minion that has a job may be unreachable.
	LostAfter time.Duration
	// KeepJobs is the age at which jobs are pruned, or 0 for none. MaxStoreSize is the most bytes that they may take.
	KeepJobs     time.Duration
	MaxStoreSize int64
}

// Dispatcher is safe for any number of goroutines.
type Dispatcher struct {
	Config
	lastShown lastShown
	watchers  watchers
	waiting   waitingResults
	wake      chan struct{}
	// failed is when the last commit failed, in Unix nanoseconds, or 0 if it did not.
	failed atomic.Int64

	inboxMu sync.Mutex
	// inbox has the steps for the next turn. It needs no limit, since each link and each API call has one on its
	// requests.
	inbox   []step
	stopped bool
	survey  cluster.Survey

	// The rest belongs to the goroutine of Run.
	policy   Policy
	started  time.Time
	lastID   jobs.ID
	open     map[jobs.Key]*openJob
	minions  map[jobs.MinionID]*minion
	rollouts map[*openJob]struct{}
	growth   growth
	// sweepAt is the earliest deadline of any delivery, or zero.
	sweepAt time.Time
	pruneAt time.Time
	// lastStored is the greatest job id that is committed. Unlike lastID, it cannot go down at a restart.
	lastStored jobs.ID
	// lastInherited is what lastStored was at the start, and firstOwn is the id for the time of the start. A job with
	// an id between the two is one that the store has lost.
	lastInherited, firstOwn jobs.ID
	shared                  *shared
}

// step is one piece of work for a turn.
type step struct {
	apply func(*turn) error
	// done, if set, is called after the commit.
	done func(error)
}

// openJob is a job that has unsettled deliveries, and holds only those.
type openJob struct {
	*jobs.Job
	deliveries map[jobs.MinionID]jobs.Delivery
	rollout    *rollout
	// inherited is set for a job from before this master's start. rolledBack is set once a minion has shown that the
	// job had got further than the store says.
	inherited, rolledBack bool
}

// minion is the dispatcher's record of a minion that is connected, or has unsettled deliveries.
type minion struct {
	link    Link
	journal jobs.JournalID
	// heard is when a minion without a link was last reachable.
	heard time.Time
	// awaited is the time until which rollouts wait for a minion whose master has died. The minion may take a while to
	// notice that.
	awaited time.Time
	jobs    map[*openJob]struct{}
	// hasAttached is set once the minion has attached since the start, and so has reported which jobs it has run.
	hasAttached bool
}

// Load returns a dispatcher with the jobs that were unsettled when the master last stopped.
func Load(config Config, policy Policy) (*Dispatcher, error) {
	d := &Dispatcher{
		Config:   config,
		wake:     make(chan struct{}, 1),
		policy:   policy,
		started:  time.Now(),
		open:     map[jobs.Key]*openJob{},
		minions:  map[jobs.MinionID]*minion{},
		rollouts: map[*openJob]struct{}{},
	}
	d.sweepAt, d.pruneAt = d.started, d.started.Add(time.Second)
	if config.Cluster != nil {
		return d, d.join()
	}
	return d, d.load()
}

func (d *Dispatcher) load() error {
	unsettled, err := d.Store.Unsettled()
	if err != nil {
		return err
	}
	for _, stored := range unsettled {
		if stored.Job.TargetType == jobs.TargetMaster {
			continue // Package runner ends these.
		}
		job := d.adopt(stored.Job)
		job.inherited = true
		if job.Rollout != nil {
			d.resumeRollout(job, stored.Deliveries)
		}
		for id, delivery := range stored.Deliveries {
			if delivery.Unsettled() {
				d.track(job, id, delivery)
			}
		}
	}
	d.lastID, err = d.Store.LastJobID()
	d.lastStored, d.lastInherited, d.firstOwn = d.lastID, d.lastID, jobs.NextID("", d.started)
	return err
}

// SetPolicy applies a reloaded configuration.
func (d *Dispatcher) SetPolicy(policy Policy) {
	d.post(func(t *turn) error {
		d.policy, d.sweepAt, d.pruneAt = policy, t.now, t.now
		return nil
	}, nil)
}

// Ping returns once the dispatcher has taken a turn.
func (d *Dispatcher) Ping() {
	// A store that cannot be written is no reason to have the master killed.
	_ = d.await(func(*turn) error { return nil })
}

// Run works until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	var hints, keysDeleted <-chan struct{}
	if d.shared != nil {
		hints, keysDeleted = d.shared.log.Hints(), d.shared.KeysDeleted
	}
	for ctx.Err() == nil {
		select {
		case <-hints:
		case <-keysDeleted:
			d.sweepBy(time.Now())
		case <-ctx.Done():
		case <-d.wake:
		case <-alarm.C:
		}
		d.runTurn(d.takeSteps(ctx.Err() != nil))
		d.storeSeparately()
		if !time.Now().Before(d.pruneAt) {
			d.prune()
		}
		next := d.pruneAt
		if !d.sweepAt.IsZero() && d.sweepAt.Before(next) {
			next = d.sweepAt
		}
		wait := time.Until(next)
		if d.shared != nil {
			wait = min(wait, cluster.PollInterval)
		}
		alarm.Reset(wait)
	}
	d.runTurn(d.takeSteps(true))
	d.storeSeparately()
}

func (d *Dispatcher) takeSteps(last bool) []step {
	d.inboxMu.Lock()
	defer d.inboxMu.Unlock()
	steps := d.inbox
	d.inbox, d.stopped = nil, last
	return steps
}

// post hands work to the next turn, without blocking.
func (d *Dispatcher) post(apply func(*turn) error, done func(error)) {
	d.inboxMu.Lock()
	stopped := d.stopped
	if !stopped {
		d.inbox = append(d.inbox, step{apply, done})
	}
	d.inboxMu.Unlock()
	if stopped && done != nil {
		done(ErrStopped)
	}
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// await is post for a caller that waits for the commit.
func (d *Dispatcher) await(apply func(*turn) error) error {
	result := make(chan error, 1)
	d.post(apply, func(err error) { result <- err })
	return <-result
}

func (d *Dispatcher) adopt(job *jobs.Job) *openJob {
	open := &openJob{Job: job, deliveries: map[jobs.MinionID]jobs.Delivery{}}
	d.open[job.Key] = open
	return open
}

func (d *Dispatcher) minion(id jobs.MinionID) *minion {
	m := d.minions[id]
	if m == nil {
		m = &minion{heard: d.started, jobs: map[*openJob]struct{}{}}
		d.minions[id] = m
	}
	return m
}

func (d *Dispatcher) track(job *openJob, id jobs.MinionID, delivery jobs.Delivery) {
	job.deliveries[id] = delivery
	d.minion(id).jobs[job] = struct{}{}
}

func (d *Dispatcher) untrack(job *openJob, id jobs.MinionID) {
	delete(job.deliveries, id)
	if len(job.deliveries) == 0 && d.open[job.Key] == job {
		delete(d.open, job.Key)
	}
	if m := d.minions[id]; m != nil {
		delete(m.jobs, job)
		d.forgetIfIdle(id)
	}
}

func (d *Dispatcher) untrackIfSettled(job *openJob, id jobs.MinionID) {
	if delivery, tracked := job.deliveries[id]; tracked && !delivery.Unsettled() {
		d.untrack(job, id)
	}
}

func (d *Dispatcher) forgetIfIdle(id jobs.MinionID) {
	if m := d.minions[id]; m != nil && m.link == nil && len(m.jobs) == 0 {
		delete(d.minions, id)
	}
}
