package uplink

import "time"

// Left returns how long it is, at least, until the master's clock shows a time in
// Unix nanoseconds. It goes by the latest reading, which InTime keeps recent.
func (u *Uplink) Left(moment int64) time.Duration {
	_, latest := u.clock.latest().bounds(uptime())
	return time.Duration(moment - latest)
}
