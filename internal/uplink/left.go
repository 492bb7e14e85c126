package uplink

import (
	"context"
	"time"
)

// Left returns how long it is, at least, until the master's clock shows a time in Unix nanoseconds.
// It goes by a reading that was asked for after since, for which it waits if it must.
func (u *Uplink) Left(ctx context.Context, moment int64, since time.Time) (time.Duration, error) {
	reading, err := u.measure(ctx, uptime()-time.Since(since))
	_, latest := reading.bounds(uptime())
	return time.Duration(moment - latest), err
}
