package crontab

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// timeField is one of a job's five time fields, with the range that random picks from.
type timeField struct {
	name      string
	low, high int
}

func timeFields() []timeField {
	// A random day stops at 28, so that it exists in every month.
	return []timeField{
		{"minute", 0, 59}, {"hour", 0, 23}, {"daymonth", 1, 28}, {"month", 1, 12}, {"dayweek", 0, 6},
	}
}

// resolve returns the text to write for a field whose current text is old.
// A random value is picked only once, and kept from then on.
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
		return "", fmt.Errorf("%s must be one field of a crontab, such as 5, '*/10' or '1,15', not %.40q",
			f.name, wanted)
	default:
		return wanted, nil
	}
	return strconv.Itoa(f.low + rand.IntN(f.high-f.low+1)), nil
}

// schedule returns the time fields to write for a job whose current ones are old.
func (j Job) schedule(old []string) (times []string, err error) {
	if j.Special != "" {
		word, found := strings.CutPrefix(j.Special, "@")
		if !found || word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return nil, fmt.Errorf("special must be a word such as '@daily' or '@reboot', not %.40q", j.Special)
		}
		return []string{j.Special}, nil
	}
	fields := timeFields()
	if len(old) != len(fields) {
		old = slices.Repeat([]string{"*"}, len(fields))
	}
	for i, field := range fields {
		text, err := field.resolve(j.Times[i], old[i])
		if err != nil {
			return nil, err
		}
		times = append(times, text)
	}
	return times, nil
}
