package jobs

import (
	"fmt"
	"strings"
	"time"
)

const (
	idLength = 20
	idLayout = "20060102150405.000000"
)

// ID is a job's id: a UTC time to the microsecond, as 20 digits.
type ID string

// ParseID checks that text is a job id.
func ParseID(text string) (ID, error) {
	if _, ok := ID(text).time(); !ok {
		return "", fmt.Errorf("%.40q is not a job id: an id has 20 digits, such as 20310405060708123456", text)
	}
	return ID(text), nil
}

// NextID returns the id for a job made at now. It is greater than last, the
// origin's previous id, even if the clock has stepped back.
func NextID(last ID, now time.Time) ID {
	now = now.Truncate(time.Microsecond)
	if previous, ok := last.time(); ok && !now.After(previous) {
		now = previous.Add(time.Microsecond)
	}
	return ID(strings.Replace(now.UTC().Format(idLayout), ".", "", 1))
}

func (id ID) time() (time.Time, bool) {
	if len(id) != idLength || strings.Trim(string(id), "0123456789") != "" {
		return time.Time{}, false
	}
	parsed, err := time.Parse(idLayout, string(id[:14]+"."+id[14:]))
	return parsed, err == nil
}

// Key identifies a job. Ids are unique only within their origin.
type Key struct {
	ID ID `msgpack:"id"`
	// Origin is the minion that began the job by itself, or empty for the master.
	Origin MinionID `msgpack:"origin,omitempty"`
}

// ParseKey reads the form that String writes.
func ParseKey(text string) (Key, error) {
	id, origin, hasOrigin := strings.Cut(text, "@")
	var key Key
	var err error
	if key.ID, err = ParseID(id); err != nil {
		return Key{}, err
	}
	if hasOrigin {
		if key.Origin, err = ParseMinionID(origin); err != nil {
			return Key{}, err
		}
	}
	return key, nil
}

// String returns ID for the master's jobs and ID@ORIGIN for a minion's.
func (k Key) String() string {
	if k.Origin == "" {
		return string(k.ID)
	}
	return string(k.ID) + "@" + string(k.Origin)
}

// Validate checks a key that came from outside.
func (k Key) Validate() error {
	if _, err := ParseID(string(k.ID)); err != nil || k.Origin == "" {
		return err
	}
	_, err := ParseMinionID(string(k.Origin))
	return err
}
