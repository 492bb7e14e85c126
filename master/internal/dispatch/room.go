package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	// After a commit of a large result has failed, the next try waits as long as the result has waited so far, within
	// these bounds.
	minHold = time.Second
	maxHold = 30 * time.Second
	// heldLife is how long a result still counts as held after its minion last offered it.
	heldLife = 2 * time.Minute

	whyHeld = "The job has ended, but there is no room for its result of %d bytes, which is kept until there is. " +
		"Free some of the disk that has the job store, on the master or on the minion's syndic, " +
		"or cancel the job to drop the result."
	whyDropped = "The job ran to its end. " +
		"It was cancelled while the master had no room for its result of %d bytes, so that was dropped."
)

// arrival is a result on its way into the store.
type arrival struct {
	minion jobs.MinionID
	link   Link
	report *proto.Report
	done   func(error)
}

func (a *arrival) size() int64 { return int64(len(a.report.Result.Return)) }

// targetKey names one job on one minion.
type targetKey struct {
	job    jobs.Key
	minion jobs.MinionID
}

// heldResult is a result that its minion keeps because this master has no room for it.
type heldResult struct {
	size                    int64
	since, offered, retryAt time.Time
	// told is when the watchers were last woken for it. A syndic's watcher then tells the upper master.
	told time.Time
}

// waitingResults are the results that were not stored in the turn in which they arrived.
type waitingResults struct {
	// separate has the results that get a turn of their own: large ones, and those whose turn failed.
	separate []*arrival

	// held is kept only in memory, since the disk is full. Only the goroutine of Run changes it, and does so under mu.
	mu   sync.Mutex
	held map[targetKey]heldResult
}

func noRoom(size int64) error {
	return proto.Refuse(proto.CodeNoRoom, fmt.Sprintf("the master has no room for a result of %d bytes", size))
}

// Room tells a minion whether it may send a large result. If not, done gets a *proto.Refusal.
func (d *Dispatcher) Room(id jobs.MinionID, request *proto.Room, done func(error)) {
	target, wanted := targetKey{request.Job, id}, true
	d.post(func(t *turn) (err error) {
		switch job := t.open[target.job]; {
		case request.Held:
			if job != nil && job.deliveries[id].TakesResult() {
				t.hold(target, request.Size, false)
			}
		case !t.fits(target, request.Size, t.Store.Room()):
			wanted, err = false, t.refuseResult(target, request.Size)
		case t.isBehind(target.job):
			err = noRoom(request.Size)
		}
		return err
	}, func(err error) {
		if err == nil && !wanted {
			err = proto.Refuse(proto.CodeNotFound, "the master no longer waits for that result")
		}
		done(err)
	})
}

// HeldSize returns the size of an open target's result if the master has no room for it, and otherwise 0.
func (d *Dispatcher) HeldSize(job jobs.Key, id jobs.MinionID) int64 {
	d.waiting.mu.Lock()
	defer d.waiting.mu.Unlock()
	return d.waiting.held[targetKey{job, id}].size
}

// Held is HeldSize as a sentence for the operator, or "".
func (d *Dispatcher) Held(job jobs.Key, id jobs.MinionID) string {
	if size := d.HeldSize(job, id); size > 0 {
		return fmt.Sprintf(whyHeld, size)
	}
	return ""
}

func (t *turn) fits(target targetKey, size, room int64) bool {
	return size <= room && !t.now.Before(t.waiting.held[target].retryAt)
}

// isCancelledWhileHeld reports whether a target's result is held, and its job has been cancelled.
func (t *turn) isCancelledWhileHeld(target targetKey) bool {
	_, held := t.waiting.held[target]
	return held && t.open[target.job] != nil && t.open[target.job].deliveries[target.minion].Cancel
}

// refuseResult returns the refusal for a result that does not fit, or nil if it is not wanted any more.
func (t *turn) refuseResult(target targetKey, size int64) error {
	if job := t.open[target.job]; job != nil {
		switch delivery := job.deliveries[target.minion]; {
		case delivery.TakesResult() && delivery.Cancel:
			t.conclude(job, target.minion, delivery.End(jobs.Cancelled), fmt.Sprintf(whyDropped, size))
			return nil
		case delivery.TakesResult():
			t.hold(target, size, false)
			return noRoom(size)
		}
	}
	delivery, err := t.Store.Delivery(target.job, target.minion)
	if err == nil && !delivery.State.Open() && !delivery.TakesResult() {
		return nil
	}
	return noRoom(size)
}

// hold records that a result waits for room, and wakes its watchers. failed is true if a commit of it has failed.
func (d *Dispatcher) hold(target targetKey, size int64, failed bool) {
	now := time.Now()
	held, known := d.waiting.held[target]
	if held.size, held.offered = size, now; !known {
		held.since = now
	}
	if failed && size > proto.AskAbove {
		held.retryAt = now.Add(min(max(now.Sub(held.since), minHold), maxHold))
	}
	tell := now.Sub(held.told) > heldLife/4
	if tell {
		held.told = now
	}
	d.waiting.mu.Lock()
	if d.waiting.held == nil {
		d.waiting.held = map[targetKey]heldResult{}
	}
	d.waiting.held[target] = held
	d.waiting.mu.Unlock()
	if tell {
		d.watchers.notifyEach(target.job, []jobs.MinionID{target.minion})
	}
	if !known {
		d.Log.Warn().Str("minion", string(target.minion)).Stringer("jid", target.job).Int64("bytes", size).
			Msg("the store has no room for a result; the minion keeps it until there is")
	}
}

func (d *Dispatcher) forgetHeld(now time.Time) {
	d.waiting.mu.Lock()
	defer d.waiting.mu.Unlock()
	maps.DeleteFunc(d.waiting.held, func(_ targetKey, held heldResult) bool { return now.Sub(held.offered) > heldLife })
}

// isFull reports whether a commit failed although the store is reachable, so that a smaller one may work.
func isFull(err error) bool {
	return err != nil && errors.As(err, new(*StoreError)) && !store.IsOutage(err)
}

// receive stores a small result in the next turn. A large one gets a separate turn, so that nothing else fails with
// it.
func (d *Dispatcher) receive(a *arrival) {
	large := a.size() > proto.AskAbove
	d.post(func(t *turn) error {
		if large {
			return nil
		}
		return t.takeResult(a)
	}, func(err error) {
		if isFull(err) || large && err == nil {
			d.waiting.separate = append(d.waiting.separate, a)
		} else {
			a.done(err)
		}
	})
}

// storeSeparately stores the results that wait for a turn of their own.
func (d *Dispatcher) storeSeparately() {
	arrivals := d.waiting.separate
	if d.waiting.separate = nil; len(arrivals) > 0 {
		slices.SortStableFunc(arrivals, func(a, b *arrival) int { return cmp.Compare(a.size(), b.size()) })
		_ = d.storeSorted(arrivals)
	}
}

// storeSorted stores as many as it can of some results, which are sorted by size. It returns why one did not fit.
func (d *Dispatcher) storeSorted(arrivals []*arrival) (failure error) {
	room := d.Store.Room()
	steps, errs := make([]step, len(arrivals)), make([]error, len(arrivals))
	for i, a := range arrivals {
		steps[i].done = func(err error) { errs[i] = err }
		steps[i].apply = func(t *turn) error {
			target, large := targetKey{a.report.Job, a.minion}, a.size() > proto.AskAbove
			if large && !t.fits(target, a.size(), room) || !large && t.isCancelledWhileHeld(target) {
				return t.refuseResult(target, a.size())
			}
			if a.report.Asked && t.isBehind(target.job) {
				return noRoom(a.size())
			}
			room -= a.size()
			return t.takeResult(a)
		}
	}
	d.runTurn(steps)
	if at := slices.IndexFunc(errs, isFull); at >= 0 {
		failure = errs[at]
	}
	if half := len(arrivals) / 2; failure != nil && half > 0 {
		if failure = d.storeSorted(arrivals[:half]); failure == nil {
			return d.storeSorted(arrivals[half:])
		}
		// The second half is no smaller, so it would fail too.
		for _, a := range arrivals[half:] {
			d.answer(a, failure)
		}
		return failure
	}
	for i, a := range arrivals {
		d.answer(a, errs[i])
	}
	return failure
}

func (d *Dispatcher) answer(a *arrival, err error) {
	refusal, refused := errors.AsType[*proto.Refusal](err)
	if isFull(err) {
		if d.hold(targetKey{a.report.Job, a.minion}, a.size(), true); a.report.Asked {
			err = noRoom(a.size())
		}
	} else if refused && !a.report.Asked {
		// A minion that did not ask for room tries again only after this code.
		err = proto.Refuse(proto.CodeUnavailable, refusal.Reason)
	}
	a.done(err)
}
