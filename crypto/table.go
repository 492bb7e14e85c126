package crypto

import (
	"slices"
	"sync"
	"time"

	"brine/jobs"
	"brine/proto"
)

// sessionsPerMinion allows for the session in use, its renewal, and cloned hosts that have the same key.
const sessionsPerMinion = 4

// SessionTable holds a master's sessions. The zero value is empty and ready.
type SessionTable struct {
	mu      sync.Mutex
	byID    map[proto.SessionID]*Session
	minions map[jobs.MinionID]*minionSessions
}

type minionSessions struct {
	// sessions is oldest first.
	sessions []*Session
	inUse    *Session
	signIns  int
}

func (t *SessionTable) add(session *Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID, t.minions = map[proto.SessionID]*Session{}, map[jobs.MinionID]*minionSessions{}
	}
	minion := t.minions[session.Minion]
	if minion == nil {
		minion = &minionSessions{}
		t.minions[session.Minion] = minion
	}
	if len(minion.sessions) == sessionsPerMinion {
		oldest := slices.IndexFunc(minion.sessions, func(s *Session) bool { return s != minion.inUse })
		delete(t.byID, minion.sessions[oldest].ID)
		minion.sessions = slices.Delete(minion.sessions, oldest, oldest+1)
	}
	minion.sessions = append(minion.sessions, session)
	minion.signIns++
	t.byID[session.ID] = session
}

// Lookup returns the session with that id, or nil if it is unknown or has expired.
func (t *SessionTable) Lookup(id proto.SessionID) *Session {
	t.mu.Lock()
	defer t.mu.Unlock()
	if session := t.byID[id]; session != nil && time.Now().Before(session.Expires()) {
		return session
	}
	return nil
}

// Use marks the session that a minion is attached with, so that sign-ins by cloned hosts cannot evict it.
func (t *SessionTable) Use(session *Session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if minion := t.minions[session.Minion]; minion != nil {
		minion.inUse = session
	}
}

// Drop forgets every session of a minion.
func (t *SessionTable) Drop(id jobs.MinionID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if minion := t.minions[id]; minion != nil {
		for _, session := range minion.sessions {
			delete(t.byID, session.ID)
		}
		delete(t.minions, id)
	}
}

// SignIns returns how many sessions a minion has been granted.
func (t *SessionTable) SignIns(id jobs.MinionID) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if minion := t.minions[id]; minion != nil {
		return minion.signIns
	}
	return 0
}
