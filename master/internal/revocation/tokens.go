package revocation

import (
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"brine/master/internal/store"
)

// JoinTokenLeft returns the record of what remains of a join token. A revoked one has no uses left.
func JoinTokenLeft(token store.Token) Record {
	return Record{Kind: OfJoinToken, Name: hex.EncodeToString(token.Hash[:]), Token: &token, Expires: token.Expires}
}

// endedTokens returns records for the sessions and API tokens that a batch deletes before they expire.
func endedTokens(kept store.Store, batch *store.Batch) (records []Record, err error) {
	type lifetime struct {
		Expires time.Time `msgpack:"expires"`
	}
	tokens := store.Table[lifetime]{Store: kept, Name: store.AccessTokens}
	for _, row := range batch.Rows {
		if row.Table != store.AccessTokens || row.Data != nil {
			continue
		}
		token, err := tokens.Get(row.Key)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if time.Now().Before(token.Expires) {
			records = append(records, Record{Kind: OfAccessToken, Name: row.Key, Expires: token.Expires})
		}
	}
	return records, nil
}

// limitJoinToken adds to batch the change that takes from an earlier state of a token the uses and keys that its later
// state has lost. It reports whether a change is needed. earlier may be nil.
func limitJoinToken(batch *store.Batch, earlier, later *store.Token) bool {
	// Uses only go down, and barred keys are only added.
	if earlier == nil || earlier.UsesLeft <= later.UsesLeft && len(earlier.Barred) >= len(later.Barred) {
		return false
	}
	limited := *earlier
	limited.UsesLeft = min(earlier.UsesLeft, later.UsesLeft)
	if len(later.Barred) > len(earlier.Barred) {
		limited.Barred = slices.Clone(later.Barred)
	}
	batch.Tokens = append(batch.Tokens, limited)
	return true
}
