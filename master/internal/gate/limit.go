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
	// maxHashing bounds the memory and processors that passwords take, and maxWaiting the line for them.
	maxHashing = 2
	maxWaiting = 512
	// maxTracked bounds the names and addresses that are remembered.
	maxTracked = 100_000
)

// suspect is a user, an address, or the one at the other.
type suspect struct {
	user, address string
	// byUser and byAddress say which count.
	byUser, byAddress bool
}

// allowance is how often a suspect may fail. Many users can share an address, as behind a proxy.
func (s suspect) allowance() *rate.Limiter {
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
	failures map[suspect]*rate.Limiter
	// familiar has where each user has logged in from. Guesses from elsewhere cannot lock them out there.
	familiar map[suspect]struct{}
}

func newLogins() *logins {
	return &logins{
		hashing: make(chan struct{}, maxHashing), waiting: seats.Room{Limit: maxWaiting},
		failures: map[suspect]*rate.Limiter{}, familiar: map[suspect]struct{}{},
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
	pair := suspect{user: user, address: network(address), byUser: true, byAddress: true}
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
	// Again, or guesses that were sent all at once would all be tried.
	if err := l.admit(pair); err != nil {
		return false, err
	}
	passed = check()
	l.note(pair, passed)
	return passed, nil
}

// party is whose share of the line a login takes. A user at a familiar address has their own, as behind a proxy.
func (l *logins) party(pair suspect) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, familiar := l.familiar[pair]; familiar {
		return pair.user + " at " + pair.address
	}
	return pair.address
}

// suspects needs the lock.
func (l *logins) suspects(pair suspect) []suspect {
	if _, familiar := l.familiar[pair]; familiar {
		return []suspect{pair}
	}
	return []suspect{pair, {user: pair.user, byUser: true}, {address: pair.address, byAddress: true}}
}

func (l *logins) admit(pair suspect) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, each := range l.suspects(pair) {
		if allowance := l.failures[each]; allowance != nil && allowance.Tokens() < 1 {
			return api.Errorf(api.CodeTooMany, "too many logins have failed: try again in %.0f seconds", (1-allowance.Tokens())/float64(allowance.Limit())+1)
		}
	}
	return nil
}

func (l *logins) note(pair suspect, passed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if passed {
		if len(l.familiar) >= maxTracked {
			clear(l.familiar)
		}
		l.familiar[pair] = struct{}{}
		return
	}
	// Each failure costs a hash, so those that have not been forgiven yet are few.
	if len(l.failures) >= maxTracked {
		maps.DeleteFunc(l.failures, func(_ suspect, allowance *rate.Limiter) bool { return allowance.Tokens() >= float64(allowance.Burst()) })
	}
	for _, each := range l.suspects(pair) {
		if l.failures[each] == nil {
			l.failures[each] = each.allowance()
		}
		l.failures[each].Reserve()
	}
}
