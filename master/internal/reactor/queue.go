package reactor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"brine/internal/config"
	"brine/master/internal/events"
)

// Limits of one rule.
const (
	// ruleWorkers is how many senders it serves at once.
	ruleWorkers = 8
	// ruleRate and ruleBurst count reactions.
	ruleRate  = 200
	ruleBurst = 20_000
	// Beyond half of these, only a sender that has nothing waiting is let in.
	ruleEvents = 50_000
	ruleBytes  = 64 << 20
	// maxOverdue bounds its calls that are still running although nobody waits for them.
	maxOverdue = 64
)

// Limits of one sender under one rule.
const (
	laneRate  = 5
	laneBurst = 200
	// laneEvents holds all that a minion can have spooled.
	laneEvents = 2000
	laneBytes  = 8 << 20
	// mastersShare multiplies the rate for the events that no minion causes, such as those of hooks.
	mastersShare = 10
)

// rule has the events that wait for one setting. Rules share nothing, so none can hold up another.
type rule struct {
	config.ReactorRule
	// workers and calls are semaphores. workers admits its waiters in order, so the senders take turns.
	workers, calls        chan struct{}
	limiter, faultLimiter *rate.Limiter

	mu             sync.Mutex
	lanes          map[string]*lane
	waiting, bytes int
	// dropped and unreported count events and faults since the last tidy.
	dropped, unreported int
	lastTag             string
	lastSender          string
}

// lane has the events of one sender, which are served in order. A goroutine serves it while it has any.
type lane struct {
	sender  string
	limiter *rate.Limiter
	// events starts with the one that is being served.
	events []events.Event
	bytes  int
}

func newRule(setting config.ReactorRule) *rule {
	return &rule{
		ReactorRule: setting, lanes: map[string]*lane{},
		workers: make(chan struct{}, ruleWorkers), calls: make(chan struct{}, ruleWorkers+maxOverdue),
		limiter: rate.NewLimiter(ruleRate, ruleBurst), faultLimiter: rate.NewLimiter(faultRate, faultBurst),
	}
}

// add queues or drops an event. It returns the lane if nobody serves that yet.
func (r *rule) add(sender string, event events.Event) (idle *lane, taken bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.lanes[sender]
	if own == nil {
		own = &lane{sender: sender, limiter: rate.NewLimiter(laneRate, laneBurst)}
		if sender == "" {
			own.limiter = rate.NewLimiter(mastersShare*laneRate, mastersShare*laneBurst)
		}
	}
	full := r.waiting >= ruleEvents || r.bytes >= ruleBytes
	crowded := r.waiting >= ruleEvents/2 || r.bytes >= ruleBytes/2
	if full || crowded && len(own.events) > 0 || len(own.events) >= laneEvents || own.bytes >= laneBytes {
		r.dropped, r.lastTag, r.lastSender = r.dropped+1, event.Tag, sender
		return nil, false
	}
	r.lanes[sender] = own
	own.events, own.bytes = append(own.events, event), own.bytes+event.Size()
	r.waiting, r.bytes = r.waiting+1, r.bytes+event.Size()
	if len(own.events) > 1 {
		return nil, true
	}
	return own, true
}

func (r *rule) first(own *lane) events.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return own.events[0]
}

func (r *rule) finish(own *lane) (more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := own.events[0].Size()
	own.events[0], own.events, own.bytes = events.Event{}, own.events[1:], own.bytes-size
	r.waiting, r.bytes = r.waiting-1, r.bytes-size
	return len(own.events) > 0
}

// tidy returns the faults that are still to be reported, and whether the rule is idle and can be forgotten.
func (r *rule) tidy() (faults []fault, idle bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dropped > 0 {
		faults = append(faults, fault{
			kind: faultDropped, rule: r.ReactorRule, tag: r.lastTag, sender: r.lastSender, count: r.dropped,
			reason: fmt.Sprintf("%d events got no reaction, since too many were waiting; "+
				"the tag and sender are those of the last", r.dropped),
		})
	}
	if r.unreported > 0 {
		faults = append(faults, fault{
			kind: faultFailed, rule: r.ReactorRule, count: r.unreported,
			reason: fmt.Sprintf("%d more faults, too many to report one by one", r.unreported),
		})
	}
	r.dropped, r.unreported = 0, 0
	for sender, own := range r.lanes {
		if len(own.events) == 0 && isFull(own.limiter) {
			delete(r.lanes, sender)
		}
	}
	return faults, len(r.lanes)+len(r.calls) == 0 && isFull(r.limiter) && isFull(r.faultLimiter)
}

func isFull(limiter *rate.Limiter) bool { return limiter.Tokens() >= float64(limiter.Burst()) }

// serve reacts to a lane's events. Only reactions count against the rates, and not the events for which a file has
// none.
func (r *Reactor) serve(ctx context.Context, rule *rule, own *lane) {
	for more := true; more; more = rule.finish(own) {
		if !awaitToken(ctx, own.limiter) {
			return
		}
		select {
		case rule.workers <- struct{}{}:
		case <-ctx.Done():
			return
		}
		if awaitToken(ctx, rule.limiter) {
			r.respond(ctx, rule, own)
		}
		// An event that was cut short still counts as waiting.
		if <-rule.workers; ctx.Err() != nil {
			return
		}
	}
}

// awaitToken waits until a rate limiter has a token, and does not take it.
func awaitToken(ctx context.Context, limiter *rate.Limiter) bool {
	if lacking := 1 - limiter.Tokens(); lacking > 0 {
		select {
		case <-time.After(time.Duration(lacking / float64(limiter.Limit()) * float64(time.Second))):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
