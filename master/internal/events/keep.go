package events

import (
	"crypto/rand"
	"strings"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

// JobPrefix starts the tags of the events of jobs.
const JobPrefix = "salt/job/"

// Keeper chooses the events that must survive a restart. Whoever causes an event commits the Keeper's rows together
// with the cause, so that a crash cannot leave one without the other.
type Keeper interface {
	// Awaits reports whether any event whose tag starts with prefix may be kept.
	Awaits(prefix string) bool
	// Rows returns the rows that store an event. Most events have none.
	Rows(event Event) []store.Row
}

// SetKeeper subscribes the bus's one Keeper.
func (b *Bus) SetKeeper(keeper Keeper) { b.keeper.Store(&keeper) }

// Awaits is Keeper.Awaits.
func (b *Bus) Awaits(prefix string) bool {
	keeper := b.keeper.Load()
	return keeper != nil && (*keeper).Awaits(prefix)
}

// RowsFor returns the rows to commit before Publish is given the same event of a job.
func (b *Bus) RowsFor(tag string, payload int, build func() *value.Map) []store.Row {
	return b.rows(Event{Tag: tag, Time: time.Now(), build: build, size: baseSize + payload})
}

func (b *Bus) rows(event Event) []store.Row {
	if keeper := b.keeper.Load(); keeper != nil {
		return (*keeper).Rows(event)
	}
	return nil
}

// PublishKept publishes an event whose data is a packed map, after it has stored what the Keeper wants.
func (b *Bus) PublishKept(kept store.Store, tag string, packed []byte) error {
	event := Unpacked(tag, time.Now(), "", packed)
	event.ID = rand.Text()
	if rows := b.rows(event); len(rows) > 0 {
		if err := kept.Commit(&store.Batch{Rows: rows}); err != nil {
			return err
		}
	}
	b.add(event)
	return nil
}

// Unpacked returns an event whose data is a packed map. It takes little room, and each reader gets its own copy.
func Unpacked(tag string, happened time.Time, sender jobs.MinionID, packed []byte) Event {
	return Event{Tag: tag, Time: happened, Sender: sender, size: baseSize + len(packed), build: func() *value.Map {
		unpacked, _ := value.Unpack(packed)
		if data, isMap := unpacked.(*value.Map); isMap {
			return data
		}
		return value.NewMap()
	}}
}

// Name returns a name that is unique to an event, and is the same each time that the event is made. It is empty for an
// event that the Keeper was not asked about.
func (e Event) Name() string {
	if e.ID != "" || !strings.HasPrefix(e.Tag, JobPrefix) {
		return e.ID
	}
	if !strings.Contains(e.Tag, "/noret/") {
		return e.Tag
	}
	// The master may replace one verdict with another.
	state, _ := e.build().Get("state")
	return e.Tag + " " + value.Str(state)
}
