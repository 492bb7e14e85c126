// Package events is the master's event bus.
//
// Any part calls Bus.Publish, and readers call Follow or Replay. All readers share one bounded history, so a slow
// reader costs nothing, and is told how many events it missed. Minions' events come through the Intake, which limits
// their rate and drops duplicates. The reactor subscribes as the Keeper, to have the events that it reacts to stored.
package events

import (
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/value"
	"brine/jobs"
)

const (
	// baseSize is about what an event takes besides its payload.
	baseSize = 256

	stampLayout = "2006-01-02T15:04:05.000000"
)

// Event is something that happened.
type Event struct {
	Tag  string
	Time time.Time
	// Elsewhere is true for an event of another master of the cluster. Only that master reacts to it.
	Elsewhere bool
	// Resumed is true for an event that was read back from the store.
	Resumed bool
	// Sender is the minion that sent it. It is empty if a master made it.
	Sender jobs.MinionID
	// ID, if set, is what Name returns.
	ID string

	build  func() *value.Map
	size   int
	number uint64
	share  *share
}

// Data returns the event's fields, with Salt's "_stamp" in UTC.
func (e Event) Data() *value.Map {
	return e.build().Set("_stamp", value.Text(e.Time.UTC().Format(stampLayout)))
}

// Size returns about how many bytes the event holds on to.
func (e Event) Size() int { return e.size }

// Bus is safe for any number of goroutines. The zero value is ready.
type Bus struct {
	keeper atomic.Pointer[Keeper]

	mu      sync.Mutex
	history history
	// next is the number that the next event gets.
	next uint64
	// grown is closed at the next event. It is nil while nobody waits.
	grown chan struct{}
}

// Publish adds an event, and never blocks. Most events have no reader, so build makes the fields only when one asks.
// payload is about how many bytes build keeps alive.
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

// begin creates the history on first use. The caller holds mu.
func (b *Bus) begin() {
	if b.history.shares == nil {
		b.history = history{shares: map[string]*share{}, complete: time.Now()}
	}
}

func (b *Bus) add(event Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.begin()
	event.number = b.next
	b.next++
	b.history.append(event)
	if b.grown != nil {
		close(b.grown)
		b.grown = nil
	}
}
