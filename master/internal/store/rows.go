package store

import (
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"brine/jobs"
)

// TableName names a set of small records that are read by key or by prefix.
type TableName string

// The tables.
const (
	Users        TableName = "users"
	AccessTokens TableName = "access_tokens"
	// Mine has the minions' entries, under OwnedBy. They are deleted with the minion's key.
	Mine TableName = "mine"
	// Syndic marks the jobs whose results a syndic has yet to deliver to its upper master. It also has the row
	// SyndicJournal.
	Syndic TableName = "syndic"
	// EventMarks has the id of the last event that each minion sent, under OwnedBy. It is deleted with the minion's
	// key.
	EventMarks TableName = "event_marks"
	// ApprovedGrains has one row for each minion, under OwnedBy. It is deleted with the minion's key.
	ApprovedGrains TableName = "approved_grains"

	// Decisions has the time of the last revocation of each key and user in a cluster. See package revocation.
	Decisions TableName = "decisions"

	// These describe the running masters of a cluster.
	Masters  TableName = "masters"
	Leases   TableName = "leases"
	Settings TableName = "settings"
	Watched  TableName = "watched"
)

// ownedTables returns the tables from which a minion's rows are deleted together with its key.
func ownedTables() []TableName { return []TableName{Mine, prunedOwn, EventMarks, ApprovedGrains} }

// SyndicJournal is the row with a syndic's journal id. While that stays the same, the upper master knows that this
// store has every job that it was sent.
const SyndicJournal = "journal"

// MaxRowKey bounds the key of a row, in bytes.
const MaxRowKey = 1 << 10

// OwnedBy returns the start of the keys of a minion's rows. No id has a slash.
func OwnedBy(id jobs.MinionID) string { return string(id) + "/" }

// Row is one record of a table. In a Batch, one without Data is a deletion.
type Row struct {
	Table TableName
	Key   string
	Data  []byte
}

// Table reads and writes the rows of one table as records. It keeps nothing in
// memory, so masters that share a store always agree.
type Table[Record any] struct {
	Store Store
	Name  TableName
}

// Get returns a record, or ErrNotFound.
func (t Table[Record]) Get(key string) (record Record, err error) {
	data, err := t.Store.Row(t.Name, key)
	if err != nil {
		return record, err
	}
	return t.decode(Row{Key: key, Data: data})
}

// All returns the records whose keys start with prefix, in the order of the keys.
func (t Table[Record]) All(prefix string) ([]Record, error) {
	rows, err := t.Store.Rows(t.Name, prefix)
	records := make([]Record, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		records[i], err = t.decode(rows[i])
	}
	return records, err
}

func (t Table[Record]) decode(row Row) (record Record, err error) {
	if err := msgpack.Unmarshal(row.Data, &record); err != nil {
		return record, fmt.Errorf("the store's record %.80q in %s is damaged: %w", row.Key, t.Name, err)
	}
	return record, nil
}

// Put returns the change that stores a record.
func (t Table[Record]) Put(key string, record *Record) Row {
	return Row{Table: t.Name, Key: key, Data: marshal(record)}
}

// Delete returns the change that removes a record, if there is one.
func (t Table[Record]) Delete(key string) Row { return Row{Table: t.Name, Key: key} }

func marshal[Record any](record *Record) []byte {
	data, err := msgpack.Marshal(record)
	if err != nil {
		panic(fmt.Sprintf("a %T cannot be stored: %v", record, err))
	}
	return data
}

// AccountsLock is the name, for Store.Exclusively, of the lock on Users and AccessTokens.
const AccountsLock = "accounts"
