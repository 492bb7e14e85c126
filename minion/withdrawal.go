package minion

import (
	"sync/atomic"

	"brine/minion/internal/scope"
)

// withdrawal is what the daemon needs to give up the master's pillar.
type withdrawal struct {
	// told is set from the master's word that the key is not accepted until its next welcome.
	told   atomic.Bool
	scopes func() *scope.Opener
}

// withdraw gives up what the master gave a key that it no longer accepts: the jobs that have not started,
// and the pillar, with the schedule, the mine functions and the stored secrets from it.
func (d *daemon) withdraw() {
	d.withdrawal.told.Store(true)
	d.pool.DropWaiting()
	d.withdrawal.scopes().DropPillar()
	d.secrets.Erase()
	d.schedule.Withdrawn()
}
