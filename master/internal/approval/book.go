// Package approval keeps the grains that a minion's pillar may depend on. A minion can claim any grains, so only
// approved ones count.
//
// A minion's first grains are approved, and so are an operator's edits (Book.Succeeded) and the changes that an
// operator accepts (Book.Pending, Book.Approve). Book.Judge and Book.Standing return the grains to trust.
//
// The approved grains are in one row of the store for each minion, and not in memory, so the masters of a cluster
// agree. A minion without a row has had no change yet, and its first grains count. The fleet calls Keep before it
// overwrites those.
package approval

import (
	"errors"
	"time"

	"brine/internal/config"
	"brine/internal/platform/groupcommit"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// scanFrom is the number of minions from which one read of the table beats a read for each.
const scanFrom = 100

// Claims is what the fleet knows of a minion with an accepted key. The grains are packed.
type Claims struct {
	ID  jobs.MinionID
	Key proto.Fingerprint
	// First has the grains that count while there is no row. Since is when they came, if this master saw that.
	First []byte
	Since time.Time
	// Latest has the grains that the minion last sent.
	Latest []byte
}

// record is a minion's row.
type record struct {
	ID jobs.MinionID `msgpack:"id"`
	// Key is the minion's key. A row of an earlier key for the same id is ignored.
	Key    proto.Fingerprint `msgpack:"key"`
	Grains []byte            `msgpack:"grains"`
	// Since is when the first grains came, or zero if they were stored before there were approvals.
	Since time.Time `msgpack:"since"`
	// Decided has, for a grain, when the last decision on it was made.
	Decided map[string]time.Time `msgpack:"decided,omitempty"`
	// Covered has, for a grain that a job has set, the packed value that it had before the first such job, if any.
	Covered map[string][]byte `msgpack:"covered,omitempty"`
}

func firstRecord(claims Claims) *record {
	return &record{ID: claims.ID, Key: claims.Key, Grains: claims.First, Since: claims.Since}
}

func (r *record) decide(name string, when time.Time) {
	if r.Decided == nil {
		r.Decided = map[string]time.Time{}
	}
	r.Decided[name] = when
}

// Book reads and changes the approved grains. It is safe for any number of goroutines.
type Book struct {
	store    store.Store
	settings func() *config.Master
	claims   func(jobs.MinionID) (Claims, bool)

	amendments groupcommit.Queue[*queued]
}

type queued struct {
	revision
	err error
}

// NewBook returns the book that is kept in a store.
// claims reports false unless this master renders that minion's pillar.
func NewBook(kept store.Store, settings func() *config.Master, claims func(jobs.MinionID) (Claims, bool)) *Book {
	return &Book{store: kept, settings: settings, claims: claims}
}

func table(kept store.Store) store.Table[record] {
	return store.Table[record]{Store: kept, Name: store.ApprovedGrains}
}

// load returns a minion's row, or else a record made from its first grains. The caller must have read claims before
// the call: if there is no row now, those were still the first grains then.
func load(kept store.Store, claims Claims) (found *record, stored bool, err error) {
	row, err := table(kept).Get(store.OwnedBy(claims.ID))
	if errors.Is(err, store.ErrNotFound) || err == nil && row.Key != claims.Key {
		return firstRecord(claims), false, nil
	}
	return &row, err == nil, err
}

// Approved returns the packed approved grains of each minion. They are nil for one that has none.
func (b *Book) Approved(minions []store.Grains) (approved [][]byte, err error) {
	all := make([]Claims, len(minions))
	for i, minion := range minions {
		all[i], _ = b.claims(minion.ID)
	}
	approved = make([][]byte, len(minions))
	if len(minions) < scanFrom {
		for i, claims := range all {
			found, _, err := load(b.store, claims)
			if err != nil {
				return nil, err
			}
			approved[i] = found.Grains
		}
		return approved, nil
	}
	rows, err := table(b.store).All("")
	byID := make(map[jobs.MinionID]*record, len(rows))
	for i := range rows {
		byID[rows[i].ID] = &rows[i]
	}
	for i, claims := range all {
		approved[i] = claims.First
		if row := byID[claims.ID]; row != nil && row.Key == claims.Key {
			approved[i] = row.Grains
		}
	}
	return approved, err
}

// revision is a change of one minion's record. edit may be nil, and reports whether it has changed anything.
type revision struct {
	claims Claims
	edit   func(*record) (bool, error)
}

// revise stores all of the revisions, or none.
func revise(kept store.Store, revisions []revision) error {
	return kept.Exclusively("approved_grains", func(commit store.Commit) error {
		records, dirty := map[jobs.MinionID]*record{}, map[jobs.MinionID]bool{}
		for _, each := range revisions {
			id := each.claims.ID
			if records[id] == nil || records[id].Key != each.claims.Key {
				found, stored, err := load(kept, each.claims)
				if err != nil {
					return err
				}
				records[id], dirty[id] = found, !stored
			}
			if each.edit != nil {
				changed, err := each.edit(records[id])
				if err != nil {
					return err
				}
				dirty[id] = dirty[id] || changed
			}
		}
		var batch store.Batch
		for id, found := range records {
			if dirty[id] && len(found.Grains) > 0 {
				batch.Rows = append(batch.Rows, table(kept).Put(store.OwnedBy(id), found))
			}
		}
		if len(batch.Rows) == 0 {
			return nil
		}
		return commit(&batch)
	})
}

// Keep gives each of the minions a row, unless it has one.
func Keep(kept store.Store, minions []Claims) error {
	revisions := make([]revision, len(minions))
	for i, claims := range minions {
		revisions[i].claims = claims
	}
	return revise(kept, revisions)
}

// amend stores an edit that cannot fail. Concurrent edits for other minions share its commit.
func (b *Book) amend(claims Claims, edit func(*record) bool) error {
	own := &queued{revision: revision{claims, func(r *record) (bool, error) { return edit(r), nil }}}
	b.amendments.Commit(own, b.reviseGroup)
	return own.err
}

func (b *Book) reviseGroup(group []*queued) {
	revisions := make([]revision, len(group))
	for i, each := range group {
		revisions[i] = each.revision
	}
	err := revise(b.store, revisions)
	for _, each := range group {
		each.err = err
	}
}

// unpack returns an empty map unless packed holds a map.
func unpack(packed []byte) *value.Map {
	unpacked, _ := value.Unpack(packed)
	if grains, ok := unpacked.(*value.Map); ok {
		return grains
	}
	return value.NewMap()
}

// setGrains stores grains in the record. It reports false, and changes nothing, if they cannot be packed or are too
// large.
func (r *record) setGrains(grains *value.Map) bool {
	packed, err := value.Pack(grains)
	if err != nil || len(packed) > 2*proto.MaxGrains {
		return false
	}
	r.Grains = packed
	return true
}
