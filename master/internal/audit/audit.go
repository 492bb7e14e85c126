// Package audit keeps the record of who did what, and of every refusal. Wrap a change in Log.Do, which writes the
// record first and so lets nothing happen unrecorded:
//
//	err := log.Do(principal.Sign(record), func() error { return change() })
//
// If the change is itself a commit, put the result of Complete in the same batch. Log.Read pages through the records.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"brine/internal/api"
	"brine/master/internal/store"
)

// Reason is why a caller was refused.
type Reason string

// The reasons.
const (
	NoCredentials Reason = "no_credentials"
	BadToken      Reason = "bad_token"
	BadPassword   Reason = "bad_password"
	RateLimited   Reason = "rate_limited"
	NoRole        Reason = "no_role"
	CrossSite     Reason = "cross_site"
	NotAllowed    Reason = "not_allowed"
)

const (
	// Nobody must be able to fill the disk with refusals. Beyond a burst from one source they are
	// counted, and the counts are recorded.
	floodBurst    = 1000
	floodInterval = 10 * time.Second
	pruneInterval = time.Hour

	maxText  = 1 << 10
	maxWords = 16 << 10
	// maxRefusedIDs is for a refusal, whose ids the caller may have made up.
	maxRefusedIDs   = 100
	maxRefusedWords = 2 << 10
	// Every costlyBytes of a record's text count as one more record against the limit.
	costlyBytes = 512
)

// source is where records come from. Each has its own rate limit, so that one flood hides no other refusal.
type source struct {
	reason Reason
	// user is one that exists, or empty.
	user string
	// local tells a Unix user from a user of the API who has that name.
	local bool
	// action is set instead of reason for something that was allowed.
	action string
	// required marks an action that is refused once its records are over the limit.
	required bool
}

func sourceOf(record store.Audit, reason Reason) source {
	return source{reason: reason, user: record.User, local: record.Address == ""}
}

func cost(record store.Audit) int {
	size := len(record.Subject) + len(record.Target) + len(record.Detail)
	for _, word := range record.Words {
		size += len(word) + 1
	}
	for _, id := range record.Minions {
		size += len(id)
	}
	return 1 + size/costlyBytes
}

// Log is safe for any number of goroutines.
type Log struct {
	store store.Store
	log   zerolog.Logger

	mu         sync.Mutex
	counts     map[Reason]int64
	limiters   map[source]*rate.Limiter
	unrecorded map[source]int64
}

// New returns the log that is kept in a store.
func New(kept store.Store, log zerolog.Logger) *Log {
	l := &Log{
		store: kept, log: log,
		counts: map[Reason]int64{}, limiters: map[source]*rate.Limiter{}, unrecorded: map[source]int64{},
	}
	for _, reason := range []Reason{NoCredentials, BadToken, BadPassword, RateLimited, NoRole, CrossSite, NotAllowed} {
		l.counts[reason] = 0
	}
	return l
}

// Complete readies a record to be committed together with the change that it describes.
func Complete(record store.Audit, outcome string) store.Audit {
	record.Time, record.Outcome = time.Now(), outcome
	record.Subject, record.Target = Clip(record.Subject, maxText), Clip(record.Target, maxText)
	record.Detail = Clip(record.Detail, maxText)
	record.Words, record.Cause = ClipWords(record.Words, maxWords), Clip(record.Cause, maxText)
	return record
}

// Do records an action and only then takes it, so that nothing is done unrecorded.
func (l *Log) Do(record store.Audit, act func() error) error {
	if err := l.append(Complete(record, api.Allowed)); err != nil {
		return api.Errorf(api.CodeUnavailable, "nothing was done, because the master cannot write its audit log: %v",
			err)
	}
	err := act()
	if err != nil {
		record.Detail = err.Error()
		_ = l.append(Complete(record, api.Failed))
	}
	return err
}

// Refuse records a refusal, and returns it.
func (l *Log) Refuse(record store.Audit, reason Reason, refusal *api.Error) error {
	record.Reason, record.Detail = string(reason), refusal.Message
	record.Words = ClipWords(record.Words, maxRefusedWords)
	if all := len(record.Minions); all > maxRefusedIDs {
		record.Minions = record.Minions[:maxRefusedIDs]
		record.Detail = fmt.Sprintf("the first %d of %d minions: %s",
			maxRefusedIDs, all, record.Detail)
	}
	if record = Complete(record, api.Refused); l.count(sourceOf(record, reason), cost(record)) {
		_ = l.append(record)
	}
	return refusal
}

// WithinLimit reports whether something that a user can repeat at will, such as a login, gets a record of its own.
// Beyond the rate limit it is only counted.
func (l *Log) WithinLimit(record store.Audit) bool {
	from := sourceOf(record, "")
	from.action = record.Action
	return l.count(from, cost(record))
}

// RequireWithinLimit is for an action that must not happen without its own record. Beyond the rate limit it returns
// refusal.
func (l *Log) RequireWithinLimit(record store.Audit, refusal *api.Error) error {
	from := sourceOf(record, "")
	from.action, from.required = record.Action, true
	if l.count(from, cost(record)) {
		return nil
	}
	return refusal
}

// count reports whether there is room for a record of that cost.
func (l *Log) count(from source, cost int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if from.reason != "" {
		l.counts[from.reason]++
	}
	if l.limiters[from] == nil {
		l.limiters[from] = rate.NewLimiter(rate.Every(floodInterval), floodBurst)
	}
	allowed := l.limiters[from].AllowN(time.Now(), cost)
	if !allowed {
		l.unrecorded[from]++
	}
	return allowed
}

// Refusals counts by reason, since the master started.
func (l *Log) Refusals() map[Reason]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.counts)
}

func (l *Log) append(records ...store.Audit) error {
	err := l.store.Commit(&store.Batch{Audit: records})
	if err != nil {
		first := records[0]
		l.log.Error().Err(err).Str("user", first.User).Str("action", first.Action).Str("outcome", first.Outcome).
			Msg("cannot write an audit record")
	}
	return err
}

// Run records the counts of floods, and drops records older than keep unless that is 0, until ctx ends.
func (l *Log) Run(ctx context.Context, keep func() time.Duration) {
	tick := time.NewTicker(floodInterval)
	defer tick.Stop()
	defer l.recordCounts()
	for pruneAt := time.Now(); ; {
		if age := keep(); age > 0 && !time.Now().Before(pruneAt) {
			pruned, err := l.store.PruneAudit(time.Now().Add(-age))
			if err != nil {
				l.log.Error().Err(err).Msg("cannot prune the audit log")
			}
			if pruned == 0 {
				pruneAt = time.Now().Add(min(pruneInterval, age))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			l.recordCounts()
		}
	}
}

func (l *Log) recordCounts() {
	var records []store.Audit
	l.mu.Lock()
	for from, count := range l.unrecorded {
		what, outcome := "refusals", api.Refused
		if from.reason == "" && !from.required {
			what, outcome = "of these", api.Allowed
		}
		records = append(records, Complete(store.Audit{
			User: from.user, Action: cmp.Or(from.action, "request"), Reason: string(from.reason),
			Detail: fmt.Sprintf("%d more %s, too many to record one by one", count, what),
		}, outcome))
	}
	clear(l.unrecorded)
	maps.DeleteFunc(l.limiters, func(_ source, allowance *rate.Limiter) bool {
		return allowance.Tokens() >= floodBurst
	})
	l.mu.Unlock()
	if len(records) > 0 {
		_ = l.append(records...)
	}
}
