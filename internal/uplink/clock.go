package uplink

import (
	"context"
	"sync"
	"time"

	"brine/proto"
)

// clockTries limits the readings for one job, when slow round trips leave its deadline in doubt.
const clockTries = 3

// sample is one reading of the master's clock. It comes only from a round trip
// that this side began: a time that the master sent unasked may have waited in
// a buffer for any length of time.
type sample struct {
	master int64
	// asked and answered are on the uptime clock.
	asked, answered time.Duration
}

// bounds returns the earliest and the latest that the master's clock can show at now.
func (s sample) bounds(now time.Duration) (earliest, latest int64) {
	return s.master + int64(now-s.answered), s.master + int64(now-s.asked)
}

// clock follows the master's clock. The local wall clock plays no part.
type clock struct {
	// measuring lets one round trip serve every job that waits for it.
	measuring chan struct{}

	mu     sync.Mutex
	sample sample
}

func (c *clock) latest() sample {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sample
}

func (c *clock) record(master int64, asked time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sample = sample{master: master, asked: asked, answered: uptime()}
}

// InTime reports whether the master's clock has not passed the job's start-by time. If the last reading does not
// prove that, it asks the master, and waits for a link if necessary. An old reading is enough, since a job that
// changes anything must also be claimed, and the master checks the time then.
func (u *Uplink) InTime(ctx context.Context, job *proto.Job) (bool, error) {
	_, latest := u.clock.latest().bounds(uptime())
	// A job from the future shows that the master's clock has jumped, or that ours stood still.
	if job.SentAt <= latest+int64(time.Second) && latest <= job.StartBy {
		return true, nil
	}
	for range clockTries {
		reading, err := u.measure(ctx, uptime())
		if err != nil {
			return false, err
		}
		earliest, latest := reading.bounds(uptime())
		if latest <= job.StartBy || earliest > job.StartBy {
			return latest <= job.StartBy, nil
		}
	}
	return false, nil
}

// Passed reports whether the master's clock has certainly passed a time, in Unix nanoseconds.
func (u *Uplink) Passed(moment int64) bool {
	reading := u.clock.latest()
	earliest, _ := reading.bounds(uptime())
	return reading.master != 0 && earliest > moment
}

// measure returns a reading that was asked for no earlier than since.
func (u *Uplink) measure(ctx context.Context, since time.Duration) (sample, error) {
	select {
	case u.clock.measuring <- struct{}{}:
		defer func() { <-u.clock.measuring }()
	case <-ctx.Done():
		return sample{}, context.Cause(ctx)
	}
	for u.clock.latest().asked < since {
		link, err := u.awaitLink(ctx)
		if err != nil {
			return sample{}, err
		}
		asked := uptime()
		reply, err := link.Call(ctx, proto.Encode(&proto.Clock{}))
		if answer, ok := reply.(*proto.Time); ok {
			u.clock.record(answer.Now, asked)
		} else if ctx.Err() == nil {
			link.Close(unexpected(reply, err))
		}
	}
	return u.clock.latest(), nil
}
