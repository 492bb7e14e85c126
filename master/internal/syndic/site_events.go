package syndic

import (
	"context"
	"errors"
	"time"

	"brine/jobs"
	"brine/proto"
)

const (
	// maxEventBytes bounds the events that wait for the top, and maxMinionEvents one minion's part of that.
	maxEventBytes   = 64 << 20
	maxMinionEvents = 4 << 20
)

// eventQueue is the events of one minion, which go up in order. Site.mu guards it.
type eventQueue struct {
	events []*proto.Event
	bytes  int
}

func sizeOf(event *proto.Event) int { return entryBytes + len(event.Tag) + len(event.Data) }

// Forward passes on an event that a minion has sent. It does not block.
func (s *Site) Forward(id jobs.MinionID, event *proto.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, size := s.events[id], sizeOf(event)
	if s.eventBytes+size > maxEventBytes || queue != nil && queue.bytes+size > maxMinionEvents {
		s.Log.Warn().Str("minion", string(id)).Msg("too many events wait for the upper master, so this one stays here")
		return
	}
	if queue == nil {
		queue = &eventQueue{}
		s.events[id], s.newSenders = queue, append(s.newSenders, id)
		s.eventNews.raise()
	}
	queue.events, queue.bytes, s.eventBytes = append(queue.events, event), queue.bytes+size, s.eventBytes+size
}

// sendEvents gives each minion a goroutine while it has events, so that one over its rate delays no other.
func (s *Site) sendEvents(ctx context.Context) {
	for s.eventNews.await(ctx) {
		s.mu.Lock()
		for _, id := range s.newSenders {
			s.tasks.Go(func() { s.sendEventsOf(ctx, id) })
		}
		s.newSenders = nil
		s.mu.Unlock()
	}
}

func (s *Site) sendEventsOf(ctx context.Context, id jobs.MinionID) {
	for more := s.awaitRoster(ctx); more && ctx.Err() == nil; {
		s.mu.Lock()
		queue := s.events[id]
		event := queue.events[0]
		s.mu.Unlock()
		reply, err := s.Uplink.Call(ctx, &proto.SiteEvent{Minion: id, Event: *event})
		if later, ok := reply.(*proto.EventLater); ok {
			pauseFor(ctx, min(later.Wait, time.Minute))
			continue
		}
		if refusal, ok := errors.AsType[*proto.Refusal](err); ok {
			s.Log.Debug().Str("minion", string(id)).Str("reason", refusal.Reason).Msg("the upper master refused an event")
		}
		s.mu.Lock()
		queue.events[0] = nil
		queue.events, queue.bytes, s.eventBytes = queue.events[1:], queue.bytes-sizeOf(event), s.eventBytes-sizeOf(event)
		if more = len(queue.events) > 0; !more {
			delete(s.events, id)
		}
		s.mu.Unlock()
	}
}
