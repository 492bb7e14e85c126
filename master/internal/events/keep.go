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

// Keeper has some events outlive the master. Whoever causes an event commits the Keeper's rows together with
// the cause, so that no crash leaves the one without the other.
type Keeper interface {
	// Awaits reports whether any event whose tag starts with prefix may be kept.
	Awaits(prefix string) bool
	// Rows returns those that keep an event, which are none for most.
	Rows(event Event) []store.Row
}

// SetKeeper gives the bus its one Keeper.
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

// Name tells an event from all others, and is the same each time that it is made.
// It is empty for one that was published without a word to the Keeper.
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
