package reactor

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"brine/internal/config"
	"brine/master/internal/events"
	"brine/master/internal/store"
)

const (
	// cleanupInterval is how often the rows of finished events are deleted, so that many share one commit.
	cleanupInterval = 250 * time.Millisecond
	// sweepInterval is how often the store is searched for events that nobody serves, and retryInterval how
	// soon if there is known to be one.
	sweepInterval = time.Minute
	retryInterval = 2 * time.Second
	// foreignWait is how long an event waits for a master of the cluster that has its rule.
	foreignWait = 10 * time.Minute
	// maxAge stands in for keep_jobs if that sets no limit.
	maxAge = 7 * 24 * time.Hour
	// pendingLock keeps two masters from changing the same row at once.
	pendingLock = "reactions"
)

// backlog tracks the stored events that this master is reacting to. Only the goroutine of Run uses it, except for the
// method end.
type backlog struct {
	// held has the key of each event from when it is queued until its row is deleted.
	held map[string]bool
	// unsaved were read from the bus, and wait until the store has rows.
	unsaved []events.Event
	rows    []store.Row
	sweepAt time.Time
	masters []string

	mu sync.Mutex
	// ended has true for an event that is finished, and false for one that must be tried again.
	ended map[string]bool
}

func (b *backlog) end(key string, done bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ended[key] = done
}

func (b *backlog) sweepSoon() {
	if soon := time.Now().Add(retryInterval); b.sweepAt.After(soon) {
		b.sweepAt = soon
	}
}

// collect keeps the events that match a rule, and makes rows for those that their publishers have not stored.
func (r *Reactor) collect(batch []events.Event, missed uint64) {
	rules := r.Settings().ReactorRules
	if missed > 0 && len(rules) > 0 {
		r.backlog.sweepSoon()
		r.announce(fault{
			kind: faultDropped, count: int(min(missed, 1<<30)),
			reason: "the reactor fell behind; it takes the events of jobs, hooks and event.send from the store",
		})
	}
	for _, event := range batch {
		if len(matchingRules(rules, event)) == 0 {
			continue
		}
		if event.Name() == "" {
			event.ID = rand.Text()
			r.backlog.rows = append(r.backlog.rows, r.Rows(event)...)
		}
		r.backlog.unsaved = append(r.backlog.unsaved, event)
	}
}

// admit stores the events that collect has kept, and then queues them.
func (r *Reactor) admit(ctx context.Context) (admitted bool) {
	if len(r.backlog.rows) > 0 {
		if err := r.Store.Commit(&store.Batch{Rows: r.backlog.rows}); err != nil {
			r.throttledLog.Error().Err(err).Msg("cannot store events, so their reactions wait")
			return false
		}
	}
	rules := r.Settings().ReactorRules
	for _, event := range r.backlog.unsaved {
		for _, setting := range matchingRules(rules, event) {
			r.queue(ctx, setting, event)
		}
	}
	r.backlog.unsaved, r.backlog.rows = nil, nil
	return true
}

// queue adds an event to a rule's queue. It never waits for a reaction.
func (r *Reactor) queue(ctx context.Context, setting config.ReactorRule, event events.Event) {
	key := pendingKey(setting, event)
	if r.backlog.held[key] {
		return
	}
	r.backlog.held[key] = true
	if r.rules[setting] == nil {
		r.rules[setting] = newRule(setting)
	}
	rule := r.rules[setting]
	if idle, taken := rule.add(senderOf(event), event); !taken {
		r.backlog.end(key, true)
	} else if idle != nil {
		r.working.Go(func() { r.serve(ctx, rule, idle) })
	}
}

// deleteFinished deletes the rows of the events whose reactions have all started.
func (r *Reactor) deleteFinished() {
	r.backlog.mu.Lock()
	ended := r.backlog.ended
	r.backlog.ended = map[string]bool{}
	r.backlog.mu.Unlock()
	batch := &store.Batch{}
	for key, done := range ended {
		if done {
			batch.Rows = append(batch.Rows, r.pendingEvents().Delete(key))
		} else {
			delete(r.backlog.held, key)
			r.backlog.sweepSoon()
		}
	}
	if len(batch.Rows) == 0 {
		return
	}
	err := r.Store.Commit(batch)
	for _, row := range batch.Rows {
		if err == nil {
			delete(r.backlog.held, row.Key)
		} else {
			r.backlog.end(row.Key, true)
		}
	}
	if err != nil {
		r.throttledLog.Error().Err(err).
			Msg("cannot delete the events that have had their reactions, and will try again")
	}
}

// sweepIfDue queues the stored events that no master is reacting to. It looks at the start, when the cluster's members
// change, and periodically, since a commit that reported an error may have succeeded.
func (r *Reactor) sweepIfDue(ctx context.Context) {
	// Rows that are about to be written again must not be served and deleted before that.
	if len(r.backlog.rows) > 0 || len(r.Settings().ReactorRules) == 0 && !r.backlog.sweepAt.IsZero() {
		return
	}
	var masters []string
	if r.Node != nil {
		for _, member := range r.Node.Members() {
			masters = append(masters, member.ID)
		}
	}
	if time.Now().Before(r.backlog.sweepAt) && slices.Equal(masters, r.backlog.masters) {
		return
	}
	r.backlog.sweepAt, r.backlog.masters = time.Now().Add(sweepInterval), masters
	var found []resumedEvent
	err := r.exclusively(func(commit store.Commit) (err error) {
		found, err = r.adopt(commit)
		return err
	})
	if err != nil {
		r.throttledLog.Error().Err(err).Msg("cannot look for events that wait for their reactions, and will try again")
		r.backlog.sweepSoon()
		return
	}
	slices.SortStableFunc(found, func(a, b resumedEvent) int { return a.Time.Compare(b.Time) })
	for _, each := range found {
		r.queue(ctx, each.rule, each.Event)
	}
}

// exclusively runs change under the cluster's lock. A master that is alone needs none, and with one its reactions
// could not share commits.
func (r *Reactor) exclusively(change func(store.Commit) error) error {
	if r.Node == nil {
		return change(r.Store.Commit)
	}
	return r.Store.Exclusively(pendingLock, change)
}

type resumedEvent struct {
	events.Event
	rule config.ReactorRule
}

// adopt makes this master the one to react to the events that no living master serves.
func (r *Reactor) adopt(commit store.Commit) (found []resumedEvent, err error) {
	rows, err := r.Store.Rows(store.Reactions, "")
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	// Read after the rows, since a master joins before it writes one.
	others, err := r.otherMasters()
	if err != nil {
		return nil, err
	}
	settings, rules := r.Settings(), map[string]config.ReactorRule{}
	for _, rule := range settings.ReactorRules {
		rules[ruleID(rule)] = rule
	}
	batch, dropped := &store.Batch{}, 0
	for _, row := range rows {
		var pending pendingEvent
		if r.backlog.held[row.Key] {
			continue
		}
		damaged := msgpack.Unmarshal(row.Data, &pending) != nil || len(pending.Data) == 0
		rule, hasRule := rules[pending.Rule]
		// After keep_jobs, nothing would tell which of its jobs have been started.
		tooOld := time.Since(pending.Time) > cmp.Or(settings.KeepJobs, maxAge)
		switch {
		case others[pending.Master], !hasRule && r.Node != nil && time.Since(pending.Time) < foreignWait:
		case damaged || !hasRule || tooOld:
			batch.Rows, dropped = append(batch.Rows, r.pendingEvents().Delete(row.Key)), dropped+1
		default:
			if pending.Master != r.masterID() {
				pending.Master = r.masterID()
				batch.Rows = append(batch.Rows, r.pendingEvents().Put(row.Key, &pending))
			}
			event := events.Unpacked(pending.Tag, pending.Time, pending.Sender, pending.Data)
			event.ID, event.Resumed = pending.Name, true
			found = append(found, resumedEvent{event, rule})
		}
	}
	if len(batch.Rows) > 0 {
		err = commit(batch)
	}
	if dropped > 0 && err == nil {
		r.announce(fault{
			kind: faultDropped, count: dropped,
			reason: fmt.Sprintf("%d stored events got no reaction: too old, damaged, or their rule is gone", dropped),
		})
	}
	return found, err
}

func (r *Reactor) otherMasters() (map[string]bool, error) {
	if r.Node == nil {
		return nil, nil
	}
	rows, err := r.Store.Rows(store.Masters, "")
	others := map[string]bool{}
	for _, row := range rows {
		others[row.Key] = row.Key != r.masterID()
	}
	return others, err
}
