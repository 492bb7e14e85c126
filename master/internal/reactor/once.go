package reactor

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/store"
)

// progress is how far a response has come. Its calls may outlast it.
type progress struct {
	mu sync.Mutex
	// open counts the response itself and its calls.
	open int
	// cutShort is set if a reaction is still to be started.
	cutShort bool
}

// respond reacts to one event, and has its row deleted once nothing is left to start.
func (r *Reactor) respond(ctx context.Context, rule *rule, own *lane) {
	s := &response{Reactor: r, rule: rule, lane: own, event: rule.first(own)}
	s.enter()
	s.run(ctx)
	s.leave(ctx.Err() != nil)
}

func (s *response) enter() {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	s.progress.open++
}

func (s *response) leave(cutShort bool) {
	s.progress.mu.Lock()
	defer s.progress.mu.Unlock()
	s.progress.cutShort = s.progress.cutShort || cutShort
	if s.progress.open--; s.progress.open == 0 {
		s.backlog.end(pendingKey(s.rule.ReactorRule, s.event), !s.progress.cutShort)
	}
}

// once wraps the call of a reaction, which is known by its file and place, so that it is skipped if an earlier attempt
// at this event has made it. A job has an idempotency key for that. A runner or wheel function is noted in the store
// before it is called.
func (s *response) once(
	ctx context.Context, file string, place int, each reaction, call func(reaction) error,
) func() error {
	key := pendingKey(s.rule.ReactorRule, s.event)
	name := digest(key, file, strconv.Itoa(place))
	return func() (err error) {
		s.enter()
		again := false
		defer func() { s.leave(again) }()
		if each.kind != kindLocal {
			isFirst, err := s.begin(key, name)
			if again = err != nil; again || !isFirst {
				return err
			}
			return call(each)
		}
		each.job.IdempotencyKey = name
		if s.event.Resumed {
			// After an outage the targets are still on their way back.
			timeout := max(s.Settings().Timeout, jobs.ReturnWindow)
			if each.job.Timeout != nil {
				timeout = max(each.job.Timeout.Duration(), jobs.ReturnWindow)
			}
			each.job.Timeout = new(api.SecondsOf(timeout))
		}
		err = call(each)
		if errors.Is(err, dispatch.ErrKeyReused) {
			// The file rendered differently at the earlier try, whose job stands.
			return nil
		}
		_, notStored := errors.AsType[*dispatch.StoreError](err)
		again = notStored || errors.Is(err, store.ErrUnavailable) || err != nil && ctx.Err() != nil
		return err
	}
}

// begin notes that a call is about to be made, and reports whether it is the first time.
func (s *response) begin(key, name string) (isFirst bool, err error) {
	err = s.exclusively(func(commit store.Commit) error {
		pending, err := s.pendingEvents().Get(key)
		if errors.Is(err, store.ErrNotFound) {
			// Another master took this one for dead, and is done with the event.
			return nil
		}
		if err != nil || slices.Contains(pending.Begun, name) {
			return err
		}
		isFirst, pending.Begun = true, append(pending.Begun, name)
		return commit(&store.Batch{Rows: []store.Row{s.pendingEvents().Put(key, &pending)}})
	})
	return isFirst, err
}
