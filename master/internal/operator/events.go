package operator

import (
	"context"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/target"
	"brine/internal/value"
	"brine/master/internal/events"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// Event is an event as one principal may see it.
type Event struct {
	Tag  string
	Data *value.Map
}

// Limits on an EventFilter.
const (
	maxTagGlobs = 32
	maxTagGlob  = 1 << 10
	// filterWork is for each event, since a stream has no end.
	filterWork = time.Millisecond
)

// EventFilter chooses events. The zero value takes all, from now on.
type EventFilter struct {
	// Match, unless empty, has globs of which a tag must fit one.
	Match []string
	// Since, if set, starts with the events that the master still has from that time on.
	Since time.Time
}

// takes fails for an event on which the globs need more than filterWork.
func (f EventFilter) takes(event events.Event) (bool, error) {
	if early := event.Time.Before(f.Since); early || len(f.Match) == 0 {
		return !early, nil
	}
	budget := target.NewBudgetOf(context.Background(), filterWork)
	taken := slices.ContainsFunc(f.Match, func(pattern string) bool { return budget.Glob(pattern, event.Tag) })
	return taken, budget.Err()
}

// Listener is one goroutine's place on the event bus.
type Listener struct {
	reader *events.Reader
	jobs   store.JobReader
	p      gate.Principal
	filter EventFilter
	// initialGap is the data of a gap before the first event. It is nil once the listener has been told.
	initialGap *value.Map
	// toldOfSlowGlobs is set once the listener knows that it misses the events on which its globs take too long.
	toldOfSlowGlobs bool
}

// Listen returns a listener to the events from now on.
func (s *Service) Listen(p gate.Principal) (*Listener, error) { return s.ListenFor(p, EventFilter{}) }

// ListenFor returns a listener to some events. It is told of every gap, whatever the filter.
func (s *Service) ListenFor(p gate.Principal, filter EventFilter) (*Listener, error) {
	if !p.HearsAnything() {
		return nil, s.Gate.Deny(p, store.Audit{Action: "event.read"}, "read events")
	}
	if len(filter.Match) > maxTagGlobs || slices.ContainsFunc(filter.Match, func(pattern string) bool {
		return pattern == "" || len(pattern) > maxTagGlob
	}) {
		return nil, api.Errorf(api.CodeInvalid, "match takes up to %d globs of 1 to %d bytes, such as 'salt/job/*'",
			maxTagGlobs, maxTagGlob)
	}
	listener := &Listener{reader: s.Events.Follow(), jobs: s.jobsFor(p), p: p, filter: filter}
	if !filter.Since.IsZero() {
		var complete time.Time
		if listener.reader, complete = s.Events.Replay(filter.Since); !filter.Since.After(complete) {
			listener.initialGap = value.NewMap().Set("reason", value.Text("history")).
				Set("complete_since", value.Text(complete.UTC().Format(time.RFC3339Nano)))
		}
	}
	return listener, nil
}

// Next waits for events and passes each on, after one with api.GapTag if some were
// missed. It passes none if none was for this listener, or ctx or api.StreamHeartbeat ended the wait.
func (l *Listener) Next(ctx context.Context, each func(Event)) {
	if initialGap := l.initialGap; initialGap != nil {
		l.initialGap = nil
		each(Event{api.GapTag, initialGap})
		return
	}
	ctx, cancel := context.WithTimeout(ctx, api.StreamHeartbeat)
	defer cancel()
	for passed := false; !passed && ctx.Err() == nil; {
		batch, missed, _ := l.reader.Read(ctx)
		if passed = missed > 0; passed {
			gap := value.NewMap().Set("reason", value.Text("slow"))
			// The count includes the events of every minion.
			if l.p.Sees().Everywhere() {
				gap.Set("missed", value.Int(missed))
			}
			each(Event{api.GapTag, gap})
		}
		for _, event := range batch {
			// A slow reader must not be given the rest of a batch after its rights have ended.
			if gate.Lapsed(ctx) != nil {
				return
			}
			if taken, err := l.filter.takes(event); err != nil && !l.toldOfSlowGlobs {
				l.toldOfSlowGlobs, passed = true, true
				each(Event{api.GapTag, value.NewMap().Set("reason", value.Text("match"))})
				continue
			} else if !taken {
				continue
			}
			if data := event.Data(); l.p.IsAdmin() || l.filterEvent(event.Tag, data) {
				each(Event{event.Tag, data})
				passed = true
			}
		}
	}
}
