package events

import (
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// doubtfulStore reports a fault after each commit while it is failing.
type doubtfulStore struct {
	store.Store
	failing bool
}

func (s *doubtfulStore) Commit(batch *store.Batch) error {
	err := s.Store.Commit(batch)
	if s.failing {
		return store.ErrUncertain
	}
	return err
}

func openStore(t *testing.T) *doubtfulStore {
	kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = kept.Close() })
	return &doubtfulStore{Store: kept}
}

func send(intake *Intake, id jobs.MinionID, number byte, tag string) proto.Message {
	replies := make(chan proto.Message, 1)
	intake.Take(id, &proto.Event{ID: proto.EventID{number}, Tag: tag, Data: value.PackText("x")}, func(reply proto.Message) { replies <- reply })
	return <-replies
}

func (b *Bus) tags() (tags []string) {
	for _, event := range b.history.events {
		tags = append(tags, event.Tag)
	}
	return tags
}

func TestAnEventIsPublishedOnce(t *testing.T) {
	var bus Bus
	kept := openStore(t)
	first, restarted := NewIntake(IntakeConfig{Bus: &bus, Store: kept}), NewIntake(IntakeConfig{Bus: &bus, Store: kept})
	for _, reply := range []proto.Message{send(first, "a", 1, "one"), send(first, "a", 1, "one"), send(restarted, "a", 1, "one"), send(restarted, "b", 1, "two")} {
		if _, acknowledged := reply.(*proto.Ack); !acknowledged {
			t.Errorf("the reply is %#v", reply)
		}
	}
	kept.failing = true
	if refusal, _ := send(restarted, "a", 2, "three").(*proto.Refusal); refusal == nil || refusal.Code != proto.CodeUnavailable {
		t.Errorf("with a failing store the refusal is %v", refusal)
	}
	kept.failing = false
	send(restarted, "a", 2, "three")
	send(restarted, "a", 2, "three")
	if refusal, _ := send(restarted, "a", 3, "Salt/auth").(*proto.Refusal); refusal == nil || refusal.Code != proto.CodeForbidden {
		t.Errorf("for the master's tag the refusal is %v", refusal)
	}
	if got := bus.tags(); !slices.Equal(got, []string{"one", "two", "three"}) {
		t.Errorf("the events are %q", got)
	}
}

// forgetfulStore has no marks.
type forgetfulStore struct{ store.Store }

func (forgetfulStore) Row(store.TableName, string) ([]byte, error) { return nil, store.ErrNotFound }
func (forgetfulStore) Commit(*store.Batch) error                   { return nil }

func TestEachMinionHasItsOwnRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bus Bus
		intake := NewIntake(IntakeConfig{Bus: &bus, Store: forgetfulStore{}})
		for range sendBurst {
			send(intake, "a", 0, "t")
		}
		later, _ := send(intake, "a", 0, "t").(*proto.EventLater)
		if send(intake, "b", 0, "t"); later == nil || len(bus.history.events) != sendBurst+1 {
			t.Fatalf("got %v after %d events", later, len(bus.history.events))
		}
		time.Sleep(later.Wait)
		if send(intake, "a", 0, "t"); len(bus.history.events) != sendBurst+2 {
			t.Error("the wait was not enough")
		}
	})
}
