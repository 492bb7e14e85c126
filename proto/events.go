package proto

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"brine/internal/value"
	"brine/jobs"
)

// Limits on an event that a minion sends.
const (
	MaxEventTag = 512
	// MaxEventData bounds its packed data.
	MaxEventData = 256 << 10
)

// EventID is random. It lets the master distinguish a resent event from a new one.
type EventID [16]byte

// Event asks the master to publish an event as the session's minion. The reply is an Ack
// or an EventLater. A minion sends its next event only after the Ack.
type Event struct {
	ID  EventID `msgpack:"id"`
	Tag string  `msgpack:"tag"`
	// Data is a packed value.
	Data []byte `msgpack:"data"`
	// Job is the job that sent it, if one did.
	Job jobs.ID `msgpack:"job,omitempty"`
	// OfState marks the result of a state. Tag is then only a suffix, and the master builds the full tag.
	OfState bool `msgpack:"of_state,omitempty"`
}

// EventLater says that the minion is over its rate, and when to send the event again.
type EventLater struct {
	Wait time.Duration `msgpack:"wait"`
}

// Kind implements Message.
func (*Event) Kind() Kind { return kindEvent }

// Kind implements Message.
func (*EventLater) Kind() Kind { return kindEventLater }

// validate leaves the rest to Check, so that a bad event is refused and does not end the link at every resend.
func (e *Event) validate() error { return checkLabels(string(e.Job)) }

func (*EventLater) validate() error { return nil }

// Check says why no master would publish the event. Both ends call it.
func (e *Event) Check() error {
	if e.Job != "" || e.OfState {
		if _, err := jobs.ParseID(string(e.Job)); err != nil {
			return err
		}
	}
	switch {
	case e.Tag == "":
		return errors.New("an event needs a tag, such as myco/deploy/done")
	case len(e.Tag) > MaxEventTag:
		return fmt.Errorf("a tag has at most %d bytes, and this one has %d", MaxEventTag, len(e.Tag))
	case !utf8.ValidString(e.Tag) || strings.ContainsFunc(e.Tag,
		func(char rune) bool { return !unicode.IsPrint(char) }):
		return fmt.Errorf("the tag %.80q has a character that cannot be seen: remove it", e.Tag)
	case !e.OfState && isMastersTag(e.Tag):
		return fmt.Errorf("tags under salt/ are the master's alone: start %.80q with a name of your own, "+
			"such as myco/", e.Tag)
	case len(e.Data) > MaxEventData:
		return fmt.Errorf("an event's data has at most %d KiB, and this has %d bytes: send less, "+
			"such as only some grains", MaxEventData>>10, len(e.Data))
	}
	return value.CheckPacked(e.Data, MaxFields)
}

// isMastersTag reports whether a tag is reserved for the master. It includes the spellings that a consumer which
// normalizes tags would take for a reserved one.
func isMastersTag(tag string) bool {
	slashed := strings.NewReplacer(`\`, "/", " ", "").Replace(tag)
	for _, spelling := range []string{slashed, path.Clean("/" + slashed)} {
		if first, _, _ := strings.Cut(strings.TrimLeft(spelling, "/"), "/"); strings.EqualFold(first, "salt") {
			return true
		}
	}
	return false
}
