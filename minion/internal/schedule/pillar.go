package schedule

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"brine/internal/value"
)

const (
	// pillarPause delays the fetch, so that it does not compete with a minion's first jobs.
	pillarPause = time.Second
	// A fetch that fails is repeated after firstRetry, and then twice as long each time, up to lastRetry.
	firstRetry = 5 * time.Second
	lastRetry  = 30 * time.Minute
)

var (
	errPillar  = errors.New("the pillar's schedule must be a map of names to entries")
	errEnabled = errors.New("enabled must be True or False, and no entry runs until it is")
)

// pillarWatch tracks the single fetch of the pillar that each process makes to learn its schedule.
type pillarWatch struct {
	known bool
	// withdrawn is set from Withdrawn until Attached.
	withdrawn bool
	// cancel is set while the fetch is to come or under way.
	cancel func()
}

func (w *pillarWatch) stop() {
	if w.cancel != nil {
		w.cancel()
		w.cancel = nil
	}
}

// Attached has the pillar fetched at a random moment of spread, unless this process has seen it.
// spread is 0 if the master has no pillar.
func (s *Scheduler) Attached(spread time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pillar.withdrawn = false
	if !s.closed && !s.pillar.known && s.pillar.cancel == nil && (spread > 0 || s.Pillar != nil) {
		s.fetchLater(pillarPause, spread, firstRetry)
	}
}

func (s *Scheduler) fetchLater(pause, spread, retry time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	timer := time.AfterFunc(pause+rand.N(max(pause, spread)), func() {
		defer cancel()
		written, err := s.FetchPillar(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case ctx.Err() != nil:
			// A newer pillar has come meanwhile, or the minion is stopping.
		case err != nil:
			s.Log.Warn().Err(err).
				Msg("cannot learn the pillar's schedule, and will try again; the entries that it had go on")
			s.fetchLater(retry, spread, min(2*retry, lastRetry))
		default:
			s.takePillar(written)
		}
	})
	s.pillar.cancel = func() {
		timer.Stop()
		cancel()
	}
}

// SetPillar takes the schedule key of a pillar that has just arrived. It may be nil.
func (s *Scheduler) SetPillar(written value.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.pillar.withdrawn {
		s.takePillar(written)
	}
}

// Withdrawn forgets the pillar's entries, also on disk, since the master no longer accepts the minion's key.
// Runs that have begun go on. The pillar is fetched again after the next Attached.
func (s *Scheduler) Withdrawn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pillar.stop()
	s.pillar = pillarWatch{withdrawn: true}
	s.dropPillarEntries()
	s.rebuild()
}

// dropPillarEntries keeps the pillar's settings for the whole schedule, such as enabled: False. Without them, entries
// from other sources that those settings hold back would start.
func (s *Scheduler) dropPillarEntries() {
	if s.Pillar == nil {
		return
	}
	entries, _ := unpack(s.Pillar).(*value.Map)
	settings := value.NewMap()
	for name, written := range entries.All() {
		if isShared(value.Str(name)) {
			settings.Put(name, written)
		}
	}
	if s.keepPillar(settings) {
		s.Log.Warn().Msg("the master does not accept this key, so the pillar's schedule stops until it does")
	}
}

func (s *Scheduler) takePillar(written value.Value) {
	s.pillar.known = true
	s.pillar.stop()
	if s.keepPillar(written) {
		s.rebuild()
	}
}

func (s *Scheduler) keepPillar(written value.Value) (changed bool) {
	var packed []byte
	if written != nil && value.Truthy(written) {
		// It came packed.
		packed, _ = value.Pack(written)
	}
	if changed = !bytes.Equal(packed, s.Pillar); changed {
		s.Pillar, s.dirty = packed, true
	}
	return changed
}
