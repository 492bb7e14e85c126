package syndic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	// maxEventBytes bounds all pending events, and maxMinionEvents those of one minion.
	maxEventBytes   = 64 << 20
	maxMinionEvents = 4 << 20
)

// eventQueue has the pending events of one minion, which are sent in order. Site.mu guards it.
type eventQueue struct {
	events []*proto.Event
	bytes  int
}

func sizeOf(event *proto.Event) int { return entryBytes + len(event.Tag) + len(event.Data) }

// pendingEvent is an event that stays in the store until the upper master has acknowledged it.
type pendingEvent struct {
	// Number gives the order.
	Number int64         `msgpack:"number"`
	Minion jobs.MinionID `msgpack:"minion"`
	Event  *proto.Event  `msgpack:"event"`
}

func (s *Site) pendingEvents() store.Table[pendingEvent] {
	return store.Table[pendingEvent]{Store: s.Store, Name: store.SyndicEvents}
}

func eventKey(id jobs.MinionID, event *proto.Event) string {
	return fmt.Sprintf("%s%x", store.OwnedBy(id), event.ID[:])
}

// loadEvents queues the events that were pending when the master last stopped.
func (s *Site) loadEvents() error {
	rows, err := s.Store.Rows(store.SyndicEvents, "")
	var all []pendingEvent
	for _, row := range rows {
		if pending, err := s.pendingEvents().Get(row.Key); err == nil && pending.Event != nil {
			all = append(all, pending)
		} else {
			s.Log.Error().Err(err).Msg("cannot read an event that waits for the upper master")
		}
	}
	slices.SortFunc(all, func(a, b pendingEvent) int { return cmp.Compare(a.Number, b.Number) })
	for _, pending := range all {
		s.lastEvent = pending.Number
		s.queueEvent(pending.Minion, pending.Event)
	}
	return err
}

// Forward is for events.IntakeConfig.Forward. It returns the row that makes a minion's event pending, and a function
// that queues the event once that row is stored. It does not block.
func (s *Site) Forward(id jobs.MinionID, event *proto.Event) (rows []store.Row, committed func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, size := s.events[id], sizeOf(event)
	if s.eventBytes+size > maxEventBytes || queue != nil && queue.bytes+size > maxMinionEvents {
		s.Log.Warn().Str("minion", string(id)).Msg("too many events wait for the upper master, so this one stays here")
		return nil, func() {}
	}
	s.lastEvent++
	row := s.pendingEvents().Put(eventKey(id, event), &pendingEvent{Number: s.lastEvent, Minion: id, Event: event})
	return []store.Row{row}, func() { s.queueEvent(id, event) }
}

func (s *Site) queueEvent(id jobs.MinionID, event *proto.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue, size := s.events[id], sizeOf(event)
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
	for more := s.Changes.awaitSent(ctx); more && ctx.Err() == nil; {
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
		} else if err != nil {
			pauseFor(ctx, retryPause)
			continue
		}
		// The upper master recognises a duplicate only of a minion's last event. So the next event waits until this
		// one is deleted here, and cannot be sent again.
		acknowledged := s.pendingEvents().Delete(eventKey(id, event))
		if err := s.Store.Commit(&store.Batch{Rows: []store.Row{acknowledged}}); err != nil {
			s.Log.Error().Err(err).Msg("cannot note that the upper master has an event, so later ones wait")
			pauseFor(ctx, retryPause)
			continue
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
