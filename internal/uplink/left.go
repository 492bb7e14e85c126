package uplink

import (
	"context"
	"time"
)

// Left returns a lower bound on the time until the master's clock reaches moment, in Unix nanoseconds. It uses a
// reading of that clock that was requested after since, and waits for one if necessary.
func (u *Uplink) Left(ctx context.Context, moment int64, since time.Time) (time.Duration, error) {
	reading, err := u.measure(ctx, uptime()-time.Since(since))
	_, latest := reading.bounds(uptime())
	return time.Duration(moment - latest), err
}
