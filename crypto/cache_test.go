package crypto

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"brine/proto"
)

// slowMaster takes a second over each sign-in.
type slowMaster struct {
	signIns atomic.Int32
	fault   error
}

func (m *slowMaster) signIn(ctx context.Context) (*Session, error) {
	m.signIns.Add(1)
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if m.fault != nil {
		return nil, m.fault
	}
	return &Session{}, nil
}

// crowd asks from 100 goroutines, which must all get the same answer.
func crowd(t *testing.T, ask func() (*Session, error)) (*Session, error) {
	var sessions [100]*Session
	var errs [100]error
	var askers sync.WaitGroup
	for i := range sessions {
		askers.Go(func() { sessions[i], errs[i] = ask() })
	}
	askers.Wait()
	for i := range sessions {
		if sessions[i] != sessions[0] || !errors.Is(errs[i], errs[0]) {
			t.Fatalf("goroutine %d got another answer: %v", i, errs[i])
		}
	}
	return sessions[0], errs[0]
}

func TestHundredGoroutinesShareEachSignIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &slowMaster{}
		cache := NewSessionCache(m.signIn)
		first := must(crowd(t, func() (*Session, error) { return cache.Get(t.Context()) }))
		second := must(crowd(t, func() (*Session, error) { return cache.Replace(t.Context(), first) }))
		if first == second || must(cache.Get(t.Context())) != second || m.signIns.Load() != 2 {
			t.Errorf("%d sign-ins gave %p and %p", m.signIns.Load(), first, second)
		}
	})
}

func TestFailedSignInIsSharedAndKeepsTheOldSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &slowMaster{}
		cache := NewSessionCache(m.signIn)
		old := must(cache.Get(t.Context()))
		m.fault = errors.New("the master is away")
		_, err := crowd(t, func() (*Session, error) { return cache.Replace(t.Context(), old) })
		if !errors.Is(err, m.fault) || m.signIns.Load() != 2 || must(cache.Get(t.Context())) != old {
			t.Errorf("after %d sign-ins: %v", m.signIns.Load(), err)
		}
		m.fault = nil
		if must(cache.Replace(t.Context(), old)) == old {
			t.Error("a later attempt did not sign in")
		}
	})
}

func TestCallerThatGivesUpFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := NewSessionCache((&slowMaster{}).signIn)
		for _, patience := range []time.Duration{time.Second / 2, time.Second / 4} {
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				if _, err := cache.Get(ctx); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
			}()
			synctest.Wait()
		}
		if _, err := cache.Get(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func TestSessionIsRenewedBeforeTheTableForgetsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMaster()
		session := m.session(t)
		if time.Sleep(time.Until(session.RenewAt())); m.table.Lookup(session.ID) == nil {
			t.Error("it is gone at its renewal")
		}
		if time.Sleep(terms.Lifetime / 20); m.table.Lookup(session.ID) != nil {
			t.Error("it outlives its lifetime")
		}
	})
}

func TestClonesCannotPushOutTheSessionInUse(t *testing.T) {
	m := newMaster()
	inUse := m.table.Lookup(m.session(t).ID)
	m.table.Use(inUse)
	other := &Session{ID: proto.SessionID{1}, Minion: "web2", Terms: terms, Issued: time.Now()}
	m.table.add(other)
	for range 10 {
		m.session(t)
	}
	if m.table.Lookup(inUse.ID) == nil || len(m.table.byID) != sessionsPerMinion+1 || m.table.SignIns("web1") != 11 {
		t.Errorf("%d sessions after %d sign-ins", len(m.table.byID), m.table.SignIns("web1"))
	}
	if m.table.Drop("web1"); len(m.table.byID) != 1 || m.table.Lookup(other.ID) != other {
		t.Errorf("dropping one minion left %d sessions", len(m.table.byID))
	}
}
