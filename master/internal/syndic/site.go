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
	// retryPause follows a fault that only time can cure, such as a full disk.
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
// Locks are taken in this order: booking or telling, the fleet's, mu.
type Site struct {
	Config
	// journal is new after a restore. lineage is not, so that a job which the backup has stays one job here.
	journal, keyPrefix jobs.JournalID
	marks              store.Table[pendingMark]
	inbox              chan arrival
	loads              chan struct{}
	// jobNews wakes startForwarding, and eventNews wakes sendEvents.
	jobNews, eventNews signal
	tasks              sync.WaitGroup

	// marksMu is held while an errand's debt is stored or deleted.
	marksMu sync.Mutex
	// rosterMu keeps word that a job has started from overtaking a roster that lacks the job,
	// which the top would take for a minion that has lost it.
	rosterMu sync.RWMutex

	mu sync.Mutex
	// forwarded are by the upper master's key.
	forwarded map[jobs.Key]*forwardedJob
	// newJobs has those of them that have no goroutine yet.
	newJobs []*forwardedJob
	// events has the minions with events for the top, and newSenders those of them that have no goroutine yet.
	events     map[jobs.MinionID]*eventQueue
	newSenders []jobs.MinionID
	eventBytes int
	lastEvent  int64
}

// pendingMark is the stored mark of a job with results that the top may lack. After a
// restart all of its results are sent again, and the top keeps the first copy.
type pendingMark struct {
	Upper jobs.Key `msgpack:"upper"`
	Local jobs.Key `msgpack:"local"`
}

// The starts of the keys of debts: for the upper master's jobs, and for those that minions began.
const (
	forwardedPrefix = "ordered/"
	localPrefix     = "own/"
)

// Load takes up what the site owes. It must come before the dispatcher runs, which might prune that.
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

// loadID makes the id if the store has none.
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
		// The next link brings again whatever is dropped here.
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

// signal wakes one goroutine, and remembers one call.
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
