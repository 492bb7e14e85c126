package jobs

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestRelease(t *testing.T) {
	now := time.Unix(1000, 0)
	for _, c := range []struct {
		job      Job
		presence Presence
		want     Delivery
	}{
		{Job{Timeout: time.Minute}, Connected, Delivery{State: Sent, StartBy: now.Add(time.Minute), Journal: "j"}},
		{Job{}, Connected, Delivery{State: Sent, StartBy: now.Add(time.Second), Journal: "j"}},
		{Job{Timeout: time.Minute}, Returning, Delivery{State: Queued, StartBy: now.Add(time.Minute)}},
		{Job{Timeout: time.Minute}, Absent, Delivery{State: Expired}},
		{Job{Timeout: time.Minute, DeliverWithin: time.Hour}, Absent, Delivery{State: Queued, StartBy: now.Add(time.Hour)}},
	} {
		if got := c.job.Release(c.presence, "j", now); got != c.want {
			t.Errorf("presence %d: got %v, want %v", c.presence, got, c.want)
		}
	}
}

func TestSettleInEveryCase(t *testing.T) {
	now := time.Unix(1000, 0)
	deliveries := []Delivery{{State: Queued}}
	for _, startBy := range []time.Time{now.Add(-1), now} {
		deliveries = append(deliveries,
			Delivery{State: Queued, StartBy: startBy},
			Delivery{State: Sent, StartBy: startBy, Journal: "old"},
			Delivery{State: Sent, StartBy: startBy, Journal: "old", Cancel: true},
			Delivery{State: Running, StartBy: startBy, Journal: "old", Started: true},
			Delivery{State: Lost, StartBy: startBy, Journal: "old"},
			Delivery{State: Lost, StartBy: startBy, Journal: "old", Started: true})
	}
	for _, before := range deliveries {
		for bits := range 6 {
			minion := Knowledge{Journal: "new", SameJournal: bits%2 == 1, Held: bits >= 2, Started: bits >= 4}
			after, publish := before.Settle(minion, now)
			// A job that a minion holds was sent, whatever a store that has gone back in time says.
			wasSent := before.State != Queued || minion.Held && !before.AwaitsTurn()
			for promise, broken := range map[string]bool{
				"a job that may have run is not sent again":  publish && wasSent && (!minion.SameJournal || minion.Held || before.Started),
				"only the minion expires what was sent":      wasSent && after.State == Expired,
				"a late job is not sent for the first time":  publish && !wasSent && now.After(before.StartBy),
				"a rollout alone releases its targets":       before.AwaitsTurn() && (publish || !after.AwaitsTurn()),
				"what is open is held or published":          after.State.Open() && !after.AwaitsTurn() && !publish && (!wasSent || !minion.Held),
				"what is held stays open":                    wasSent && minion.Held && !after.InFlight(),
				"what is in flight names the journal now":    (publish || after.InFlight()) && (after.Journal != "new" || !after.InFlight()),
				"a cancellation and a start are remembered":  after.InFlight() && after.Cancel != before.Cancel || before.Started && !after.Started,
				"what has ended needs no further settlement": !after.State.Open() && after.Unsettled(),
			} {
				if broken {
					t.Errorf("%s: %+v with %+v became %+v, publish %t", promise, before, minion, after, publish)
				}
			}
		}
	}
}

// A minion that runs whatever its journal lacks, and may lose messages and journals.
func TestSettleNeverRunsAJobTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := time.Unix(1000, 0)
		delivery, journal, journalled, runs := Delivery{State: Queued, StartBy: now}, JournalID("j"), false, 0
		t.Repeat(map[string]func(*rapid.T){
			"wipe": func(*rapid.T) { journal, journalled = journal+"'", false },
			"give up": func(*rapid.T) {
				if delivery.InFlight() {
					delivery.State = Lost
				}
			},
			"attach": func(t *rapid.T) {
				if !delivery.Unsettled() {
					return
				}
				var publish bool
				delivery, publish = delivery.Settle(Knowledge{Journal: journal, SameJournal: delivery.Journal == journal, Held: journalled}, now)
				if publish && !journalled && rapid.Bool().Draw(t, "arrives") {
					journalled = true
					runs++
				}
			},
			"": func(t *rapid.T) {
				if runs > 1 {
					t.Fatal("the job ran twice")
				}
			},
		})
	})
}
