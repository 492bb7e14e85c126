// Package audit keeps the record of who did what, and of every refusal.
package audit

import (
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
	maxRefusedIDs = 100
)

// source has an allowance of its own, so that one flood hides no other refusal.
type source struct {
	reason Reason
	// user is one that exists, or empty.
	user string
}

// Log is safe for any number of goroutines.
type Log struct {
	store store.Store
	log   zerolog.Logger

	mu         sync.Mutex
	counts     map[Reason]int64
	allowances map[source]*rate.Limiter
	unrecorded map[source]int64
}

// New returns the log that is kept in a store.
func New(kept store.Store, log zerolog.Logger) *Log {
	l := &Log{
		store: kept, log: log,
		counts: map[Reason]int64{}, allowances: map[source]*rate.Limiter{}, unrecorded: map[source]int64{},
	}
	for _, reason := range []Reason{NoCredentials, BadToken, BadPassword, RateLimited, NoRole, CrossSite, NotAllowed} {
		l.counts[reason] = 0
	}
	return l
}

// Complete readies a record to be committed together with the change that it describes.
func Complete(record store.Audit, outcome string) store.Audit {
	record.Time, record.Outcome = time.Now(), outcome
	record.Subject, record.Target, record.Detail = Clip(record.Subject, maxText), Clip(record.Target, maxText), Clip(record.Detail, maxText)
	record.Words, record.Cause = ClipWords(record.Words, maxWords), Clip(record.Cause, maxText)
	return record
}

// Do records an action and only then takes it, so that nothing is done unrecorded.
func (l *Log) Do(record store.Audit, act func() error) error {
	if err := l.append(Complete(record, api.Allowed)); err != nil {
		return api.Errorf(api.CodeUnavailable, "nothing was done, because the master cannot write its audit log: %v", err)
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
	if !l.count(source{reason, record.User}) {
		return refusal
	}
	record.Reason, record.Detail = string(reason), refusal.Message
	if all := len(record.Minions); all > maxRefusedIDs {
		record.Minions, record.Detail = record.Minions[:maxRefusedIDs], fmt.Sprintf("the first %d of %d minions: %s", maxRefusedIDs, all, record.Detail)
	}
	_ = l.append(Complete(record, api.Refused))
	return refusal
}

// count reports whether a refusal gets a record of its own.
func (l *Log) count(from source) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[from.reason]++
	if l.allowances[from] == nil {
		l.allowances[from] = rate.NewLimiter(rate.Every(floodInterval), floodBurst)
	}
	allowed := l.allowances[from].Allow()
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
		l.log.Error().Err(err).Str("user", first.User).Str("action", first.Action).Str("outcome", first.Outcome).Msg("cannot write an audit record")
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
		records = append(records, Complete(store.Audit{
			User: from.user, Action: "request", Reason: string(from.reason),
			Detail: fmt.Sprintf("%d more refusals, too many to record one by one", count),
		}, api.Refused))
	}
	clear(l.unrecorded)
	maps.DeleteFunc(l.allowances, func(_ source, allowance *rate.Limiter) bool { return allowance.Tokens() >= floodBurst })
	l.mu.Unlock()
	if len(records) > 0 {
		_ = l.append(records...)
	}
}
