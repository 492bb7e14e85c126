package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"brine/internal/value"
	"brine/jobs"
)

// Limits on a schedule.
const (
	maxEntries   = 1000
	maxEntrySize = 256 << 10
	maxWhens     = 1000
	maxInterval  = 3650 * day
	maxSplay     = week
	// maxRunning is for one entry, and maxRunningInAll for the minion.
	maxRunning      = 100
	maxRunningInAll = 1000
)

// entry is a parsed definition. One with neither every nor calendar runs only through schedule.run_job.
type entry struct {
	job      Job
	every    time.Duration
	calendar calendar
	// timing identifies the entry's times, so that a change to them can be noticed.
	timing             string
	zone               *time.Location
	splayFrom, splayTo time.Duration
	conditions         []condition
	maxRunning         int
	runOnStart         bool
}

// reader takes an entry's options apart, and keeps the first fault.
type reader struct {
	options *value.Map
	err     error
}

func (r *reader) fail(option string, err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("%s %w", option, err)
	}
}

// read returns an option, or the zero value. Its error does not quote the value, which may be a secret.
func read[T value.Value](r *reader, option, kind string) T {
	given, found := r.options.Get(option)
	typed, ok := given.(T)
	if found && !ok {
		r.fail(option, fmt.Errorf("must be %s, and not %s", kind, given.TypeName()))
	}
	return typed
}

func (r *reader) text(option string) string { return string(read[value.Text](r, option, "text")) }

func (r *reader) flag(option string, usual bool) bool {
	if _, found := r.options.Get(option); !found {
		return usual
	}
	return bool(read[value.Bool](r, option, "True or False"))
}

func (r *reader) duration(option string, given value.Value, unit, most time.Duration) time.Duration {
	number, err := strconv.ParseFloat(value.Str(given), 64)
	if err == nil && number >= 0 && number <= float64(most/unit) {
		return time.Duration(number * float64(unit))
	}
	r.fail(option, fmt.Errorf("must be a number from 0 to %d", most/unit))
	return 0
}

// parse reads options that normalise has returned.
func parse(options *value.Map) (*entry, error) {
	if packed, err := value.Pack(options); err != nil || len(packed) > maxEntrySize {
		return nil, cmp.Or(err, fmt.Errorf("an entry may take %d bytes: put the data in a file", maxEntrySize))
	}
	r, e := &reader{options: options}, &entry{zone: time.Local}
	e.readJob(r)
	if name := r.text("timezone"); name != "" {
		zone, err := time.LoadLocation(name)
		if err != nil {
			return nil, fmt.Errorf("timezone %.60q is not known: use a name such as Europe/Paris, "+
				"and see that tzdata is installed", name)
		}
		e.zone = zone
	}
	e.readTimes(r)
	e.readSplay(r)
	e.readConditions(r)
	e.runOnStart = r.flag("run_on_start", false)
	r.flag("enabled", true)
	e.maxRunning = int(read[value.Int](r, "maxrunning", "a whole number"))
	if e.maxRunning < 1 || e.maxRunning > maxRunning {
		r.fail("maxrunning", fmt.Errorf("must be from 1 to %d", maxRunning))
	}
	if !r.flag("jid_include", true) {
		e.maxRunning = maxRunning
	}
	return e, r.err
}

func (e *entry) readJob(r *reader) {
	call, trigger := &e.job.Call, &jobs.Trigger{Schedule: r.text("name")}
	e.job.Trigger, e.job.Silent = trigger, !r.flag("return_job", true)
	call.Function = r.text("function")
	if args := read[*value.List](r, "args", "a list"); args != nil {
		for _, item := range args.Items {
			call.AddValue(item)
		}
	}
	for key, item := range read[*value.Map](r, "kwargs", "a map").All() {
		r.fail("kwargs is wrong:", call.AddKeyword(value.Str(key), item))
	}
	for _, option := range []string{"args", "kwargs"} {
		if given, found := r.options.Get(option); found && !value.FitsJSON(given) {
			r.fail(option, errors.New("must be what JSON can hold: text for keys, and no bytes"))
		}
	}
	if metadata := read[*value.Map](r, "metadata", "a map"); metadata != nil {
		// It is a part of what parse has packed.
		trigger.Metadata, _ = value.Pack(metadata)
	}
	r.err = cmp.Or(r.err, call.Validate(), trigger.Validate())
}

func (e *entry) readTimes(r *reader) {
	var ways []string
	units := []time.Duration{time.Second, time.Minute, time.Hour, day}
	for i, option := range []string{"seconds", "minutes", "hours", "days"} {
		if given, found := r.options.Get(option); found {
			e.every += r.duration(option, given, units[i], maxInterval)
			ways, e.timing = []string{option}, e.every.String()
		}
	}
	if ways != nil && e.every < time.Second {
		r.fail("the interval", errors.New("must be a second or more"))
	}
	for _, option := range []string{"cron", "when", "once"} {
		given, found := r.options.Get(option)
		if !found {
			continue
		}
		var err error
		switch option {
		case "cron":
			e.calendar, err = parseCron(r.text(option), e.zone)
		case "when":
			e.calendar, err = parseWhen(given, e.zone)
		default:
			e.calendar, err = parseOnce(r.text(option), r.text("once_fmt"), e.zone)
		}
		r.fail(option, err)
		ways, e.timing = append(ways, option), value.Repr(given)+e.zone.String()
	}
	if len(ways) > 1 {
		r.fail(strings.Join(ways, " and "), errors.New("cannot be used together: make an entry for each"))
	}
}

func parseWhen(given value.Value, zone *time.Location) (calendar, error) {
	list, isList := given.(*value.List)
	if !isList {
		list = value.NewList(given)
	}
	if len(list.Items) == 0 || len(list.Items) > maxWhens {
		return nil, fmt.Errorf("must have from 1 to %d times", maxWhens)
	}
	var calendars []calendar
	for _, item := range list.Items {
		at, err := parseMoment(item, zone)
		if err != nil {
			return nil, err
		}
		calendars = append(calendars, at.next)
	}
	return earliest(calendars), nil
}

func parseOnce(text, format string, zone *time.Location) (calendar, error) {
	if format != "" {
		at, err := parseFormatted(text, format, zone)
		return at.next, err
	}
	at, err := parseMoment(value.Text(text), zone)
	if err != nil || at.period != 0 {
		return nil, fmt.Errorf("must be a date and time, such as '2031-04-05T17:00:00', and not %.60q", text)
	}
	return at.next, nil
}

func (e *entry) readSplay(r *reader) {
	given, found := r.options.Get("splay")
	bounds, isMap := given.(*value.Map)
	if !isMap {
		if found {
			e.splayTo = r.duration("splay", given, time.Second, maxSplay)
		}
		return
	}
	start, hasStart := bounds.Get("start")
	end, hasEnd := bounds.Get("end")
	if hasStart && hasEnd {
		e.splayFrom = r.duration("splay's start", start, time.Second, maxSplay)
		e.splayTo = r.duration("splay's end", end, time.Second, maxSplay)
	}
	if !hasStart || !hasEnd || bounds.Len() != 2 || e.splayTo < e.splayFrom {
		r.fail("splay",
			errors.New("must be seconds, or a start and an end that is no less, such as {start: 10, end: 15}"))
	}
}

func (e *entry) readConditions(r *reader) {
	for _, option := range []string{"range", "skip_during_range"} {
		if given, found := r.options.Get(option); found {
			within, err := parseRange(given, e.zone)
			if r.fail(option, err); option != "range" {
				within = within.not()
			}
			e.conditions = append(e.conditions, within)
		}
	}
	for _, option := range []string{"after", "until"} {
		if given, found := r.options.Get(option); found {
			at, err := parseMoment(given, e.zone)
			if r.fail(option, err); at.period == week {
				r.fail(option, errors.New("must be a date or a time of day: for weekdays use range"))
			}
			passed := condition(func(now time.Time) bool { return at.compare(now) >= 0 })
			if option == "until" {
				passed = passed.not()
			}
			e.conditions = append(e.conditions, passed)
		}
	}
}
