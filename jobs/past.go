package jobs

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"
)

// Horizon is the master's statement of which of a minion's jobs have ended: all up to Through, except those in Open.
type Horizon struct {
	Through ID `msgpack:"through"`
	// Open is sorted.
	Open []ID `msgpack:"open,omitempty"`
}

// MaxRecent is how many ended jobs a minion remembers one by one. It asks for a new Horizon after half as many, so
// that a Horizon covers each job before it is forgotten.
const MaxRecent = 64

// Past is what a minion knows of the jobs that it is done with. A master whose
// store still has one of them open has gone back in time.
type Past struct {
	Horizon Horizon `msgpack:"horizon"`
	// Recent has the last jobs that began here and whose results the master took, oldest first.
	Recent []ID `msgpack:"recent,omitempty"`
	// Begun has the last jobs that began here and had a Request, oldest first. The master is not told.
	Begun []Begun `msgpack:"begun,omitempty"`
}

// Request stands for an idempotency key and its owner, or is 0. A master that has gone back in
// time makes a new job of a submission that is repeated, and the minion knows it by this.
type Request int64

// RepeatWindow is how long a Request can belong to no other job, since the store keeps every key for that long.
const RepeatWindow = 24 * time.Hour

// Begun is a job, and the request that made it.
type Begun struct {
	Job     ID      `msgpack:"j"`
	Request Request `msgpack:"r"`
}

// Request returns what made the job.
func (j *Job) Request() Request {
	if j.UpperRequest != 0 || j.IdempotencyKey == "" {
		return j.UpperRequest
	}
	hash := sha256.Sum256([]byte(j.Account + "\x00" + j.IdempotencyKey))
	return Request(binary.BigEndian.Uint64(hash[:]))
}

// Repeats reports whether the minion has had a job before, under that id or another.
func (p *Past) Repeats(job ID, request Request) bool {
	made, _ := job.time()
	return slices.Contains(p.Recent, job) || slices.ContainsFunc(p.Begun, func(earlier Begun) bool {
		if earlier.Request != request {
			return false
		}
		then, _ := earlier.Job.time()
		return made.Sub(then).Abs() < RepeatWindow
	})
}

// Ended reports whether a job's delivery is over, as far as the minion knows. A nil Past knows nothing.
func (p *Past) Ended(job ID, delivery Delivery) bool {
	if p == nil {
		return false
	}
	_, open := slices.BinarySearch(p.Horizon.Open, job)
	return !open && cmp.Or(delivery.Joined, job) <= p.Horizon.Through || slices.Contains(p.Recent, job)
}
