package operator

import (
	"context"
	"slices"
	"strings"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// Event is an event as one principal may see it.
type Event struct {
	Tag  string
	Data *value.Map
}

// Listener is one goroutine's place on the event bus.
type Listener struct {
	reader *events.Reader
	p      gate.Principal
}

// Listen returns a listener to the events from now on.
func (s *Service) Listen(p gate.Principal) (*Listener, error) {
	if !p.HearsAnything() {
		return nil, s.Gate.Deny(p, store.Audit{Action: "event.read"}, "read events")
	}
	return &Listener{reader: s.Events.Follow(), p: p}, nil
}

// Next waits for events and passes each on, after one with api.GapTag if some were
// missed. It passes none if none was for this listener, or ctx or api.StreamHeartbeat ended the wait.
func (l *Listener) Next(ctx context.Context, each func(Event)) {
	ctx, cancel := context.WithTimeout(ctx, api.StreamHeartbeat)
	defer cancel()
	for passed := false; !passed && ctx.Err() == nil; {
		batch, missed, _ := l.reader.Read(ctx)
		if passed = missed > 0; passed {
			each(Event{api.GapTag, value.NewMap().Set("missed", value.Int(missed))})
		}
		for _, event := range batch {
			if data := event.Data(); l.p.IsAdmin() || l.hears(event.Tag, data) {
				each(Event{event.Tag, data})
				passed = true
			}
		}
	}
}

func textOf(data *value.Map, key string) string {
	item, _ := data.Get(key)
	text, _ := item.(value.Text)
	return string(text)
}

// hears can trust the data under salt/, which only the master writes. It cuts a new job down to the listener's targets.
func (l *Listener) hears(tag string, data *value.Map) bool {
	id := jobs.MinionID(textOf(data, "id"))
	switch {
	case strings.HasPrefix(tag, "salt/job/") && id == "":
		return narrowAnnouncement(data, l.p.Reads(textOf(data, "fun")))
	case strings.HasPrefix(tag, "salt/job/"):
		return l.p.Reads(textOf(data, "fun")).Has(id)
	case strings.HasPrefix(tag, "salt/minion/"):
		return l.p.Sees().Has(id)
	case tag == "salt/auth" || tag == "salt/key":
		return l.p.MayOnKeys(gate.ListKeys)
	case strings.HasPrefix(tag, "salt/run/") || strings.HasPrefix(tag, "salt/wheel/"):
		return textOf(data, "user") == l.p.Name()
	case strings.HasPrefix(tag, "salt/") || id == "":
		return l.p.MayHear(tag)
	default:
		return l.p.MayHear(tag) && l.p.Sees().Has(id)
	}
}

func narrowAnnouncement(data *value.Map, reach gate.Reach) bool {
	var seen []value.Value
	hidden := false
	for _, field := range []string{"minions", "missing"} {
		item, _ := data.Get(field)
		if ids, ok := item.(*value.List); ok {
			before := len(ids.Items)
			ids.Items = slices.DeleteFunc(ids.Items, func(id value.Value) bool { return !reach.Has(jobs.MinionID(value.Str(id))) })
			seen, hidden = append(seen, ids.Items...), hidden || len(ids.Items) < before
		}
	}
	if hidden {
		data.Set("tgt", value.NewList(seen...)).Set("tgt_type", value.Text("list"))
	}
	return len(seen) > 0
}
