package fleet

import (
	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

// wordsOf returns what Revocations is to know of a stored entry that is not applied yet. The caller holds mu.
func (f *Fleet) wordsOf(e *entry) []revocation.Word {
	var words []revocation.Word
	withdrawn := map[string]bool{}
	for _, id := range e.DeleteKeys {
		// Anyone can make pending keys, so those leave no trace.
		if m := f.members[id]; m != nil && m.key.State != store.Pending {
			withdrawn[string(id)] = true
			words = append(words, revocation.Word{Kind: revocation.OfKey, Name: string(id)})
		}
	}
	for _, key := range e.Keys {
		if name := string(key.ID); key.State != store.Pending {
			amends := key.State == store.Accepted && !withdrawn[name]
			words = append(words, revocation.Word{Kind: revocation.OfKey, Name: name, Key: &key, Amends: amends})
		}
	}
	return words
}

// applyShared takes in an entry of another master. A backup may be restored on any of them.
func (f *Fleet) applyShared(e *entry) {
	f.mu.Lock()
	words := f.wordsOf(e)
	f.mu.Unlock()
	f.applyEntry(e)
	f.Revocations.Note(words...)
}
