package syndic

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"brine/jobs"
	"brine/proto"
)

// published returns what a syndic gets of the messages that add queues at one moment.
func published(t *testing.T, add func(*outbox)) (relays []*proto.Relay, largest int) {
	synctest.Test(t, func(t *testing.T) {
		add(&outbox{publish: func(message proto.Encoded) {
			relay := &proto.Relay{}
			if err := proto.Unmarshal(message.Body, relay); err != nil {
				t.Error(err)
			}
			relays, largest = append(relays, relay), max(largest, proto.EnvelopeSize+len(message.Body))
		}})
		time.Sleep(2 * linger)
	})
	return relays, largest
}

func jobOf(id jobs.ID, words ...string) proto.Encoded {
	return proto.Encode(&proto.Job{Key: jobs.Key{ID: id}, Call: jobs.Call{Function: "cmd.run", Words: words}})
}

func TestAJobForAWholeSiteTakesFewMessages(t *testing.T) {
	var site []jobs.MinionID
	for i := range 9000 {
		site = append(site, jobs.MinionID(fmt.Sprintf("web%d.paris.example.com", i)))
	}
	for _, test := range []struct{ word, messages, size int }{{10, 16, proto.ChunkSize}, {jobs.MaxWordBytes, 1, proto.MaxMessage}} {
		job := jobOf("20310405060708000001", strings.Repeat("x", test.word))
		relays, largest := published(t, func(box *outbox) {
			for _, id := range site {
				box.add(id, job)
			}
		})
		var reached []jobs.MinionID
		for _, relay := range relays {
			reached = append(reached, relay.Minions...)
		}
		if len(relays) > test.messages || largest > test.size || !slices.Equal(reached, site) {
			t.Errorf("a word of %d bytes: %d messages of up to %d bytes reach %d minions", test.word, len(relays), largest, len(reached))
		}
	}
}

func TestJobsKeepTheirOrderAndComeFirst(t *testing.T) {
	const first, second = "20310405060708000001", "20310405060708000002"
	relays, _ := published(t, func(box *outbox) {
		for _, id := range []jobs.MinionID{"a", "b"} {
			if id == "b" {
				box.add(id, jobOf(first))
			}
			box.add(id, jobOf(second))
			box.add(id, proto.Encode(&proto.Cancel{Job: jobs.Key{ID: second}, Function: "cmd.run"}))
		}
	})
	var got []string
	for _, relay := range relays {
		what := jobs.ID("cancel")
		if relay.Job != nil {
			what = relay.Job.Key.ID
		}
		got = append(got, fmt.Sprint(what, relay.Minions))
	}
	if want := []string{first + "[b]", second + "[a b]", "cancel[a b]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
