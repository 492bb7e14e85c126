// Package events is the master's event bus. Readers share one bounded history,
// so a reader that is slow costs nothing, and is told what it missed.
package events

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"brine/internal/value"
	"brine/jobs"
)

const (
	// maxEvents holds one job on 10,000 minions with room to spare.
	maxEvents = 1 << 15
	maxBytes  = 16 << 20
	// maxShare bounds the bytes of the events that one minion has sent. Beyond it, they push out only one another.
	maxShare = maxBytes / 8
	// baseSize is about what an event takes besides its payload.
	baseSize = 256

	stampLayout = "2006-01-02T15:04:05.000000"
)

// Event is something that happened.
type Event struct {
	Tag  string
	Time time.Time
	// Elsewhere marks one that happened on another master of the cluster, which alone reacts to it.
	Elsewhere bool
	// Sender is the minion that sent it. It is empty if a master made it.
	Sender jobs.MinionID

	build  func() *value.Map
	size   int
	number uint64
}

// Data returns the event's fields, with Salt's "_stamp" in UTC.
func (e Event) Data() *value.Map {
	return e.build().Set("_stamp", value.Text(e.Time.UTC().Format(stampLayout)))
}

// Size returns about how many bytes the event holds on to.
func (e Event) Size() int { return e.size }

// Bus is safe for any number of goroutines. The zero value is ready.
type Bus struct {
	mu sync.Mutex
	// history is in the order of the events' numbers, and next is the number of the one to come.
	history []Event
	next    uint64
	bytes   int
	shares  map[jobs.MinionID]*share
	// complete is when the bus was first used, or the time of the latest event that it has dropped.
	complete time.Time
	// grown is closed at the next event. It is nil while nobody waits.
	grown chan struct{}
}

// share is the part of the history that one minion sent.
type share struct {
	numbers []uint64
	bytes   int
}

// Publish never blocks. Most events have no reader, so the fields are made on
// demand by build, which holds on to about payload bytes.
func (b *Bus) Publish(tag string, payload int, build func() *value.Map) {
	b.add(Event{Tag: tag, Time: time.Now(), build: build, size: baseSize + payload})
}

// Repeat is Publish for an event of another master.
func (b *Bus) Repeat(tag string, happened time.Time, payload int, build func() *value.Map) {
	b.RepeatFrom("", tag, happened, payload, build)
}

// RepeatFrom is Repeat for an event that may have a Sender.
func (b *Bus) RepeatFrom(sender jobs.MinionID, tag string, happened time.Time, payload int, build func() *value.Map) {
	b.add(Event{Tag: tag, Time: happened, Elsewhere: true, Sender: sender, build: build, size: baseSize + payload})
}

// begin, find and drop need the lock.
func (b *Bus) begin() {
	if b.shares == nil {
		b.shares, b.complete = map[jobs.MinionID]*share{}, time.Now()
	}
}

// find returns the place in the history of the first event with that number or a later one.
func (b *Bus) find(number uint64) int {
	at, _ := slices.BinarySearchFunc(b.history, number, func(event Event, number uint64) int { return cmp.Compare(event.number, number) })
	return at
}

func (b *Bus) add(event Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.begin()
	event.number = b.next
	b.next++
	b.history = append(b.history, event)
	b.bytes += event.size
	if event.Sender != "" {
		own := cmp.Or(b.shares[event.Sender], &share{})
		b.shares[event.Sender] = own
		own.numbers, own.bytes = append(own.numbers, event.number), own.bytes+event.size
		for own.bytes > maxShare && len(own.numbers) > 1 {
			b.drop(b.find(own.numbers[0]))
		}
	}
	for len(b.history) > maxEvents || b.bytes > maxBytes && len(b.history) > 1 {
		b.drop(0)
	}
	if b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}

// drop removes an event that is the oldest of its sender.
func (b *Bus) drop(at int) {
	event := b.history[at]
	b.bytes -= event.size
	if event.Time.After(b.complete) {
		b.complete = event.Time
	}
	if own := b.shares[event.Sender]; own != nil {
		if own.numbers, own.bytes = own.numbers[1:], own.bytes-event.size; len(own.numbers) == 0 {
			delete(b.shares, event.Sender)
		}
	}
	if at > 0 {
		b.history = slices.Delete(b.history, at, at+1)
		return
	}
	b.history[0] = Event{}
	b.history = b.history[1:]
}
