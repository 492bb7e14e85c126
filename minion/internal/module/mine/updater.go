package mine

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"brine/internal/module/minequery"
	"brine/minion/internal/module"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/proto"
)

const (
	// functionLimit bounds each function of an update that no job asked for.
	functionLimit = time.Minute
	// retryPause follows an update that the master did not take.
	retryPause = 30 * time.Second
	// firstRest is the pause after an update during which another was asked for. It doubles while that goes on.
	firstRest = 100 * time.Millisecond
)

// Updater runs the mine_functions at their interval, and sends the results. It has a goroutine only while any are set.
type Updater struct {
	Mine
	Runner *proc.Runner
	// Attached waits for a link to the master.
	Attached func(context.Context) error
	// Life ends with the daemon.
	Life context.Context

	mu sync.Mutex
	// wake is nil while there is no goroutine.
	wake    chan struct{}
	running sync.WaitGroup
}

// Configured reports whether the configuration has mine_functions, so that an update follows each sign-in.
func (u *Updater) Configured() bool {
	settings := u.Scopes.Config().Mine
	return settings.Enabled && settings.Functions.Len() > 0
}

func (u *Updater) wanted() bool {
	return u.Configured() || u.Scopes.Config().Mine.Enabled && u.Scopes.KeptPillarItem(functionsKey) != nil
}

// Poke has the mine updated soon. It does not block.
func (u *Updater) Poke() {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.wake != nil:
		select {
		case u.wake <- struct{}{}:
		default:
		}
	case u.Life.Err() == nil && u.wanted():
		wake := make(chan struct{}, 1)
		u.wake = wake
		u.running.Go(func() { u.run(wake) })
	}
}

// Wait is called after Life has ended, and returns once the functions have stopped.
func (u *Updater) Wait() {
	u.mu.Lock()
	u.wake = nil
	u.mu.Unlock()
	u.running.Wait()
}

func (u *Updater) goesOn() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.wanted() {
		u.wake = nil
	}
	return u.wake != nil
}

func (u *Updater) run(wake <-chan struct{}) {
	var rest time.Duration
	for u.Attached(u.Life) == nil && u.goesOn() {
		pause := u.Scopes.Config().Mine.Interval
		err := u.updateAll()
		if errors.Is(err, errAway) {
			pause = min(pause, retryPause)
		}
		if err != nil && u.Life.Err() == nil {
			u.Scopes.Log.Error().Err(err).Msg("cannot update all of the mine")
		}
		if len(wake) == 0 {
			rest = 0
		} else {
			// A function that renders the pillar can itself change it, every time.
			rest = min(max(2*rest, firstRest), pause)
			u.sleep(rest, nil)
		}
		// The jitter spreads the updates of minions that started together.
		u.sleep(pause-rand.N(pause/10), wake)
	}
}

func (u *Updater) sleep(length time.Duration, wake <-chan struct{}) {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-u.Life.Done():
	}
}

// updateAll writes even if every function fails, since the master may be holding the start event for it.
func (u *Updater) updateAll() error {
	definitions, err := merged(u.Scopes.Config().Mine.Functions, u.Scopes.KeptPillarItem(functionsKey))
	return errors.Join(err, u.store(definitions))
}

func (u *Updater) store(definitions *value.Map) error {
	request, failures := gather(definitions, func(d minequery.Definition) (proto.MineEntry, error) {
		ctx, cancel := context.WithTimeout(u.Life, functionLimit)
		defer cancel()
		call := &module.Call{Tree: u.Runner.NewTree("mine")}
		defer call.Tree.Close()
		entry, err := u.evaluate(ctx, call, d)
		if ctx.Err() != nil {
			err = errors.New("it was stopped after " + functionLimit.String())
		}
		return entry, err
	})
	return errors.Join(failures, u.writeEach(u.Life, request))
}
