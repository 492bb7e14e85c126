package syndic

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/uplink"
	"brine/internal/version"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/fleet"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	// retryPause is the wait after an error that only time can cure, such as a full disk.
	retryPause = time.Second
	// maxLoads bounds the pages of results that are in memory at once.
	maxLoads = 8
)

// Config is what a Site needs.
type Config struct {
	Uplink     *uplink.Uplink
	Store      store.Store
	Fleet      *fleet.Fleet
	Dispatcher *dispatch.Dispatcher
	// Changes is the one that Fleet and Dispatcher were given.
	Changes *Changes
	Log     zerolog.Logger
}

// Site is a syndic's end of the link. It implements uplink.Party.
//
// Locks are taken in this order: marksMu or rosterMu, then the fleet's lock, then mu or Changes.mu.
type Site struct {
	Config
	// journal identifies this store to the upper master, and is new after a restore. keyPrefix starts the idempotency
	// key of each forwarded job. It survives a restore, so a job that is in the backup is recognised.
	journal, keyPrefix jobs.JournalID
	marks              store.Table[pendingMark]
	inbox              chan arrival
	loads              chan struct{}
	// jobNews wakes startForwarding, and eventNews wakes sendEvents.
	jobNews, eventNews signal
	tasks              sync.WaitGroup

	// marksMu is held while a forwarded job's pendingMark is stored or deleted.
	marksMu sync.Mutex
	// rosterMu keeps the notice that a job has started from overtaking a minion list that does not have the job yet.
	// The upper master would conclude from that list that the minion has lost the job.
	rosterMu sync.RWMutex

	mu sync.Mutex
	// forwarded has the jobs with pending results, by their keys on the upper master.
	forwarded map[jobs.Key]*forwardedJob
	// newJobs has those of them that have no goroutine yet.
	newJobs []*forwardedJob
	// events has each minion's pending events. newSenders lists the minions among them that have no goroutine yet.
	events     map[jobs.MinionID]*eventQueue
	newSenders []jobs.MinionID
	eventBytes int
	lastEvent  int64
}

// pendingMark is the stored sign that the upper master may lack results of a job. After a restart all of the job's
// results are sent again, and the upper master keeps the first copy of each.
type pendingMark struct {
	Upper jobs.Key `msgpack:"upper"`
	Local jobs.Key `msgpack:"local"`
}

// The prefixes of the keys of pendingMarks: for forwarded jobs, and for minions' local jobs.
const (
	forwardedPrefix = "ordered/"
	localPrefix     = "own/"
)

// Load reads the pending results and events from the store. Call it before the dispatcher runs, or that might prune
// them.
func Load(config Config) (*Site, error) {
	s := &Site{
		Config: config, marks: store.Table[pendingMark]{Store: config.Store, Name: store.Syndic},
		inbox: make(chan arrival, proto.MaxQueued), loads: make(chan struct{}, maxLoads),
		jobNews: newSignal(), eventNews: newSignal(),
		events:    map[jobs.MinionID]*eventQueue{},
		forwarded: map[jobs.Key]*forwardedJob{},
	}
	var err error
	if s.journal, err = s.loadID(store.SyndicJournal); err != nil {
		return nil, err
	}
	if s.keyPrefix, err = s.loadID(keyPrefixRow); err != nil {
		return nil, err
	}
	marks, err := s.marks.All(forwardedPrefix)
	if err != nil {
		return nil, err
	}
	for _, mark := range marks {
		minions, err := s.Store.Minions(mark.Local)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		s.addPending(mark, minions)
	}
	return s, s.loadEvents()
}

const keyPrefixRow = "lineage"

// loadID reads an id from the store, and creates it if there is none.
func (s *Site) loadID(row string) (id jobs.JournalID, err error) {
	ids := store.Table[jobs.JournalID]{Store: s.Store, Name: store.Syndic}
	if id, err = ids.Get(row); !errors.Is(err, store.ErrNotFound) {
		return id, err
	}
	id = jobs.JournalID(rand.Text())
	return id, s.Store.Commit(&store.Batch{Rows: []store.Row{ids.Put(row, &id)}})
}

// Run relays until ctx ends.
func (s *Site) Run(ctx context.Context) {
	s.tasks.Go(func() { s.startForwarding(ctx) })
	s.tasks.Go(func() { s.handleRelays(ctx) })
	s.tasks.Go(func() { s.sendRosters(ctx) })
	s.tasks.Go(func() { s.sendLocalJobs(ctx) })
	s.tasks.Go(func() { s.sendEvents(ctx) })
	s.Uplink.Run(ctx, s)
	s.tasks.Wait()
}

// Hello implements uplink.Party.
func (s *Site) Hello() *proto.Hello {
	return &proto.Hello{Version: version.Release, Journal: s.journal, Syndic: true}
}

// Welcomed implements uplink.Party.
func (s *Site) Welcomed(_ *proto.Hello, welcome *proto.Welcome) {
	if welcome.Horizon != nil {
		s.resendResults(welcome.Horizon.Open)
	}
	s.Changes.listAgain()
}

// Receive implements uplink.Party.
func (s *Site) Receive(message proto.Message) {
	relay, ok := message.(*proto.Relay)
	if !ok {
		return
	}
	select {
	case s.inbox <- arrival{relay, time.Now()}:
	default:
		// The upper master sends the dropped message again on the next link.
		s.Uplink.Reattach()
	}
}

// retry repeats an attempt until it works, and reports whether it did before ctx ended.
func (s *Site) retry(ctx context.Context, what string, attempt func() error) bool {
	for ctx.Err() == nil {
		err := attempt()
		if err == nil {
			return true
		}
		if ctx.Err() == nil {
			s.Log.Error().Err(err).Msg("cannot " + what + " yet")
		}
		pauseFor(ctx, retryPause)
	}
	return false
}

func pauseFor(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}

// signal wakes one goroutine. A raise while nobody waits is remembered.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) await(ctx context.Context) bool {
	select {
	case <-s:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
