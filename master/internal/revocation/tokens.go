package revocation

import (
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"brine/master/internal/store"
)

// JoinTokenLeft is the word on what remains of a join token. A revoked one has no uses left.
func JoinTokenLeft(token store.Token) Record {
	return Record{Kind: OfJoinToken, Name: hex.EncodeToString(token.Hash[:]), Token: &token, Expires: token.Expires}
}

// endedTokens returns the words on the sessions and API tokens that a batch is about to delete before their time.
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

// limitJoinToken adds to a batch what takes from an earlier token all that the later one has lost.
// It reports whether there is any. earlier may be nil.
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
