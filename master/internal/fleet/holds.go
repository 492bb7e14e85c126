package fleet

import (
	"brine/crypto"
	"brine/master/internal/store"
)

// Holds reports whether a session's key is accepted, after every decision that is already stored.
func (f *Fleet) Holds(session *crypto.Session) (bool, error) {
	if f.log == nil {
		// A decision that is stored and not yet applied has the turn.
		f.turn.Lock()
		defer f.turn.Unlock()
	} else if err := f.Sync(); err != nil {
		return false, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[session.Minion]
	return m != nil && m.key.State == store.Accepted && m.key.Claim.Key == session.Key, nil
}
