package events

import (
	"context"
	"slices"
	"time"
)

// readBatch bounds what a stalled reader keeps alive.
const readBatch = 256

// Reader is a position on the bus, for one goroutine.
type Reader struct {
	bus  *Bus
	next uint64
}

// Follow returns a reader of the events from now on.
func (b *Bus) Follow() *Reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.begin()
	return &Reader{bus: b, next: b.next}
}

// Replay returns a reader that starts at the first event that happened at since or later.
// The history lacks nothing that happened after complete.
func (b *Bus) Replay(since time.Time) (reader *Reader, complete time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.begin()
	reader = &Reader{bus: b, next: b.next}
	if at := slices.IndexFunc(b.history.events, func(event Event) bool { return !event.Time.Before(since) }); at >= 0 {
		reader.next = b.history.events[at].number
	}
	return reader, b.history.complete
}

// Read waits for events. missed counts those that were dropped before or among them.
func (r *Reader) Read(ctx context.Context) (events []Event, missed uint64, err error) {
	for {
		events, missed, grown := r.take()
		if grown == nil {
			return events, missed, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		}
	}
}

func (r *Reader) take() (events []Event, missed uint64, grown <-chan struct{}) {
	b := r.bus
	b.mu.Lock()
	defer b.mu.Unlock()
	unread := b.history.events[b.history.find(r.next):]
	if len(unread) == 0 {
		if b.grown == nil {
			b.grown = make(chan struct{})
		}
		return nil, 0, b.grown
	}
	events = append(events, unread[:min(len(unread), readBatch)]...)
	next := events[len(events)-1].number + 1
	missed, r.next = next-r.next-uint64(len(events)), next
	return events, missed, nil
}
