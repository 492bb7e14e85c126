package proto

import (
	"errors"

	"brine/jobs"
)

// Job tells a minion to run a function.
type Job struct {
	Key  jobs.Key  `msgpack:"key"`
	Call jobs.Call `msgpack:"call"`
	// SentAt and StartBy are on the master's clock, in Unix nanoseconds.
	SentAt  int64 `msgpack:"sent_at"`
	StartBy int64 `msgpack:"start_by"`
	// Strict applies StartBy also to a job that arrived in time and then had to wait for a free slot.
	Strict bool `msgpack:"strict,omitempty"`
	// Request identifies the submission. Every job that comes from one submission has the same value.
	Request jobs.Request `msgpack:"request,omitempty"`
	// Retries is the id of the first attempt, if the job is a retry. It waits for any attempt that still runs.
	Retries jobs.ID `msgpack:"retries,omitempty"`
	// User, Target and TargetType are for display. A long target is left out.
	User       string `msgpack:"user,omitempty"`
	Target     string `msgpack:"tgt,omitempty"`
	TargetType string `msgpack:"tgt_type,omitempty"`
}

// Cancel stops a job. It describes the job well enough that a minion which never received it can still report.
type Cancel struct {
	Job      jobs.Key `msgpack:"job"`
	Function string   `msgpack:"fun"`
	StartBy  int64    `msgpack:"start_by"`
}

// MasterKey announces the master's new key.
type MasterKey struct {
	Fingerprint Fingerprint `msgpack:"fingerprint"`
}

// Kind implements Message.
func (*Job) Kind() Kind { return kindJob }

// Kind implements Message.
func (*MasterKey) Kind() Kind { return kindMasterKey }

// Kind implements Message.
func (*Cancel) Kind() Kind { return kindCancel }

func (c *Cancel) validate() error {
	return errors.Join(c.Job.Validate(), jobs.Call{Function: c.Function}.Validate())
}

func (*MasterKey) validate() error { return nil }

func (j *Job) validate() error {
	return errors.Join(j.Key.Validate(), j.Call.Validate(),
		checkLabels(string(j.Retries), j.User, j.Target, j.TargetType))
}
