package crypto

import (
	"context"
	"sync/atomic"
)

// SessionCache holds the one session of a minion. However many goroutines ask
// at once, at most one sign-in is under way.
type SessionCache struct {
	signIn func(context.Context) (*Session, error)
	// flight is held during a sign-in. It is a channel so that waiting for it can be cancelled.
	flight  chan struct{}
	current atomic.Pointer[Session]
	// failure is the last failed sign-in. Those who waited for it share its error.
	failure atomic.Pointer[error]
}

// NewSessionCache returns an empty cache that fills itself by calling signIn.
func NewSessionCache(signIn func(context.Context) (*Session, error)) *SessionCache {
	return &SessionCache{signIn: signIn, flight: make(chan struct{}, 1)}
}

// Get returns the session, and signs in only if there has never been one.
func (c *SessionCache) Get(ctx context.Context) (*Session, error) {
	if session := c.current.Load(); session != nil {
		return session, nil
	}
	return c.Replace(ctx, nil)
}

// Replace signs in to replace stale, unless that has been done already. If the
// sign-in fails, stale stays: anyone on the path can claim that a session is unknown.
func (c *SessionCache) Replace(ctx context.Context, stale *Session) (*Session, error) {
	earlier := c.failure.Load()
	select {
	case c.flight <- struct{}{}:
		defer func() { <-c.flight }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if session := c.current.Load(); session != stale {
		return session, nil
	}
	if failure := c.failure.Load(); failure != earlier {
		return nil, *failure
	}
	session, err := c.signIn(ctx)
	if err != nil {
		// A cancellation by one caller is not shared with the other waiters, whose sign-in may still succeed.
		if ctx.Err() == nil {
			c.failure.Store(&err)
		}
		return nil, err
	}
	c.current.Store(session)
	return session, nil
}
