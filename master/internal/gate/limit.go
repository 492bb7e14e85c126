package gate

import (
	"context"
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"brine/internal/api"
	"brine/master/internal/seats"
)

const (
	// maxHashing bounds how many passwords are hashed at once, and maxWaiting how many logins queue for that.
	maxHashing = 2
	maxWaiting = 512
	// maxTracked bounds the names and addresses that are remembered.
	maxTracked = 100_000
)

// limitKey is what failed logins are counted against: a user, an address, or a user at an address.
type limitKey struct {
	user, address string
	// byUser and byAddress say which of the two fields are part of the key.
	byUser, byAddress bool
}

// allowance is how often logins may fail under this key. Many users can share an address, as behind a proxy.
func (s limitKey) allowance() *rate.Limiter {
	switch {
	case !s.byUser:
		return rate.NewLimiter(rate.Every(time.Second), 100)
	case !s.byAddress:
		return rate.NewLimiter(rate.Every(6*time.Second), 50)
	default:
		return rate.NewLimiter(rate.Every(12*time.Second), 10)
	}
}

// logins limits failed attempts. A program may log in correctly as often as it likes.
type logins struct {
	hashing chan struct{}
	waiting seats.Room

	mu       sync.Mutex
	failures map[limitKey]*rate.Limiter
	// knownAddresses has where each user has logged in from. Guesses from elsewhere cannot lock them out there.
	knownAddresses map[limitKey]struct{}
}

func newLogins() *logins {
	return &logins{
		hashing: make(chan struct{}, maxHashing), waiting: seats.Room{Limit: maxWaiting},
		failures: map[limitKey]*rate.Limiter{}, knownAddresses: map[limitKey]struct{}{},
	}
}

// network counts an IPv6 host's whole subnet as one address, since it can use any of them.
func network(address string) string {
	if parsed, err := netip.ParseAddr(address); err == nil && parsed.Unmap().Is6() {
		return netip.PrefixFrom(parsed.WithZone(""), 64).Masked().String()
	}
	return address
}

// try runs check, unless there have been too many failures.
func (l *logins) try(ctx context.Context, user, address string, check func() bool) (passed bool, err error) {
	pair := limitKey{user: user, address: network(address), byUser: true, byAddress: true}
	if err := l.admit(pair); err != nil {
		return false, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer l.waiting.Take(l.party(pair), func() {
		cancel(api.Errorf(api.CodeTooMany,
			"too many logins are under way: try again in a few seconds, or use an API token"))
	}).Leave()
	select {
	case l.hashing <- struct{}{}:
		defer func() { <-l.hashing }()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	// Check again after the wait, or guesses that were sent all at once would all be tried.
	if err := l.admit(pair); err != nil {
		return false, err
	}
	passed = check()
	l.note(pair, passed)
	return passed, nil
}

// party is whose share of the queue a login uses. A user at a known address has a share of their own, since others may
// share that address, as behind a proxy.
func (l *logins) party(pair limitKey) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, knownAddresses := l.knownAddresses[pair]; knownAddresses {
		return pair.user + " at " + pair.address
	}
	return pair.address
}

// limitKeys must be called with the lock held.
func (l *logins) limitKeys(pair limitKey) []limitKey {
	if _, knownAddresses := l.knownAddresses[pair]; knownAddresses {
		return []limitKey{pair}
	}
	return []limitKey{pair, {user: pair.user, byUser: true}, {address: pair.address, byAddress: true}}
}

func (l *logins) admit(pair limitKey) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, each := range l.limitKeys(pair) {
		if allowance := l.failures[each]; allowance != nil && allowance.Tokens() < 1 {
			return api.Errorf(api.CodeTooMany, "too many logins have failed: try again in %.0f seconds",
				(1-allowance.Tokens())/float64(allowance.Limit())+1)
		}
	}
	return nil
}

func (l *logins) note(pair limitKey, passed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if passed {
		if len(l.knownAddresses) >= maxTracked {
			clear(l.knownAddresses)
		}
		l.knownAddresses[pair] = struct{}{}
		return
	}
	// Each failure costs the caller a hash, so only a few entries can still be over their limit.
	if len(l.failures) >= maxTracked {
		maps.DeleteFunc(l.failures, func(_ limitKey, allowance *rate.Limiter) bool {
			return allowance.Tokens() >= float64(allowance.Burst())
		})
	}
	for _, each := range l.limitKeys(pair) {
		if l.failures[each] == nil {
			l.failures[each] = each.allowance()
		}
		l.failures[each].Reserve()
	}
}
