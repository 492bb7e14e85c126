package filters

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"brine/internal/value"
)

// maxSeconds is the end of the year 9999.
const maxSeconds = 253402300799

type timeArgs struct {
	anyArgs
	Format string `arg:"format" default:"%Y-%m-%d"`
}

func timeFilters() table {
	return tableOf(pure("strftime", formatTime), pure("date_format", formatTime))
}

func formatTime(args *timeArgs) (value.Value, error) {
	moment, err := timeOf(args.Value)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	for rest := args.Format; ; {
		before, after, _ := strings.Cut(rest, "%")
		out.WriteString(before)
		code := strings.TrimPrefix(after, "-")
		if code == "" {
			return value.TextOrBytes(out.String() + rest[len(before):]), nil
		}
		field, known := timeField(moment, code[0])
		if !known {
			return nil, fmt.Errorf("the format has the unknown code %%%.1s; write %%%% for a percent sign", code)
		}
		if code != after {
			field = strings.TrimLeft(field[:len(field)-1], "0 ") + field[len(field)-1:]
		}
		out.WriteString(field)
		rest = code[1:]
	}
}

// timeOf reads None as now, a number as seconds since 1970, and a date in the local zone.
func timeOf(v value.Value) (time.Time, error) {
	if v == (value.None{}) || v == value.Text("now") || v == value.Text("today") {
		return time.Now(), nil
	}
	if value.IsScalar(v) {
		text := strings.TrimSpace(value.Str(v))
		if seconds, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(seconds) <= maxSeconds {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))), nil
		}
		layouts := []string{"2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2T15:04:05", time.RFC3339}
		for _, layout := range layouts {
			if moment, err := time.ParseInLocation(layout, strings.ReplaceAll(text, "/", "-"), time.Local); err == nil {
				return moment, nil
			}
		}
	}
	return time.Time{}, errors.New("the time must be None for now, seconds since 1970, " +
		"or a date such as 2031-04-05 or 2031-04-05 06:07:08")
}

func timeField(t time.Time, code byte) (string, bool) {
	year, week := t.ISOWeek()
	sinceMonday := (int(t.Weekday()) + 6) % 7
	switch code {
	case '%':
		return "%", true
	case 'n':
		return "\n", true
	case 't':
		return "\t", true
	case 'f':
		return fmt.Sprintf("%06d", t.Nanosecond()/1000), true
	case 's':
		return strconv.FormatInt(t.Unix(), 10), true
	case 'u':
		return strconv.Itoa(sinceMonday + 1), true
	case 'w':
		return strconv.Itoa(int(t.Weekday())), true
	case 'G':
		return strconv.Itoa(year), true
	case 'V':
		return fmt.Sprintf("%02d", week), true
	case 'U':
		return fmt.Sprintf("%02d", (t.YearDay()+6-int(t.Weekday()))/7), true
	case 'W':
		return fmt.Sprintf("%02d", (t.YearDay()+6-sinceMonday)/7), true
	}
	layout, known := map[byte]string{
		'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'e': "_2", 'j': "002",
		'H': "15", 'I': "03", 'M': "04", 'S': "05", 'p': "PM",
		'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'z': "-0700", 'Z': "MST",
		'F': time.DateOnly, 'T': time.TimeOnly, 'X': time.TimeOnly,
		'R': "15:04", 'D': "01/02/06", 'x': "01/02/06", 'c': time.ANSIC,
	}[code]
	return t.Format(layout), known
}
