package cluster

import (
	"context"
	"strings"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
)

type sharedEvent struct {
	Tag    string        `msgpack:"tag"`
	Time   time.Time     `msgpack:"time"`
	Packed []byte        `msgpack:"data"`
	Sender jobs.MinionID `msgpack:"sender,omitempty"`
}

const eventTopic Topic[sharedEvent, NoAnswer] = "event"

// ShareEvents sends this master's events to the others, and publishes theirs here, until ctx ends. Events of jobs are
// left out, since each master makes those from the stream of jobs.
func (n *Node) ShareEvents(ctx context.Context, bus *events.Bus, reader *events.Reader) {
	eventTopic.Handle(n, func(event *sharedEvent) NoAnswer {
		bus.RepeatFrom(event.Sender, event.Tag, event.Time, len(event.Packed), func() *value.Map {
			unpacked, _ := value.Unpack(event.Packed)
			if data, ok := unpacked.(*value.Map); ok {
				return data
			}
			return value.NewMap()
		})
		return NoAnswer{}
	})
	for {
		batch, _, err := reader.Read(ctx)
		if err != nil {
			return
		}
		for _, event := range batch {
			if event.Elsewhere || strings.HasPrefix(event.Tag, events.JobPrefix) {
				continue
			}
			if packed, err := value.Pack(event.Data()); err == nil {
				eventTopic.Tell(n, &sharedEvent{Tag: event.Tag, Time: event.Time, Packed: packed, Sender: event.Sender})
			}
		}
	}
}
