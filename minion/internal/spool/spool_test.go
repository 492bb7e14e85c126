package spool

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/value"
	"brine/proto"
)

func add(t *testing.T, s *Spool, tags ...string) {
	t.Helper()
	for _, tag := range tags {
		if err := s.Add(proto.Event{Tag: tag, Data: value.PackText("x")}); err != nil {
			t.Fatal(err)
		}
	}
}

// drain runs a spool for an hour against a master that gives these answers, and then acknowledges.
func drain(t *testing.T, s *Spool, answers ...proto.Message) (tags []string, ids []proto.EventID) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	s.Start(ctx, func(_ context.Context, request proto.Message) (proto.Message, error) {
		tags, ids = append(tags, request.(*proto.Event).Tag), append(ids, request.(*proto.Event).ID)
		if len(tags) > len(answers) {
			return &proto.Ack{}, nil
		}
		if refusal, refuses := answers[len(tags)-1].(*proto.Refusal); refuses {
			return nil, refusal
		}
		return answers[len(tags)-1], nil
	})
	<-ctx.Done()
	s.Wait()
	return tags, ids
}

func TestAnEmptySpoolHasNoGoroutine(t *testing.T) {
	// The bubble does not end while it has one.
	synctest.Test(t, func(t *testing.T) {
		s, sent := New(t.TempDir(), zerolog.Nop()), 0
		s.Start(context.WithoutCancel(t.Context()), func(context.Context, proto.Message) (proto.Message, error) {
			sent++
			return &proto.Ack{}, nil
		})
		for want := 1; want <= 3; want++ {
			add(t, s, "a")
			if synctest.Wait(); sent != want {
				t.Errorf("sent %d of %d", sent, want)
			}
		}
	})
}

func TestEventsOutlastARestartAndGoInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "events")
		add(t, New(dir, zerolog.Nop()), "a", "b")
		restarted := New(dir, zerolog.Nop())
		add(t, restarted, "c")
		time.AfterFunc(30*time.Minute, func() { add(t, restarted, "d") })
		tags, ids := drain(t, restarted,
			&proto.EventLater{Wait: time.Second}, proto.Refuse(proto.CodeUnsupported, "old"), &proto.Ack{}, proto.Refuse(proto.CodeForbidden, "never"))
		if !slices.Equal(tags, []string{"a", "a", "a", "b", "c", "d"}) || len(slices.Compact(ids)) != 4 {
			t.Errorf("sent %q with the ids %x", tags, ids)
		}
		if tags, _ = drain(t, New(dir, zerolog.Nop())); tags != nil {
			t.Errorf("sent %q again", tags)
		}
	})
}

func TestADamagedEventIsPassedOverAndANewerOneKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(t.TempDir(), zerolog.Nop())
		add(t, s, "damaged", "good", "newer", "after")
		for number, content := range map[uint64][]byte{1: {format, 0xc1}, 3: {format + 1}} {
			if err := os.WriteFile(s.path(number), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if tags, _ := drain(t, s); !slices.Equal(tags, []string{"good"}) || len(s.waiting) != 2 {
			t.Errorf("sent %q, and kept %d", tags, len(s.waiting))
		}
	})
}

func TestAFullSpoolRefuses(t *testing.T) {
	s := New(t.TempDir(), zerolog.Nop())
	for number := range uint64(maxEvents - 1) {
		if err := os.WriteFile(s.path(number), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add(t, s, "last")
	if err := s.Add(proto.Event{Tag: "more", Data: value.PackText("x")}); err == nil || !strings.Contains(err.Error(), "2000 events") {
		t.Errorf("got %v", err)
	}
}
