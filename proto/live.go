package proto

import (
	"errors"

	"brine/jobs"
)

// MaxOutput bounds the data of one Output.
const MaxOutput = 32 << 10

// Follow asks a minion to stream a job's output, starting with the oldest that it still has.
type Follow struct {
	Job jobs.Key `msgpack:"job"`
}

// Output is a piece of what a running job has written. The minion sends the next
// after the Ack, and stops at CodeNotFound, which means that nobody is watching.
// Nothing stores it: the result has the output too.
type Output struct {
	Job jobs.Key `msgpack:"job"`
	// Offset is the position of Data in the job's whole output. It reveals gaps and repeats.
	Offset int64  `msgpack:"offset"`
	Data   []byte `msgpack:"data"`
}

// Kind implements Message.
func (*Follow) Kind() Kind { return kindFollow }

// Kind implements Message.
func (*Output) Kind() Kind { return kindOutput }

func (f *Follow) validate() error { return f.Job.Validate() }

func (o *Output) validate() error {
	if o.Offset < 0 || o.Offset > 1<<60 || len(o.Data) > MaxOutput {
		return errors.New("the offset or the size is out of range")
	}
	return o.Job.Validate()
}
