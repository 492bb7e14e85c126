package packages

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	// maxTurnWait bounds the wait for this minion's earlier package jobs.
	maxTurnWait = 2 * time.Hour
	// probeInterval is the time between checks of a lock,
	// and rerunInterval that between runs of a manager which found its lock taken.
	probeInterval = 100 * time.Millisecond
	rerunInterval = time.Second
)

// turn is held by the job that is changing packages. Like the package
// database that it guards, there is one for the whole process.
var turn struct {
	// The channel is made on first use, so that an idle minion allocates nothing.
	once sync.Once
	slot chan struct{}
}

func takeTurn(ctx context.Context) (end func(), err error) {
	turn.once.Do(func() { turn.slot = make(chan struct{}, 1) })
	select {
	case turn.slot <- struct{}{}:
		return func() { <-turn.slot }, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("stopped while waiting for another package job: %w", context.Cause(ctx))
	case <-time.After(maxTurnWait):
		return nil, fmt.Errorf("waited %v for this minion's other package jobs; cancel the one that is stuck",
			maxTurnWait)
	}
}

// locks says how to see that another program is using the package manager.
// It is empty for a manager that can itself wait for a given time.
type locks struct {
	// files are locked with fcntl, and pidFiles name their holder.
	files, pidFiles []string
	// busyStatus, unless zero, is the manager's exit status when its lock is taken.
	busyStatus int
}

func (t frontend) awaitLock(ctx context.Context, options Options) error {
	deadline := time.Now().Add(options.LockTimeout)
	for announced := false; ; announced = true {
		holder := t.locks.holder()
		if holder == "" {
			return nil
		}
		if !announced && t.live != nil {
			fmt.Fprintf(t.live, "Waiting up to %v for %s\n", options.LockTimeout, holder)
		}
		if err := t.pause(ctx, deadline, probeInterval, holder, options); err != nil {
			return err
		}
	}
}

// pause waits for one interval, and fails if the deadline has passed.
func (t frontend) pause(
	ctx context.Context, deadline time.Time, interval time.Duration, holder string, options Options,
) error {
	if time.Now().After(deadline) {
		return fmt.Errorf("%s is still locked by %s after %v; try again later, or raise lock_timeout",
			t.program, holder, options.LockTimeout)
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("stopped while %s was locked by %s: %w", t.program, holder, context.Cause(ctx))
	case <-time.After(interval):
		return nil
	}
}

// lockSeconds is the time limit for a manager that does its own waiting.
func lockSeconds(options Options) string {
	return fmt.Sprint(int64(options.LockTimeout.Seconds()))
}
