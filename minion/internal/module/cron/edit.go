package cron

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

const lineBreaks = "\r\n\x00"

// timeField is one of a job's times, with the values that random picks from.
type timeField struct {
	name      string
	low, high int
}

func timeFields() []timeField {
	// Every month has 28 days.
	return []timeField{{"minute", 0, 59}, {"hour", 0, 23}, {"daymonth", 1, 28}, {"month", 1, 12}, {"dayweek", 0, 6}}
}

// resolve returns the text for a field that now has old. A random value, once picked, stays.
func (f timeField) resolve(wanted, old string) (string, error) {
	wanted = strings.ToLower(strings.TrimSpace(wanted))
	from, to, isRange := strings.Cut(wanted, ":")
	switch {
	case wanted == "random" && old != "*":
		return old, nil
	case wanted == "random":
	case isRange:
		first, firstErr := strconv.ParseUint(from, 10, 8)
		last, lastErr := strconv.ParseUint(to, 10, 8)
		if firstErr != nil || lastErr != nil {
			return "", fmt.Errorf("a range for %s must be two numbers, such as '0:30'", f.name)
		}
		f.low, f.high = int(min(first, last)), int(max(first, last))
		if picked, err := strconv.Atoi(old); err == nil && picked >= f.low && picked <= f.high {
			return old, nil
		}
	case wanted == "" || strings.Trim(wanted, "abcdefghijklmnopqrstuvwxyz0123456789*,/~-") != "":
		return "", fmt.Errorf("%s must be one field of a crontab, such as 5, '*/10' or '1,15', not %.40q", f.name, wanted)
	default:
		return wanted, nil
	}
	return strconv.Itoa(f.low + rand.IntN(f.high-f.low+1)), nil
}

// identify returns the job that a call names, without its times.
func identify(call *oldstate.Call) (*job, error) {
	wanted := &job{command: strings.TrimSpace(call.Name), identifier: strings.TrimSpace(call.Text("identifier"))}
	if call.Value("identifier") == value.Bool(false) {
		wanted.identifier = wanted.command
	}
	switch {
	case wanted.command == "" || strings.ContainsAny(wanted.command, lineBreaks):
		return nil, errors.New("a cron job's command must be one line: join its lines with ; or put them in a script")
	case strings.ContainsAny(wanted.identifier, lineBreaks):
		return nil, errors.New("identifier must be one line")
	}
	return wanted, nil
}

func (j *job) identifies(e entry) bool {
	return e.job != nil && j.identifier != "" && e.job.identifier == j.identifier
}

// adopts matches a job that has no identifier by its command.
func (j *job) adopts(e entry) bool {
	return e.job != nil && e.job.identifier == "" && e.job.command == j.command
}

func (j *job) schedule(call *oldstate.Call, old []string) error {
	if special := call.Text("special"); special != "" {
		if len(special) < 2 || special[0] != '@' || strings.Trim(special[1:], "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return fmt.Errorf("special must be a word such as '@daily' or '@reboot', not %.40q", special)
		}
		j.times = []string{special}
		return nil
	}
	fields := timeFields()
	if len(old) != len(fields) {
		old = slices.Repeat([]string{"*"}, len(fields))
	}
	for i, field := range fields {
		text, err := field.resolve(call.Text(field.name), old[i])
		if err != nil {
			return err
		}
		j.times = append(j.times, text)
	}
	return nil
}

func setJob(call *oldstate.Call, t *table) (string, error) {
	wanted, err := identify(call)
	if err != nil {
		return "", err
	}
	at, old := slices.IndexFunc(t.entries, wanted.identifies), &job{}
	if at < 0 {
		at = slices.IndexFunc(t.entries, wanted.adopts)
	}
	if at >= 0 {
		old = t.entries[at].job
	}
	wanted.disabled, wanted.comment = call.Bool("commented"), old.comment
	if call.Has("comment") {
		wanted.comment = plainComment(call.Text("comment"))
	}
	if strings.Contains(wanted.comment, identifierMark) {
		return "", errors.New("comment must not hold " + identifierMark + "; give identifier")
	}
	if err := wanted.schedule(call, old.times); err != nil {
		return "", err
	}

	switch {
	case at < 0:
		t.insert(wanted.entry(), func(e entry) bool { return e.job != nil && len(e.job.times) < len(wanted.times) })
		return "added", nil
	case slices.Equal(wanted.entry().lines, old.entry().lines):
		return "", nil
	default:
		t.entries[at] = wanted.entry()
		return "updated", nil
	}
}

func removeJob(call *oldstate.Call, t *table) (string, error) {
	unwanted, err := identify(call)
	if err != nil {
		return "", err
	}
	special := call.Text("special")
	return t.remove(func(e entry) bool {
		return (unwanted.identifies(e) || unwanted.adopts(e)) && (special == "" || e.job.times[0] == special)
	}), nil
}

func setVariable(call *oldstate.Call, t *table) (string, error) {
	name, text := call.Name, cmp.Or(call.Text("value"), `""`)
	switch {
	case name == "" || strings.ContainsAny(name, "=#@ \t"+lineBreaks):
		return "", errors.New("name must be that of a variable, such as MAILTO")
	case strings.ContainsAny(text, lineBreaks):
		return "", errors.New("value must be one line")
	}
	wanted := entry{lines: []string{name + "=" + text}, variable: name}
	if !slices.ContainsFunc(t.entries, func(e entry) bool { return e.variable == name }) {
		// A variable applies only to the jobs below it.
		t.insert(wanted, func(e entry) bool { return e.job != nil })
		return "added", nil
	}
	var done string
	for i, e := range t.entries {
		if e.variable == name && e.lines[0] != wanted.lines[0] {
			t.entries[i], done = wanted, "updated"
		}
	}
	return done, nil
}

func removeVariable(call *oldstate.Call, t *table) (string, error) {
	return t.remove(func(e entry) bool { return e.variable != "" && e.variable == strings.TrimSpace(call.Name) }), nil
}
