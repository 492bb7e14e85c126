package jobs

import (
	"cmp"
	"time"
)

// MaxWait bounds how long a job may wait for a target to connect.
const MaxWait = 30 * 24 * time.Hour

const (
	// TargetMaster is the target type of a job that the master runs itself: a runner or a wheel function.
	TargetMaster = "master"
	// MasterID is the one target of such a job. A minion may have this id too, and has no part in the job.
	MasterID MinionID = "brine_master"
)

// Job is what was asked for, by whom and when. It does not change once stored.
type Job struct {
	Key  Key  `msgpack:"key"`
	Call Call `msgpack:"call"`
	// Target and TargetType are as the operator gave them.
	Target     string    `msgpack:"tgt"`
	TargetType string    `msgpack:"tgt_type"`
	User       string    `msgpack:"user"`
	Created    time.Time `msgpack:"created"`
	// Account owns the job. Unlike User, no other caller ever has the same. It is empty if no operator here began it.
	Account string `msgpack:"account,omitempty"`
	// Timeout is how long the job has to reach a target that is connected, or was just now.
	Timeout time.Duration `msgpack:"timeout"`
	// DeliverWithin, if set, replaces Timeout, and holds for every target.
	DeliverWithin time.Duration `msgpack:"deliver_within,omitempty"`
	Rollout       *Rollout      `msgpack:"rollout,omitempty"`
	// Retries is the first job of which this is a retry, or a retry's retry.
	Retries ID `msgpack:"retries,omitempty"`
	// IdempotencyKey lets a client repeat a submission without repeating the job.
	IdempotencyKey string `msgpack:"idempotency_key,omitempty"`
	// UpperRequest is the Request of a job that a syndic has from its upper master.
	UpperRequest Request `msgpack:"upper_request,omitempty"`
	// Trigger is set for a job of a minion's schedule or startup_states.
	Trigger *Trigger `msgpack:"trigger,omitempty"`
}

// Presence says whether a minion is connected when a job is released to it.
type Presence int

// The kinds of presence.
const (
	// Absent has been away for long enough that it is not expected back soon.
	Absent Presence = iota
	// Returning lost its link, or the master started, a moment ago.
	Returning
	// Connected has a link.
	Connected
)

// ReturnWindow is how long after a break a minion counts as Returning.
const ReturnWindow = 15 * time.Second

// Window is how long after its release a target may take the job on.
func (j *Job) Window() time.Duration {
	// Even with no patience at all, the job must have time to travel.
	return cmp.Or(j.DeliverWithin, max(j.Timeout, time.Second))
}

// Release returns the first delivery of the job to one target. journal is that
// of a connected minion.
func (j *Job) Release(presence Presence, journal JournalID, now time.Time) Delivery {
	window := j.Window()
	switch {
	case presence == Connected:
		return Delivery{State: Sent, StartBy: now.Add(window), Journal: journal}
	case presence == Returning || j.DeliverWithin > 0:
		return Delivery{State: Queued, StartBy: now.Add(window)}
	default:
		return Delivery{State: Expired}
	}
}
