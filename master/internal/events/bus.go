// Package events is the master's event bus. Readers share one bounded history,
// so a reader that is slow costs nothing, and is told what it missed.
package events

import (
	"context"
	"sync"
	"time"

	"brine/internal/value"
)

const (
	// maxEvents holds one job on 10,000 minions with room to spare.
	maxEvents = 1 << 15
	maxBytes  = 16 << 20
	// baseSize is about what an event takes besides its payload.
	baseSize = 256
	// readBatch bounds what a stalled reader keeps alive.
	readBatch = 256

	stampLayout = "2006-01-02T15:04:05.000000"
)

// Event is something that happened.
type Event struct {
	Tag  string
	Time time.Time
	// Elsewhere marks one that happened on another master of the cluster, which alone reacts to it.
	Elsewhere bool

	build func() *value.Map
	size  int
}

// Data returns the event's fields, with Salt's "_stamp" in UTC.
func (e Event) Data() *value.Map {
	return e.build().Set("_stamp", value.Text(e.Time.UTC().Format(stampLayout)))
}

// Bus is safe for any number of goroutines. The zero value is ready.
type Bus struct {
	mu sync.Mutex
	// history[0] is event number first.
	history []Event
	first   uint64
	bytes   int
	// grown is closed at the next event. It is nil while nobody waits.
	grown chan struct{}
}

// Publish never blocks. Most events have no reader, so the fields are made on
// demand by build, which holds on to about payload bytes.
func (b *Bus) Publish(tag string, payload int, build func() *value.Map) {
	b.add(Event{Tag: tag, Time: time.Now(), build: build, size: baseSize + payload})
}

// Repeat is Publish for an event of another master.
func (b *Bus) Repeat(tag string, happened time.Time, payload int, build func() *value.Map) {
	b.add(Event{Tag: tag, Time: happened, Elsewhere: true, build: build, size: baseSize + payload})
}

func (b *Bus) add(event Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history = append(b.history, event)
	b.bytes += event.size
	for len(b.history) > maxEvents || b.bytes > maxBytes && len(b.history) > 1 {
		b.bytes -= b.history[0].size
		b.history[0] = Event{}
		b.history = b.history[1:]
		b.first++
	}
	if b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}

// Reader is one goroutine's place on the bus.
type Reader struct {
	bus  *Bus
	next uint64
}

// Follow returns a reader of the events from now on.
func (b *Bus) Follow() *Reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	return &Reader{bus: b, next: b.first + uint64(len(b.history))}
}

// Read waits for events. missed counts those that were dropped before them.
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
	if r.next < b.first {
		missed, r.next = b.first-r.next, b.first
	}
	unread := b.history[r.next-b.first:]
	if len(unread) == 0 {
		if b.grown == nil {
			b.grown = make(chan struct{})
		}
		return nil, 0, b.grown
	}
	events = append(events, unread[:min(len(unread), readBatch)]...)
	r.next += uint64(len(events))
	return events, missed, nil
}
