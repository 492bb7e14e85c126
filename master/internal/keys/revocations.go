package keys

import (
	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

// keyRecordsOf returns the revocation records for the keys of an entry that is not applied yet. The caller holds mu.
func (r *Registry) keyRecordsOf(e *entry) []revocation.Record {
	var records []revocation.Record
	withdrawn := map[string]bool{}
	for _, id := range e.DeleteKeys {
		// Anyone can create pending keys, so their deletion is not recorded.
		if key := r.keys[id]; key != nil && key.State != store.Pending {
			withdrawn[string(id)] = true
			records = append(records, revocation.Record{Kind: revocation.OfKey, Name: string(id), Decided: e.Decided})
		}
	}
	for _, key := range e.Keys {
		if name := string(key.ID); key.State != store.Pending {
			onlyIfKnown := key.State == store.Accepted && !withdrawn[name]
			record := revocation.Record{Kind: revocation.OfKey, Name: name, Key: &key, OnlyIfKnown: onlyIfKnown}
			if !onlyIfKnown {
				record.Decided = e.Decided
			}
			records = append(records, record)
		}
	}
	return records
}

// recordsOf returns a revocation record for each join token that an entry revokes, uses or bars a key from. The entry
// is not applied yet.
func (tokens joinTokens) recordsOf(e *entry) (records []revocation.Record) {
	left := map[store.TokenHash]store.Token{}
	for _, token := range e.Tokens {
		if tokens[token.Hash] != nil {
			left[token.Hash] = token
		}
	}
	change := func(hashes []store.TokenHash, uses func(int) int) {
		for _, hash := range hashes {
			token, changed := left[hash]
			if !changed && tokens[hash] == nil {
				continue
			} else if !changed {
				token = *tokens[hash]
			}
			token.UsesLeft = uses(token.UsesLeft)
			left[hash] = token
		}
	}
	change(e.SpendTokens, func(uses int) int { return uses - 1 })
	change(e.DeleteTokens, func(int) int { return 0 })
	for _, token := range left {
		records = append(records, revocation.JoinTokenLeft(token))
	}
	return records
}

// applyFromStream applies another master's entry. Every master records the revocations, since a backup may be restored
// on any of them.
func (r *Registry) applyFromStream(e *entry) {
	r.mu.Lock()
	records := append(r.keyRecordsOf(e), r.tokens.recordsOf(e)...)
	r.mu.Unlock()
	r.applyStored(e)
	r.Revocations.Note(records...)
}

// Reapply is the revocation.KeyStream. It is only for a cluster. The change is no new decision, so it is not recorded.
func (r *Registry) Reapply(plan func() (*store.Batch, error)) error {
	r.deciding.Lock()
	defer r.deciding.Unlock()
	r.commitMu.Lock()
	defer r.commitMu.Unlock()
	turn, err := r.stream.Begin()
	if err != nil {
		return err
	}
	defer turn.Abandon()
	batch, err := plan()
	if batch == nil {
		return err
	}
	changed := new(entry).add(batch)
	if err := turn.Commit(batch, changed); err != nil {
		return err
	}
	r.applyStored(changed)
	return nil
}
