package audit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/target"
	"brine/jobs"
	"brine/master/internal/store"
)

const (
	readStride = 256
	// scanTime and pageIDs bound one page, however few records match and however large they are.
	scanTime = 2 * time.Second
	pageIDs  = 200_000
)

// Query selects records. An empty field matches every record.
type Query struct {
	Limit  int
	Before int64
	Since  time.Time
	// User, Action and Minion are globs.
	User, Action, Minion string
	Outcome              string
}

func (q *Query) takes(record *store.Audit, budget *target.Budget) bool {
	matches := func(pattern, text string) bool { return pattern == "" || budget.Glob(pattern, text) }
	return matches(q.User, record.User) && matches(q.Action, record.Action) &&
		(q.Outcome == "" || q.Outcome == record.Outcome) &&
		(q.Minion == "" || slices.ContainsFunc(record.Minions, func(id jobs.MinionID) bool {
			return matches(q.Minion, string(id))
		}))
}

// Read returns the newest records that a query takes.
func (l *Log) Read(query Query) (api.AuditPage, error) {
	page, ids := api.AuditPage{Records: []api.AuditRecord{}, Before: cmp.Or(query.Before, math.MaxInt64)}, 0
	budget := target.NewBudget(context.Background())
	for start := time.Now(); time.Since(start) < scanTime; {
		records, err := l.store.Audit(page.Before, readStride)
		if err != nil || len(records) == 0 {
			return api.AuditPage{Records: page.Records}, err
		}
		for _, record := range records {
			if record.Time.Before(query.Since) {
				return api.AuditPage{Records: page.Records}, nil
			}
			if page.Before = record.Number; query.takes(&record, budget) {
				page.Records, ids = append(page.Records, describe(&record)), ids+len(record.Minions)
			}
			if err := budget.Err(); err != nil {
				return api.AuditPage{}, api.Errorf(api.CodeInvalid, "%v", err)
			}
			if len(page.Records) == query.Limit || ids > pageIDs {
				return page, nil
			}
		}
	}
	return page, nil
}

func describe(record *store.Audit) api.AuditRecord {
	return api.AuditRecord{
		Number: record.Number, Time: record.Time.UTC(), User: record.User, Via: record.Via, Address: record.Address,
		Action: record.Action, Outcome: record.Outcome, Subject: record.Subject, Words: record.Words,
		Target: record.Target,
		JID:    record.Job, Minions: record.Minions, Reason: record.Reason, Detail: record.Detail, Cause: record.Cause,
	}
}
