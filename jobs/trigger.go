package jobs

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

const (
	maxScheduleName = 200
	maxMetadata     = 16 << 10
)

// Trigger says what made a minion begin a job with nobody asking. It is the minion's own claim.
type Trigger struct {
	// Schedule names an entry of the schedule, unless the job is that of startup_states.
	Schedule string `msgpack:"schedule,omitempty"`
	Startup  bool   `msgpack:"startup,omitempty"`
	// Metadata is a packed map, or empty.
	Metadata []byte `msgpack:"metadata,omitempty"`
}

// Validate checks a trigger, which may be nil, against the limits.
func (t *Trigger) Validate() error {
	switch {
	case t == nil:
		return nil
	case t.Startup != (t.Schedule == ""):
		return errors.New("a schedule's name cannot be empty")
	case len(t.Schedule) > maxScheduleName || !utf8.ValidString(t.Schedule) ||
		strings.ContainsFunc(t.Schedule, value.IsControl):
		return fmt.Errorf("a schedule's name is text of at most %d bytes, without control characters", maxScheduleName)
	case len(t.Metadata) > maxMetadata:
		return fmt.Errorf("metadata may take %d bytes, and this takes %d", maxMetadata, len(t.Metadata))
	case len(t.Metadata) > 0:
		return value.CheckPacked(t.Metadata, maxMetadata)
	default:
		return nil
	}
}

// User returns what listings show in the place of the job's user, and "" for nil.
func (t *Trigger) User() string {
	switch {
	case t == nil:
		return ""
	case t.Startup:
		return "schedule:__startup_states"
	default:
		return "schedule:" + t.Schedule
	}
}
