package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

// ErrStale means that a minion's pending changes are not those that the operator saw.
var ErrStale = errors.New("nothing was approved: look at `ctl grains pending` again")

// Pending is one minion's changes that are not approved.
type Pending struct {
	ID      jobs.MinionID
	Changes []Change
}

// Digest identifies exactly these changes of this minion. It is a SHA-256 hash, so a minion cannot find other changes
// that match it.
func (p Pending) Digest() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", p.ID)
	for _, change := range p.Changes {
		for _, part := range []value.Value{change.Name, change.Approved, change.Claimed} {
			text := ""
			if part != nil {
				text = value.Repr(part)
			}
			fmt.Fprintf(hash, "%q", text)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Pending returns those of the minions that have changes to approve.
func (b *Book) Pending(minions []store.Grains) (pending []Pending, err error) {
	approved, err := b.Approved(minions)
	if err != nil {
		return nil, err
	}
	for i, minion := range minions {
		if len(approved[i]) == 0 || len(minion.Packed) == 0 || bytes.Equal(approved[i], minion.Packed) {
			continue
		}
		if changes := b.Weigh(approved[i], minion.Packed).Changes(); len(changes) > 0 {
			pending = append(pending, Pending{minion.ID, changes})
		}
	}
	return pending, nil
}

// Approve accepts the pending changes of all the minions, each given with their Digest, or of none.
func (b *Book) Approve(digests map[jobs.MinionID]string) error {
	var revisions []revision
	for id, digest := range digests {
		claims, known := b.claims(id)
		stale := fmt.Errorf("the pending changes of %s are not those that were shown, so %w", id, ErrStale)
		if !known {
			return stale
		}
		revisions = append(revisions, revision{claims, func(r *record) (bool, error) {
			pending := Pending{id, b.Weigh(r.Grains, claims.Latest).Changes()}
			if pending.Digest() != digest {
				return false, stale
			}
			return r.accept(pending.Changes), nil
		}})
	}
	return revise(b.store, revisions)
}

func (r *record) accept(changes []Change) bool {
	grains := unpack(r.Grains)
	for _, change := range changes {
		if change.Claimed == nil {
			grains.Delete(change.Name)
		} else {
			grains.Put(change.Name, change.Claimed)
		}
		r.decide(value.Str(change.Name), time.Now())
		delete(r.Covered, value.Str(change.Name))
	}
	return r.setGrains(grains)
}
