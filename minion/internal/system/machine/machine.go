// Package machine reports on the host as a whole: its kernel, boot time, load and processors.
//
// On Linux it reads /proc itself, because gopsutil's cpu package reads /proc/stat twice when the program starts,
// and that file grows with the number of cores.
package machine

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// CPUTime is the time that a processor has spent, in any one unit.
type CPUTime struct {
	Idle, Total float64
}

// Unsupported is the error for something that this operating system cannot tell or do.
func Unsupported(what, instead string) error {
	return fmt.Errorf("%s is not available on %s (%w): use %s", what, runtime.GOOS, errors.ErrUnsupported, instead)
}

// FormatTime writes a time in the format of strftime(3), and refuses a code that it does not know.
func FormatTime(format string, t time.Time) (string, error) {
	layouts := map[string]string{
		"Y": "2006", "y": "06", "m": "01", "d": "02", "e": "_2", "j": "002",
		"H": "15", "I": "03", "M": "04", "S": "05",
		"p": "PM", "a": "Mon", "A": "Monday", "b": "Jan", "B": "January", "z": "-0700", "Z": "MST",
		"%": "%", "F": time.DateOnly, "T": time.TimeOnly, "X": time.TimeOnly, "R": "15:04", "D": "01/02/06",
		"x": "01/02/06", "c": time.ANSIC,
	}
	var text strings.Builder
	for {
		plain, rest, found := strings.Cut(format, "%")
		text.WriteString(plain)
		if !found {
			return text.String(), nil
		}
		code := rest[:min(1, len(rest))]
		if layout, ok := layouts[code]; ok {
			text.WriteString(t.Format(layout))
		} else if code == "s" {
			text.WriteString(strconv.FormatInt(t.Unix(), 10))
		} else {
			return "", fmt.Errorf("%q is not supported in time_format: "+
				"use codes such as %%Y-%%m-%%d %%H:%%M:%%S", "%"+code)
		}
		format = rest[1:]
	}
}
