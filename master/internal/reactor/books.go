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
	// bookInterval is how long the row of an event stays after its reactions, so that many share a commit.
	bookInterval = 250 * time.Millisecond
	// sweepInterval is how often the store is searched for events that nobody serves, and retryInterval how
	// soon if there is known to be one.
	sweepInterval = time.Minute
	retryInterval = 2 * time.Second
	// foreignWait is how long an event waits for a master of the cluster that has its rule.
	foreignWait = 10 * time.Minute
	// maxAge stands in for keep_jobs if that sets no limit.
	maxAge = 7 * 24 * time.Hour
	// debtsLock keeps masters from changing one row at once.
	debtsLock = "reactions"
)

// books say which stored events this master serves. Only Run uses them, but for end.
type books struct {
	// held has the key of each event from when it is queued until its row is deleted.
	held map[string]bool
	// unsaved were read from the bus, and wait until the store has rows.
	unsaved []events.Event
	rows    []store.Row
	sweepAt time.Time
	masters []string

	mu sync.Mutex
	// ended has true for an event that is done with, and false for one that is to be tried again.
	ended map[string]bool
}

func (b *books) end(key string, done bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ended[key] = done
}

func (b *books) sweepSoon() {
	if soon := time.Now().Add(retryInterval); b.sweepAt.After(soon) {
		b.sweepAt = soon
	}
}

// sort notes the events that a rule takes, and the rows of those that their publishers have not stored.
func (r *Reactor) sort(batch []events.Event, missed uint64) {
	rules := r.Settings().ReactorRules
	if missed > 0 && len(rules) > 0 {
		r.books.sweepSoon()
		r.announce(fault{
			kind: faultDropped, count: int(min(missed, 1<<30)),
			reason: "the reactor fell behind; it takes the events of jobs, hooks and event.send from the store",
		})
	}
	for _, event := range batch {
		if len(takers(rules, event)) == 0 {
			continue
		}
		if event.Name() == "" {
			event.ID = rand.Text()
			r.books.rows = append(r.books.rows, r.Rows(event)...)
		}
		r.books.unsaved = append(r.books.unsaved, event)
	}
}

// admit queues the events that sort has noted, once the store has them.
func (r *Reactor) admit(ctx context.Context) (admitted bool) {
	if len(r.books.rows) > 0 {
		if err := r.Store.Commit(&store.Batch{Rows: r.books.rows}); err != nil {
			r.noisy.Error().Err(err).Msg("cannot store events, so their reactions wait")
			return false
		}
	}
	rules := r.Settings().ReactorRules
	for _, event := range r.books.unsaved {
		for _, setting := range takers(rules, event) {
			r.queue(ctx, setting, event)
		}
	}
	r.books.unsaved, r.books.rows = nil, nil
	return true
}

// queue never waits for a reaction.
func (r *Reactor) queue(ctx context.Context, setting config.ReactorRule, event events.Event) {
	key := debtKey(setting, event)
	if r.books.held[key] {
		return
	}
	r.books.held[key] = true
	if r.rules[setting] == nil {
		r.rules[setting] = newRule(setting)
	}
	rule := r.rules[setting]
	if idle, taken := rule.add(senderOf(event), event); !taken {
		r.books.end(key, true)
	} else if idle != nil {
		r.working.Go(func() { r.serve(ctx, rule, idle) })
	}
}

// settle deletes the rows of the events that are done with.
func (r *Reactor) settle() {
	r.books.mu.Lock()
	ended := r.books.ended
	r.books.ended = map[string]bool{}
	r.books.mu.Unlock()
	batch := &store.Batch{}
	for key, done := range ended {
		if done {
			batch.Rows = append(batch.Rows, r.debts().Delete(key))
		} else {
			delete(r.books.held, key)
			r.books.sweepSoon()
		}
	}
	if len(batch.Rows) == 0 {
		return
	}
	err := r.Store.Commit(batch)
	for _, row := range batch.Rows {
		if err == nil {
			delete(r.books.held, row.Key)
		} else {
			r.books.end(row.Key, true)
		}
	}
	if err != nil {
		r.noisy.Error().Err(err).Msg("cannot delete the events that have had their reactions, and will try again")
	}
}

// sweepIfDue takes up the stored events that nobody serves: at the start, when the cluster's masters change,
// and now and then for the commits that seemed to fail.
func (r *Reactor) sweepIfDue(ctx context.Context) {
	// Rows that are about to be written again must not be served and deleted before that.
	if len(r.books.rows) > 0 || len(r.Settings().ReactorRules) == 0 && !r.books.sweepAt.IsZero() {
		return
	}
	var masters []string
	if r.Node != nil {
		for _, member := range r.Node.Members() {
			masters = append(masters, member.ID)
		}
	}
	if time.Now().Before(r.books.sweepAt) && slices.Equal(masters, r.books.masters) {
		return
	}
	r.books.sweepAt, r.books.masters = time.Now().Add(sweepInterval), masters
	var found []owedEvent
	err := r.exclusively(func(commit store.Commit) (err error) {
		found, err = r.adopt(commit)
		return err
	})
	if err != nil {
		r.noisy.Error().Err(err).Msg("cannot look for events that wait for their reactions, and will try again")
		r.books.sweepSoon()
		return
	}
	slices.SortStableFunc(found, func(a, b owedEvent) int { return a.Time.Compare(b.Time) })
	for _, each := range found {
		r.queue(ctx, each.rule, each.Event)
	}
}

// exclusively takes no lock for a master that is alone, whose reactions would only queue up for the disk.
func (r *Reactor) exclusively(change func(store.Commit) error) error {
	if r.Node == nil {
		return change(r.Store.Commit)
	}
	return r.Store.Exclusively(debtsLock, change)
}

type owedEvent struct {
	events.Event
	rule config.ReactorRule
}

// adopt makes this master the one to react to the events that no living master serves.
func (r *Reactor) adopt(commit store.Commit) (found []owedEvent, err error) {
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
		var owed debt
		if r.books.held[row.Key] {
			continue
		}
		damaged := msgpack.Unmarshal(row.Data, &owed) != nil || len(owed.Data) == 0
		rule, hasRule := rules[owed.Rule]
		// After keep_jobs, nothing would tell which of its jobs have been started.
		tooOld := time.Since(owed.Time) > cmp.Or(settings.KeepJobs, maxAge)
		switch {
		case others[owed.Master], !hasRule && r.Node != nil && time.Since(owed.Time) < foreignWait:
		case damaged || !hasRule || tooOld:
			batch.Rows, dropped = append(batch.Rows, r.debts().Delete(row.Key)), dropped+1
		default:
			if owed.Master != r.masterID() {
				owed.Master = r.masterID()
				batch.Rows = append(batch.Rows, r.debts().Put(row.Key, &owed))
			}
			event := events.Unpacked(owed.Tag, owed.Time, owed.Sender, owed.Data)
			event.ID, event.Resumed = owed.Name, true
			found = append(found, owedEvent{event, rule})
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
