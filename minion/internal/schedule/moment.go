package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"brine/internal/value"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// moment is a date, or else a time of each day or week.
type moment struct {
	date time.Time
	// period is 0 for a date. offset counts from midnight, or from Monday's.
	period, offset time.Duration
	zone           *time.Location
}

func parseMoment(given value.Value, zone *time.Location) (moment, error) {
	text, _ := given.(value.Text)
	words := strings.Fields(strings.ToUpper(strings.ReplaceAll(string(text), ",", " ")))
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07:00"} {
		if date, err := time.Parse(layout, strings.Join(words, " ")); err == nil {
			return moment{date: date, zone: zone}, nil
		}
	}
	m := moment{period: day, zone: zone}
	for days := range 7 {
		name := strings.ToUpper(time.Weekday((days + 1) % 7).String())
		if len(words) > 0 && (words[0] == name || words[0] == name[:3]) {
			m.period, m.offset, words = week, time.Duration(days)*day, words[1:]
			break
		}
	}
	rest := strings.NewReplacer(" AM", "AM", " PM", "PM").Replace(strings.Join(words, " "))
	for _, clock := range []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM", "3PM", ""} {
		if read, err := time.Parse(clock, rest); err == nil && (rest != "" || m.period == week) {
			m.offset += read.Sub(read.Truncate(day))
			return m, nil
		}
		for _, date := range []string{"2006-01-02T", "2006-01-02 ", "1/2/2006 ", "Jan 2 2006 ", "January 2 2006 "} {
			if read, err := time.Parse(strings.TrimSpace(date+clock), rest); err == nil {
				return moment{date: reached(read, zone), zone: zone}, nil
			}
		}
	}
	return moment{}, fmt.Errorf("must be a time in quotes, such as '17:00', 'Monday 5:00pm' or '2031-04-05 17:00', "+
		"and not %.60s", value.Repr(given))
}

// parseFormatted reads a date by one of strptime's formats.
func parseFormatted(text, format string, zone *time.Location) (moment, error) {
	fields := []string{
		"%Y", "2006", "%y", "06", "%m", "01", "%d", "02", "%b", "Jan", "%B", "January",
		"%H", "15", "%I", "03", "%M", "04", "%S", "05", "%p", "PM",
	}
	literal := format
	for i := 0; i < len(fields); i += 2 {
		literal = strings.ReplaceAll(literal, fields[i], "")
	}
	if strings.Trim(literal, " T-/:.,") != "" {
		return moment{}, errors.New("has a once_fmt with more than %Y %y %m %d %b %B %H %I %M %S %p and punctuation")
	}
	read, err := time.Parse(strings.NewReplacer(fields...).Replace(format), strings.ToUpper(text))
	if err != nil || read.Year() == 0 {
		return moment{}, fmt.Errorf("must be a date in the form %.60q, and not %.60q", format, text)
	}
	return moment{date: reached(read, zone), zone: zone}, nil
}

// next is the moment's calendar.
func (m moment) next(after time.Time) time.Time {
	if m.period == 0 {
		if m.date.After(after) {
			return m.date
		}
		return time.Time{}
	}
	return inZone(func(after time.Time) time.Time {
		// Truncate counts from the zero time, which is a Monday.
		reading := after.Truncate(m.period).Add(m.offset)
		if !reading.After(after) {
			reading = reading.Add(m.period)
		}
		return reading
	}, m.zone)(after)
}

// compare is positive if now is past the moment, in this day or week, and 0 during its second.
func (m moment) compare(now time.Time) int {
	now = now.Truncate(time.Second)
	if m.period == 0 {
		return now.Compare(m.date)
	}
	reading := readingAt(now, m.zone)
	return reading.Compare(reading.Truncate(m.period).Add(m.offset))
}

// condition reports whether an entry may run now.
type condition func(now time.Time) bool

func (c condition) not() condition { return func(now time.Time) bool { return !c(now) } }

func parseRange(given value.Value, zone *time.Location) (condition, error) {
	fields, _ := given.(*value.Map)
	first, hasStart := fields.Get("start")
	last, hasEnd := fields.Get("end")
	invert, hasInvert := fields.Get("invert")
	if _, isFlag := invert.(value.Bool); !hasStart || !hasEnd || hasInvert && !isFlag || fields.Len() > 3 ||
		fields.Len() == 3 && !hasInvert {
		return nil, errors.New("must have start and end, and may have invert, such as {start: '8:00am', end: '5:00pm'}")
	}
	start, err := parseMoment(first, zone)
	if err != nil {
		return nil, fmt.Errorf("has a start that %w", err)
	}
	end, err := parseMoment(last, zone)
	switch {
	case err != nil:
		return nil, fmt.Errorf("has an end that %w", err)
	case start.period != end.period:
		return nil, errors.New("must have a start and an end of one kind: two dates, two weekdays or two times of day")
	case start.offset == end.offset && !end.date.After(start.date):
		return nil, errors.New("must end after it starts")
	}
	within := condition(func(now time.Time) bool {
		if end.offset < start.offset {
			return start.compare(now) >= 0 || end.compare(now) <= 0
		}
		return start.compare(now) >= 0 && end.compare(now) <= 0
	})
	if invert == value.Bool(true) {
		return within.not(), nil
	}
	return within, nil
}
