package dispatch

import "time"

// Now returns the time on the clock that start-by times are on. In a cluster that is the database's clock, so that
// every master judges a job alike. Otherwise it is this host's. The dispatcher's own timers use this host's clock.
func (d *Dispatcher) Now() time.Time {
	if d.Cluster == nil {
		return time.Now()
	}
	return d.Cluster.Node.Now()
}

// readClocks sets the turn's time.
func (t *turn) readClocks() {
	t.now = time.Now()
	t.jobNow = t.now
	if t.Cluster != nil {
		t.jobNow = t.Now()
	}
}

// toJobClock converts a time on this host's clock to the clock of start-by times.
func (t *turn) toJobClock(local time.Time) time.Time { return t.jobNow.Add(local.Sub(t.now)) }

// sweepAtStartBy has the deliveries looked at when a start-by time has passed.
func (t *turn) sweepAtStartBy(startBy time.Time) { t.sweepBy(t.now.Add(startBy.Sub(t.jobNow))) }
