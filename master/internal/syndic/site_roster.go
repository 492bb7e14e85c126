package syndic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"brine/jobs"
	"brine/proto"
	"brine/transport"
)

// pageBytes bounds one page of the minion list. Each minion, and each job that it holds, counts as entryBytes.
const (
	pageBytes  = 512 << 10
	entryBytes = 128
)

// rosterSender sends the minion list, and remembers what it has sent. One goroutine owns it.
type rosterSender struct {
	*Site
	// listed has the minions that were sent on the current link, with their keys and grains.
	listed map[jobs.MinionID]proto.SiteMinion
	notice string
}

func (s *Site) sendRosters(ctx context.Context) {
	sender := rosterSender{Site: s}
	var waiting []chan struct{}
	for s.Changes.news.await(ctx) && s.Uplink.Attached(ctx) == nil {
		whole, changed, sent := s.Changes.take()
		waiting = append(waiting, sent)
		if err := sender.send(ctx, whole, changed); err == nil {
			for _, sent := range waiting {
				close(sent)
			}
			waiting = nil
		} else {
			s.Log.Debug().Err(err).Msg("cannot list the minions to the upper master")
			for id, started := range changed {
				s.Changes.MinionChanged(id, started)
			}
			s.Changes.listAgain()
			if !errors.Is(err, transport.ErrLinkDown) {
				pauseFor(ctx, retryPause)
			}
		}
	}
}

// send sends the changed minions, or the whole list. It deletes from changed those that were received.
func (r *rosterSender) send(ctx context.Context, whole bool, changed map[jobs.MinionID]bool) error {
	ids := slices.Collect(maps.Keys(changed))
	if whole {
		r.listed = map[jobs.MinionID]proto.SiteMinion{}
		for _, minion := range r.Fleet.Grains() {
			ids = append(ids, minion.ID)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	for first := whole; first || len(ids) > 0; first = false {
		r.rosterMu.Lock()
		roster, taken := r.page(ids, changed)
		roster.First, roster.Last = first, whole && taken == len(ids)
		err := r.call(ctx, roster)
		r.rosterMu.Unlock()
		if err != nil {
			return err
		}
		for _, id := range ids[:taken] {
			delete(changed, id)
		}
		ids = ids[taken:]
	}
	return nil
}

func (r *rosterSender) page(ids []jobs.MinionID, started map[jobs.MinionID]bool) (roster *proto.Roster, taken int) {
	roster = &proto.Roster{}
	for size := 0; taken < len(ids) && size < pageBytes; taken++ {
		news := r.Fleet.Describe(ids[taken])
		sent, listed := r.listed[news.ID]
		switch {
		case news.Gone && !listed:
			continue
		case news.Gone:
			delete(r.listed, news.ID)
		default:
			r.listed[news.ID], news.Started, news.Held = news, started[news.ID], r.held(news.ID)
			if sent.Key == news.Key && bytes.Equal(sent.Grains, news.Grains) {
				news.Grains = nil
			}
		}
		roster.Minions = append(roster.Minions, news)
		size += len(news.ID) + len(news.Grains) + entryBytes*(1+len(news.Held))
	}
	return roster, taken
}

func (s *Site) held(id jobs.MinionID) (held []proto.Held) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, job := range s.forwarded {
		if started, pending := job.pending[id]; pending && len(held) < proto.MaxHeldJobs {
			held = append(held, proto.Held{Job: key, Started: started})
		}
	}
	return held
}

func (r *rosterSender) call(ctx context.Context, roster *proto.Roster) error {
	if !roster.First && !roster.Last && len(roster.Minions) == 0 {
		return nil
	}
	reply, err := r.Uplink.CallOnce(ctx, roster)
	if err != nil {
		return err
	}
	taken, ok := reply.(*proto.RosterTaken)
	if !ok {
		return fmt.Errorf("the upper master replied with a %T", reply)
	}
	if taken.Notice != r.notice && taken.Notice != "" {
		r.Log.Warn().Str("reason", taken.Notice).Msg("the upper master leaves out some of this syndic's minions")
	}
	r.notice = taken.Notice
	return nil
}
