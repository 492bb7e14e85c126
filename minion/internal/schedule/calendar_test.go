package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	cron "github.com/netresearch/go-cron"

	"brine/internal/value"
)

// Lord Howe shifts by half an hour, Santiago and Havana at midnight, Troll by two hours, and Apia skipped a day in 2011.
var zones = []string{"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Antarctica/Troll", "Pacific/Apia"}

func mustZone(t *testing.T, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func between(next calendar, from, to time.Time) (times []int64) {
	for at := next(from); !at.After(to); at = next(at) {
		times = append(times, at.Unix())
	}
	return times
}

// watchClock is the model: someone who looks at the clock each minute, and runs the job if it has got past one of its times for the first time.
func watchClock(zone *time.Location, from, to time.Time, matches func(hour, minute int) bool) (times []int64) {
	shown := func(at time.Time) time.Time {
		at = at.In(zone)
		return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), 0, 0, time.UTC)
	}
	latest := shown(from)
	for at := from; !at.After(to); at = at.Add(time.Minute) {
		due := false
		for latest.Before(shown(at)) {
			latest = latest.Add(time.Minute)
			due = due || matches(latest.Hour(), latest.Minute())
		}
		if due {
			times = append(times, at.Unix())
		}
	}
	return times
}

func TestATimeThatIsSkippedOrRepeatedRunsOnce(t *testing.T) {
	random, libraryErrs := rand.New(rand.NewPCG(8, 8)), false
	for _, name := range zones {
		zone := mustZone(t, name)
		for change := time.Date(2010, 1, 1, 0, 0, 0, 0, zone); ; {
			if change = offsetHoldsUntil(change); change.IsZero() || change.Year() > 2027 {
				break
			}
			from, to := change.Add(-2*day), change.Add(2*day)
			hour, minute, step := (change.Hour()+22+random.IntN(4))%24, random.IntN(4)*15, 1+random.IntN(40)
			daily, _ := parseCron(fmt.Sprintf("%d %d * * *", minute, hour), zone)
			when, _ := parseWhen(value.Text(fmt.Sprintf("%d:%02d", hour, minute)), zone)
			often, _ := parseCron(fmt.Sprintf("*/%d * * * *", step), zone)
			want := watchClock(zone, from, to, func(h, m int) bool { return h == hour && m == minute })
			if got := between(daily, from, to); !slices.Equal(got, want) || !slices.Equal(between(when, from, to), want) {
				t.Fatalf("%d:%02d around %v: cron gives %v and when %v, want %v", hour, minute, change, got, between(when, from, to), want)
			}
			if !slices.Equal(between(often, from, to), watchClock(zone, from, to, func(_, m int) bool { return m%step == 0 })) {
				t.Fatalf("*/%d is wrong around %v", step, change)
			}
			if !libraryErrs {
				direct, _ := cron.ParseStandard(fmt.Sprintf("TZ=%s %d %d * * *", name, minute, hour))
				libraryErrs = !slices.Equal(between(direct.Next, from, to), want)
			}
		}
	}
	if !libraryErrs {
		t.Error("the library gets all of these right by itself, so parseCron can give it the zone")
	}
}

func TestTheLastDayOfALeapYear(t *testing.T) {
	zone := mustZone(t, "Europe/Paris")
	next, _ := parseCron("0 12 * * *", zone)
	if got := between(next, time.Date(2040, 12, 30, 0, 0, 0, 0, zone), time.Date(2041, 1, 3, 0, 0, 0, 0, zone)); len(got) != 4 {
		t.Fatalf("four days gave %v", got)
	}
}

func TestTheSchedulerRunsOnceInARepeatedHour(t *testing.T) {
	onHost(t, "", func(h *host) {
		// 00:00 in New York on the day that 01:00 to 02:00 comes twice.
		h.step(time.Until(time.Date(2000, 10, 29, 4, 0, 0, 0, time.UTC)))
		h.must(h.Add("a", yaml(t, "{function: t.ping, cron: '30 1 * * *', timezone: America/New_York}"), persist))
		pass(130 * time.Minute)
		h.restart(0)
		pass(25 * time.Hour)
		h.want("a@1h30m0s", "a@26h30m0s")
	})
}
