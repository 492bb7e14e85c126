// Package api holds the types of the master's HTTP API, and a client for it. NewClient reaches the master on this
// host, and NewRemoteClient one over the network:
//
//	minions, err := api.Get[[]api.Minion](ctx, client, "/v1/minions")
//
// A refusal is an *Error with a Code, and a master that does not answer gives an *UnreachableError.
// docs/reference/api.md lists the routes.
package api

import (
	"encoding/json"
	"fmt"
	"time"

	"brine/internal/value"
	"brine/jobs"
)

// Seconds is a duration as JSON has it.
type Seconds float64

// SecondsOf converts a duration.
func SecondsOf(duration time.Duration) Seconds { return Seconds(duration.Seconds()) }

// Duration converts s, which the caller has checked for range.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// Selection is a target expression.
type Selection struct {
	Target string `json:"tgt"`
	// TargetType has Salt's names, and is "glob" if empty.
	TargetType string `json:"tgt_type,omitempty"`
	Delimiter  string `json:"delimiter,omitempty"`
	// Subset keeps that many of the minions, picked at random.
	Subset *int `json:"subset,omitempty"`
}

// PreviewRequest asks who would get a job.
type PreviewRequest struct {
	Selection
	// Function, if set, is checked against the caller's rights.
	Function string `json:"fun,omitempty"`
}

// Preview is what a Selection takes.
type Preview struct {
	// Denied counts the minions that the caller sees and may not run the function on, and the ids
	// that the target names outside their roles.
	Denied  int             `json:"denied,omitempty"`
	Minions []jobs.MinionID `json:"minions"`
	// Missing lists the ids that it names although they have no accepted key.
	Missing []string `json:"missing"`
}

// Rollout says how a job is released to its targets, a few at a time. Its fields are those of jobs.Rollout.
type Rollout struct {
	Size        jobs.Amount `json:"batch,omitempty"`
	Wait        Seconds     `json:"batch_wait,omitempty"`
	Canary      int         `json:"canary,omitempty"`
	MaxFailures jobs.Amount `json:"max_failures,omitempty"`
}

// Submission asks for a job.
type Submission struct {
	Selection
	Function string   `json:"fun"`
	Words    []string `json:"arg,omitempty"`
	// Forms says how each word is to be read, as in jobs.Call. Only callers inside the master set it.
	Forms string `json:"-"`
	// Timeout is the master's `timeout` setting if absent.
	Timeout        *Seconds `json:"timeout,omitempty"`
	DeliverWithin  Seconds  `json:"deliver_within,omitempty"`
	Rollout        *Rollout `json:"rollout,omitempty"`
	IdempotencyKey string   `json:"idempotency_key,omitempty"`
}

// Retry asks for a job to run again where it has not succeeded.
type Retry struct {
	// Force includes the targets where it is lost, and so may have run.
	Force          bool   `json:"force,omitempty"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`
}

// Cancellation says on how many targets a job had not ended.
type Cancellation struct {
	Targets int `json:"targets"`
}

// RunnerCall asks for a function to be run on the master. The reply is an Answer, or for a job a Receipt.
type RunnerCall struct {
	Function string   `json:"fun"`
	Words    []string `json:"arg,omitempty"`
}

// Receipt says that a job is stored.
type Receipt struct {
	JID     jobs.ID         `json:"jid"`
	Minions []jobs.MinionID `json:"minions"`
	// Expired counts the targets that are already known never to get the job.
	Expired int `json:"expired"`
	// LeftOut lists the lost targets that a retry did not include.
	LeftOut []jobs.MinionID `json:"left_out,omitempty"`
}

// Job describes a job. Secrets among its words are hidden.
type Job struct {
	JID        jobs.ID            `json:"jid"`
	Origin     jobs.MinionID      `json:"origin,omitempty"`
	Function   string             `json:"fun"`
	Words      []string           `json:"arg"`
	Target     string             `json:"tgt"`
	TargetType string             `json:"tgt_type"`
	User       string             `json:"user"`
	Created    time.Time          `json:"created"`
	Done       bool               `json:"done"`
	States     map[jobs.State]int `json:"states"`
}

// Key returns the job's key.
func (j *Job) Key() jobs.Key { return jobs.Key{ID: j.JID, Origin: j.Origin} }

// Update is one line of the stream of a job's targets. The first has Job and
// Minions, and the last has End or Error. A line with no field is a heartbeat.
type Update struct {
	Job     *Job            `json:"job,omitempty"`
	Minions []jobs.MinionID `json:"minions,omitempty"`
	Target  *Answer         `json:"target,omitempty"`
	// Part is some of the MessagePack of a return value over MaxInline. Its Target follows the last.
	Part   []byte  `json:"part,omitempty"`
	Output *Output `json:"output,omitempty"`
	End    bool    `json:"end,omitempty"`
	Error  *Error  `json:"error,omitempty"`
}

// Output is a piece of what a running job has written on one target.
type Output struct {
	ID jobs.MinionID `json:"id"`
	// Offset is where Data stands in all of it. Pieces can be missing or come twice.
	Offset int64  `json:"offset"`
	Data   []byte `json:"data"`
}

// Answer is how a job stands on one target.
type Answer struct {
	ID    jobs.MinionID `json:"id,omitempty"`
	State jobs.State    `json:"state"`
	// Age is how long ago a target that has the job was given its turn.
	Age Seconds `json:"age,omitempty"`
	// Held says why the result of an open target has yet to come, if the master has no room for it.
	Held string `json:"held,omitempty"`
	// Retcode and Return are absent while the state is open.
	Retcode *int            `json:"retcode,omitempty"`
	Return  json.RawMessage `json:"return,omitempty"`
	// Exact is the return value as MessagePack. It is there only when JSON cannot
	// hold the value, as for bytes that are not UTF-8, or the value is over MaxInline.
	Exact     []byte `json:"return_msgpack,omitempty"`
	Truncated int64  `json:"truncated,omitempty"`
}

// MaxInline is the largest packed return value that the master turns into JSON,
// which can take many times the memory.
const MaxInline = 1 << 20

// SetResult fills in a result whose return value is packed.
func (a *Answer) SetResult(retcode int, packed []byte, truncated int64) error {
	a.Retcode, a.Truncated = &retcode, truncated
	if len(packed) > MaxInline {
		a.Exact = packed
		return nil
	}
	returned, err := value.Unpack(packed)
	if err != nil {
		return fmt.Errorf("the result of %s: %w", a.ID, err)
	}
	a.Return = value.AppendJSON(nil, returned, -1)
	if !value.FitsJSON(returned) {
		a.Exact = packed
	}
	return nil
}

// Value returns the return value, which is None while there is none.
func (a *Answer) Value() (value.Value, error) {
	switch {
	case a.Exact != nil:
		return value.Unpack(a.Exact)
	case a.Return != nil:
		return value.ParseJSON(a.Return)
	default:
		return value.None{}, nil
	}
}

// Event is one line of the stream of events. A line with no field is a heartbeat.
type Event struct {
	Tag  string          `json:"tag,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// GapTag marks a place where a reader missed events. Its data has a "reason", and for a slow reader "missed".
const GapTag = "salt/events/gap"

// StreamHeartbeat is the longest that a stream stays silent.
const StreamHeartbeat = 10 * time.Second
