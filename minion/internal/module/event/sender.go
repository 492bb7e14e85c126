package event

import (
	"errors"

	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/secrets"
	"brine/minion/internal/spool"
	"brine/proto"
)

// Sender sends a minion's events.
type Sender struct {
	// Spool is nil under `minion call --local`.
	Spool *spool.Spool
	// Secrets are masked in tags and data.
	Secrets *secrets.Known
}

// StateResult sends the event of a state that has fire_event.
func (s Sender) StateResult(job jobs.ID, name string, result *value.Map) error {
	return s.add(proto.Event{Tag: name, Job: job, OfState: true}, value.NewMap().Set("ret", result))
}

func (s Sender) add(event proto.Event, data value.Value) (err error) {
	if s.Spool == nil {
		return errors.New("with --local there is no master to send an event to: " +
			"leave --local out, and the running minion sends it")
	}
	// Readers get the data inside the master's fields, which must not make it too deep.
	if _, err = value.Pack(value.NewList(value.NewList(data))); err != nil {
		return err
	}
	mask := s.Secrets.Mask()
	event.Tag = mask.Text(event.Tag)
	if event.Data, err = value.Pack(mask.Value(data)); err != nil {
		return err
	}
	return s.Spool.Add(event)
}
