package cluster

import "time"

const (
	// maxSkew is how far this master's clock may be from the database's without a warning.
	maxSkew = time.Second
	// quickReading is the round trip up to which a reading of the database's clock is always used.
	quickReading = 100 * time.Millisecond
)

// clockReading is the database's time at one moment of this process's monotonic clock.
type clockReading struct {
	database, local time.Time
	roundTrip       time.Duration
}

// Now returns the time on the database's clock, which is the one clock that all masters of a cluster share.
// It never blocks: it adds the time that has passed to the reading of the last heartbeat, so a step of this
// host's clock does not change it. A nil Node, which is no cluster, returns this host's time.
func (n *Node) Now() time.Time {
	if n == nil {
		return time.Now()
	}
	reading := n.clock.Load()
	return reading.database.Add(time.Since(reading.local))
}

// readClock asks the database for its time. A reading is wrong by up to half of its round trip, so one that was
// much slower than the last is dropped.
func (n *Node) readClock() error {
	asked := time.Now()
	database, err := n.store.Now()
	if err != nil {
		return err
	}
	roundTrip := time.Since(asked)
	if last := n.clock.Load(); last == nil || roundTrip <= max(quickReading, 2*last.roundTrip) {
		n.clock.Store(&clockReading{database: database.Round(0), local: asked.Add(roundTrip / 2), roundTrip: roundTrip})
	}
	return nil
}

func (n *Node) warnOfSkew() {
	if ahead := time.Since(n.Now()); ahead.Abs() > maxSkew {
		n.log.Warn().Stringer("ahead_by", ahead).
			Msg("this clock differs from the database's, so job ids, logs and the expiry of tokens are off: run NTP on both")
	}
}
