package machine

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCPUTimesLeaveOutTheSumAndTheGuests(t *testing.T) {
	got := parseCPUTimes("cpu 9 9 9 9 9 9 9 9\ncpu0 1 0 0 1 1 0 0 0 1 0\ncpu1 12 0 0 5 0 0 0 0\n")
	if !slices.Equal(got, []CPUTime{{Idle: 2, Total: 3}, {Idle: 5, Total: 17}}) {
		t.Errorf("got %v", got)
	}
}

func FuzzFormatTime(f *testing.F) {
	f.Add("cpu0 1 2 3 4 5 6 7 8\n")
	f.Fuzz(func(t *testing.T, text string) {
		parseCPUTimes(text)
		_, _ = FormatTime(text, time.Time{})
		format := "%Y-%m-%d %T Jan 100%%" + strings.ReplaceAll(text, "%", "%%")
		got, err := FormatTime(format, time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC))
		if got != "2020-01-02 03:04:05 Jan 100%"+text || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
