package ctl

import (
	"errors"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/cli"
)

const (
	// outageLimit is how long ctl waits for a master that went away in the middle of a job.
	outageLimit = 5 * time.Minute
	outageRetry = 200 * time.Millisecond
)

// outage is a time during which the master, or its database, does not answer.
type outage struct {
	*app
	since time.Time
}

func isOutage(err error) bool {
	return errors.As(err, new(*api.UnreachableError)) ||
		hasCode(err, api.CodeStopping, api.CodeUnavailable, api.CodeUncertain)
}

func hasCode(err error, codes ...api.Code) bool {
	refusal, refused := errors.AsType[*api.Error](err)
	return refused && slices.Contains(codes, refusal.Code)
}

// shouldRetry reports whether err is an outage that is worth another try, and pauses first if so.
func (o *outage) shouldRetry(err error) bool {
	if !isOutage(err) || o.ctx.Err() != nil {
		return false
	}
	if o.since.IsZero() {
		o.since = time.Now()
		cli.Notef("The master has gone away. Waiting up to %v for it.", outageLimit)
	}
	select {
	case <-time.After(outageRetry):
	case <-o.ctx.Done():
	}
	return time.Since(o.since) < outageLimit
}

// end notes that the master has answered.
func (o *outage) end() {
	if !o.since.IsZero() {
		o.since = time.Time{}
		cli.Notef("The master is back.")
	}
}
