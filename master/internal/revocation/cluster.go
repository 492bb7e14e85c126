package revocation

import (
	"time"

	"brine/master/internal/store"
)

// A cluster cannot ask which moment its database is from: after a restore the other masters go on writing to it, and
// this master's log lacks what happened while it was down. So each revocation of a key or a user also stores its time
// in the table store.Decisions, in the same commit. A record is lost, and is applied again, exactly if the database
// has no decision on its subject that is as late. A record that a later decision has overtaken is never applied.

// decision is a row of store.Decisions.
type decision struct {
	Subject string    `msgpack:"subject"`
	Time    time.Time `msgpack:"time"`
}

func (r *Record) subject() string { return string(r.Kind) + "/" + r.Name }

// DecisionRows returns the rows to commit together with the changes that the records describe.
func DecisionRows(records []Record) (rows []store.Row) {
	table := store.Table[decision]{Name: store.Decisions}
	for _, record := range records {
		if !record.Decided.IsZero() {
			rows = append(rows, table.Put(record.subject(), &decision{Subject: record.subject(), Time: record.Decided}))
		}
	}
	return rows
}

func readDecisions(from store.Store, prefix string) (map[string]time.Time, error) {
	all, err := store.Table[decision]{Store: from, Name: store.Decisions}.All(prefix)
	times := make(map[string]time.Time, len(all))
	for _, each := range all {
		times[each.Subject] = each.Time
	}
	return times, err
}

// SetDecided gives each record the time of a store's last decision on its subject, if there is one.
func SetDecided(records []Record, from store.Store) error {
	times, err := readDecisions(from, "")
	for i := range records {
		records[i].Decided = times[records[i].subject()]
	}
	return err
}

// KeyStream commits changes to the keys and join tokens of a running cluster. It calls plan while no master can
// change those, and commits the batch that plan returns, unless that is nil.
type KeyStream func(plan func() (*store.Batch, error)) error

// EnforceOnCluster applies the records that a cluster's database has lost. Other masters may be running, and it
// changes nothing in a database that has lost none.
func (l *Log) EnforceOnCluster(database store.Store, keys KeyStream) (done Enforced, err error) {
	// The records are read first, so that an intact database has the decision of each.
	records, err := l.records(func(record *Record) bool {
		return record.isOfToken() || time.Since(record.Decided) < keepRecords
	})
	if err != nil || len(records) == 0 {
		return done, err
	}
	err = keys(func() (*store.Batch, error) {
		lost, batch, err := findLost(database, records, OfKey, OfJoinToken)
		if err == nil && len(lost) > 0 {
			err = done.planKeys(batch, database, lost)
		}
		if err != nil || isEmpty(batch) {
			return nil, err
		}
		return batch, nil
	})
	if err != nil {
		return done, err
	}
	err = database.Exclusively(store.AccountsLock, func(commit store.Commit) error {
		lost, batch, err := findLost(database, records, OfUser, OfAccessToken)
		if err == nil && len(lost) > 0 {
			err = done.planAccounts(batch, database, lost)
		}
		if err != nil || isEmpty(batch) {
			return err
		}
		return commit(batch)
	})
	return done, err
}

// findLost returns the records of one kind whose decisions the database lacks, and all those of tokenKind. The batch
// stores the missing decisions, and deletes the ones that are older than any record.
func findLost(database store.Store, records []Record, kind, tokenKind Kind) ([]Record, *store.Batch, error) {
	times, err := readDecisions(database, string(kind)+"/")
	if err != nil {
		return nil, nil, err
	}
	var lost []Record
	for _, record := range records {
		if record.Kind == tokenKind || record.Kind == kind && record.Decided.After(times[record.subject()]) {
			lost = append(lost, record)
		}
	}
	batch := &store.Batch{}
	for subject, decided := range times {
		if time.Since(decided) > keepRecords {
			batch.Rows = append(batch.Rows, store.Row{Table: store.Decisions, Key: subject})
		}
	}
	batch.Rows = append(batch.Rows, DecisionRows(lost)...)
	return lost, batch, nil
}
