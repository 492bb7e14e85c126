package syndic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"brine/jobs"
	"brine/master/internal/keys"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

const (
	// clashInterval is how often a session checks whether an id that it was refused has become free.
	clashInterval = time.Second
	// maxNamed bounds the ids that are stored and shown for each reason that minions are left out.
	maxNamed = 20
)

var (
	errIDFree       = errors.New("an id that the syndic was refused has become free")
	errTooMany      = fmt.Errorf("the syndic has more than %d minions", proto.MaxSiteMinions)
	errOutOfContext = errors.New("the syndic went on with a list that it began on another link")
)

// leftOut describes the minions that the syndic has listed, but may not speak for.
type leftOut struct {
	// stale is set when the other fields must be computed again.
	stale   bool
	clashes []jobs.MinionID
	site    store.Site
}

func (s *Session) takeRoster(roster *proto.Roster) (notice string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if roster.First {
		s.offered, s.leftOut.stale = map[jobs.MinionID]keys.Adoption{}, true
	}
	switch {
	case s.link.Context().Err() != nil:
		return "", context.Cause(s.link.Context())
	case s.offered == nil:
		return "", errOutOfContext
	}
	present := slices.DeleteFunc(slices.Clone(roster.Minions), func(news proto.SiteMinion) bool { return news.Gone })
	adopted, err := s.adopt(present)
	if err == nil {
		err = s.connect(adopted)
	}
	if err != nil {
		return "", err
	}
	for _, news := range roster.Minions {
		if news.Gone {
			s.leftOut.stale = s.leftOut.stale || s.offered[news.ID] != keys.Adopted
			delete(s.offered, news.ID)
		}
	}
	if !roster.Last && !s.listed.Load() {
		return "", nil
	}
	if roster.Last || len(present) < len(roster.Minions) {
		if err := s.disown(s.isAdopted); err != nil {
			return "", err
		}
	}
	if err := s.countLeftOut(); err != nil {
		return "", err
	}
	s.listed.Store(true)
	return Notice(s.id, &s.leftOut.site), nil
}

// adopt offers minions to the key registry, and returns those that the syndic may speak for.
func (s *Session) adopt(present []proto.SiteMinion) (adopted []*proto.SiteMinion, err error) {
	count := len(s.offered)
	for _, news := range present {
		if _, known := s.offered[news.ID]; !known {
			count++
		}
	}
	if count > proto.MaxSiteMinions {
		return nil, errTooMany
	}
	// A host that takes over an id must not get the jobs that were queued for the previous one.
	if replaced := s.Keys.Replaced(s.id, present); len(replaced) > 0 {
		if err := s.disown(func(id jobs.MinionID) bool { return !replaced[id] }); err != nil {
			return nil, err
		}
	}
	answers, err := s.Keys.Adopt(s.link, present)
	if err != nil {
		return nil, err
	}
	for i := range present {
		id := present[i].ID
		before := s.offered[id]
		s.offered[id], s.leftOut.stale = answers[i], s.leftOut.stale || answers[i] != before
		switch {
		case answers[i] == keys.Adopted && before == keys.Clashes:
			// Its grains were dropped while another host had the id. A new link sends them again.
			return nil, errIDFree
		case answers[i] == keys.Adopted:
			adopted = append(adopted, &present[i])
		case answers[i] == keys.Clashes && before != keys.Clashes:
			s.Keys.AnnounceClash(id, s.id)
		}
	}
	return adopted, nil
}

// connect attaches the minions that have connected to the syndic, and detaches those that have left it.
func (s *Session) connect(minions []*proto.SiteMinion) error {
	var attaching sync.WaitGroup
	errs := make([]error, len(minions))
	for i, news := range minions {
		switch path := s.routes[news.ID]; {
		case news.Connected && path == nil:
			s.routes[news.ID] = &route{s, news.ID}
			attaching.Add(1)
			hello := &proto.Hello{Journal: s.journal, Held: news.Held}
			s.Dispatcher.Attach(news.ID, s.routes[news.ID], hello, func(_ jobs.Horizon, err error) {
				errs[i] = err
				attaching.Done()
			})
		case !news.Connected && path != nil:
			s.disconnect(path, time.Now())
		}
	}
	attaching.Wait()
	for i, news := range minions {
		if errs[i] != nil {
			return errs[i]
		}
		s.Fleet.Relayed(s.link, news)
	}
	return nil
}

func (s *Session) disconnect(path *route, heard time.Time) {
	delete(s.routes, path.minion)
	s.Fleet.Unrelayed(s.link, path.minion, heard)
	s.Dispatcher.Detach(path.minion, path, heard)
}

func (s *Session) isAdopted(id jobs.MinionID) bool {
	answer, offered := s.offered[id]
	return offered && answer == keys.Adopted
}

// disown deletes the syndic's minions for which keep is false, and ends their jobs.
func (s *Session) disown(keep func(jobs.MinionID) bool) error {
	for id, path := range s.routes {
		if !keep(id) {
			s.disconnect(path, time.Now())
		}
	}
	gone, err := s.Keys.Disown(s.link, keep)
	if err != nil || len(gone) == 0 {
		return err
	}
	return s.Dispatcher.Withdraw(gone)
}

func (s *Session) countLeftOut() error {
	if !s.leftOut.stale {
		return nil
	}
	byAnswer := map[keys.Adoption][]jobs.MinionID{}
	for _, id := range slices.Sorted(maps.Keys(s.offered)) {
		byAnswer[s.offered[id]] = append(byAnswer[s.offered[id]], id)
	}
	s.leftOut = leftOut{
		clashes: byAnswer[keys.Clashes],
		site:    store.Site{NotAllowed: sample(byAnswer[keys.NotAllowed]), Clashes: sample(byAnswer[keys.Clashes])},
	}
	if notice := Notice(s.id, &s.leftOut.site); notice != "" {
		s.Log.Warn().Str("syndic", string(s.id)).Str("reason", notice).Msg("some of a syndic's minions are left out")
	}
	return s.Keys.SetSite(s.link, s.leftOut.site)
}

func sample(ids []jobs.MinionID) store.Sample {
	return store.Sample{Count: len(ids), Some: slices.Clone(ids[:min(len(ids), maxNamed)])}
}

// watchLink closes the link when an id that the syndic was refused becomes free, so that it lists its minions again.
// When the link has ended, it detaches the syndic's minions.
func (s *Session) watchLink() {
	ticker := time.NewTicker(clashInterval)
	defer ticker.Stop()
	ctx := s.link.Context()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			s.mu.Lock()
			if s.Keys.WouldAdopt(s.id, s.leftOut.clashes) {
				s.link.Close(errIDFree)
			}
			s.mu.Unlock()
		}
	}
	heard := time.Now()
	if errors.Is(context.Cause(ctx), transport.ErrSilent) {
		heard = s.link.LastHeard()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.routes {
		s.disconnect(path, heard)
	}
}
