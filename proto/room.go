package proto

import (
	"errors"

	"brine/jobs"
)

// AskAbove is the size of a return value past which its sender asks for Room first.
const AskAbove = 64 << 10

// CodeNoRoom means that the master's store cannot take a result now. Its sender asks for Room until it can.
const CodeNoRoom Code = "no_room"

// Room asks whether a large result may be sent. CodeNoRoom says not yet, and CodeNotFound that it is not wanted.
type Room struct {
	Job  jobs.Key `msgpack:"job"`
	Size int64    `msgpack:"size"`
	// Minion is for a syndic to name one of its own.
	Minion jobs.MinionID `msgpack:"minion,omitempty"`
	// Held turns the request into a notice that the syndic itself has no room for that minion's result.
	Held bool `msgpack:"held,omitempty"`
}

// Kind implements Message.
func (*Room) Kind() Kind { return kindRoom }

func (r *Room) validate() error {
	if r.Size < 0 || r.Size > MaxMessage {
		return errors.New("the size is out of range")
	}
	return errors.Join(r.Job.Validate(), checkLabels(string(r.Minion)))
}
