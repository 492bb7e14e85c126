package audit

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/store"
)

// running returns a log that runs until the test ends.
func running(t *testing.T, keep time.Duration) *Log {
	kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	l := New(kept, zerolog.Nop())
	ctx, stop := context.WithCancel(t.Context())
	go l.Run(ctx, func() time.Duration { return keep })
	t.Cleanup(func() {
		stop()
		synctest.Wait()
		_ = kept.Close()
	})
	return l
}

func (l *Log) all(t *testing.T, query Query) []api.AuditRecord {
	t.Helper()
	synctest.Wait()
	query.Limit = 10 * floodBurst
	page, err := l.Read(query)
	if err != nil {
		t.Fatal(err)
	}
	return page.Records
}

func TestAFloodIsCountedAndHidesNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, refusal := running(t, 0), api.Errorf(api.CodeDenied, "no")
		// This spends all but two of the burst without a commit for each.
		for range floodBurst - 2 {
			l.count(sourceOf(store.Audit{User: "ann"}, NotAllowed), 1)
		}
		for range 7 {
			_ = l.Refuse(store.Audit{User: "ann"}, NotAllowed, refusal)
		}
		_ = l.Refuse(store.Audit{User: "ann"}, BadPassword, refusal)
		_ = l.Refuse(store.Audit{User: "bob"}, NotAllowed, refusal)
		time.Sleep(3 * floodInterval)
		_ = l.Refuse(store.Audit{User: "ann"}, NotAllowed, refusal)

		var got []string
		for _, record := range slices.Backward(l.all(t, Query{})) {
			got = append(got, record.User+" "+record.Reason+" "+strings.Fields(record.Detail)[0])
		}
		want := []string{"ann not_allowed no", "ann not_allowed no", "ann bad_password no", "bob not_allowed no", "ann not_allowed 5", "ann not_allowed no"}
		if !slices.Equal(got, want) || l.Refusals()[NotAllowed] != floodBurst+7 {
			t.Errorf("the records are %q, and the counts %v", got, l.Refusals())
		}
	})
}

func TestARefusalNamesFewMinions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := running(t, 0)
		_ = l.Refuse(store.Audit{Minions: slices.Repeat([]jobs.MinionID{"web1"}, 5000)}, NotAllowed, api.Errorf(api.CodeDenied, "no"))
		if record := l.all(t, Query{})[0]; len(record.Minions) != maxRefusedIDs || !strings.Contains(record.Detail, "of 5000") {
			t.Errorf("it has %d minions, and says %q", len(record.Minions), record.Detail)
		}
	})
}

func TestOnlyAgePrunes(t *testing.T) {
	for keep, want := range map[time.Duration]int{0: 2, 3 * time.Hour: 1} {
		synctest.Test(t, func(t *testing.T) {
			l := running(t, keep)
			for _, action := range []string{"old", "new"} {
				_ = l.Do(store.Audit{Action: action}, func() error { return nil })
				time.Sleep(150 * time.Minute)
			}
			if records := l.all(t, Query{}); len(records) != want || records[0].Action != "new" {
				t.Errorf("keeping %v leaves %+v", keep, records)
			}
		})
	}
}

func TestOneUserWritesLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, long := running(t, 0), strings.Repeat("x", 1<<20)
		minions := slices.Repeat([]jobs.MinionID{jobs.MinionID(long[:250])}, 100)
		large := store.Audit{User: "eve", Words: []string{long}, Minions: minions}
		logins := 0
		for range 2 * floodBurst {
			_ = l.Refuse(large, NotAllowed, api.Errorf(api.CodeDenied, "no"))
			if l.WithinLimit(store.Audit{User: "eve", Action: "login"}) {
				logins++
			}
		}
		if refusals := len(l.all(t, Query{})); refusals > 20 || refusals == 0 || logins != floodBurst {
			t.Errorf("%d large refusals and %d logins have records of their own", refusals, logins)
		}
		time.Sleep(floodInterval)
		counted := l.all(t, Query{Action: "login"})
		if len(counted) != 1 || !strings.HasPrefix(counted[0].Detail, "1000 more") {
			t.Errorf("the other logins are recorded as %+v", counted)
		}
	})
}
