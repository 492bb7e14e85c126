package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// A reading is the date and time that a wall clock shows. It is held as a time in UTC, where no hour is skipped or
// repeated.

// calendar returns its first time after the given one, or zero if it has no more.
type calendar func(after time.Time) time.Time

func readingAt(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// offsetHoldsUntil returns a later time before which the offset does not change, or zero if it never does.
func offsetHoldsUntil(from time.Time) time.Time {
	_, until := from.ZoneBounds()
	if !until.IsZero() && !until.After(from) {
		// ZoneBounds ends a leap year a day early, where it works from a rule.
		return from.Add(day)
	}
	return until
}

// reached returns when a zone's clocks first show a reading or a later one. For a reading that daylight
// saving skips that is the moment of the change, and for one that it repeats, the first of the two.
func reached(reading time.Time, zone *time.Location) time.Time {
	for from := reading.Add(-day).In(zone); ; {
		_, offset := from.Zone()
		until := offsetHoldsUntil(from)
		switch instant := reading.Add(-time.Duration(offset) * time.Second); {
		case instant.Before(from):
			return from.UTC()
		case until.IsZero() || instant.Before(until):
			return instant
		}
		from = until
	}
}

// inZone turns a calendar of readings into one of instants.
func inZone(readings calendar, zone *time.Location) calendar {
	return func(after time.Time) time.Time {
		for reading := readings(readingAt(after, zone)); !reading.IsZero(); reading = readings(reading) {
			if instant := reached(reading, zone); instant.After(after) {
				return instant
			}
		}
		return time.Time{}
	}
}

func earliest(calendars []calendar) calendar {
	return func(after time.Time) (first time.Time) {
		for _, next := range calendars {
			if at := next(after); !at.IsZero() && (first.IsZero() || at.Before(first)) {
				first = at
			}
		}
		return first
	}
}

// leapSearchYears reaches the next 29 February, and the next fifth Monday of a February.
const leapSearchYears = 40

// parseCron uses the library only in UTC. In a zone with daylight saving, its Next returns a repeated time twice, and
// misses a time that is skipped at midnight or by half an hour.
func parseCron(text string, zone *time.Location) (calendar, error) {
	if strings.Contains(text, "=") {
		return nil, errors.New("cannot name a zone: use timezone")
	}
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor |
		cron.DowOrDom | cron.DomL | cron.DowNth)
	parsed, err := parser.Parse(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf("must have five fields, such as '*/15 * * * *': %.200s", err.Error())
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("must have five fields, such as '*/15 * * * *'; for an interval use seconds, " +
			"minutes, hours or days")
	}
	fields.Location, fields.MaxSearchYears = time.UTC, leapSearchYears
	if fields.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("names a day that never comes")
	}
	return inZone(fields.Next, zone), nil
}
