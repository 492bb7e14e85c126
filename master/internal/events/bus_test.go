package events

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/value"
)

func TestAReaderWaitsAndGetsOnlyLaterEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bus Bus
		bus.Publish("earlier", 0, value.NewMap)
		first, second := bus.Follow(), bus.Follow()
		time.AfterFunc(time.Second, func() { bus.Publish("later", 0, value.NewMap) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for _, reader := range []*Reader{first, second} {
			events, missed, err := reader.Read(ctx)
			if err != nil || missed != 0 || len(events) != 1 || events[0].Tag != "later" {
				t.Fatalf("got %v, missed %d: %v", events, missed, err)
			}
			if data := value.AppendJSON(nil, events[0].Data(), -1); !strings.Contains(string(data), `"2000-01-01T00:00:01.000000"`) {
				t.Errorf("the data is %s", data)
			}
		}
		if _, _, err := first.Read(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestASlowReaderIsToldWhatItMissed(t *testing.T) {
	for _, c := range []struct{ payload, published, kept int }{
		{0, maxEvents + 10, maxEvents},
		{maxBytes/4 - baseSize, 10, 4},
		{2 * maxBytes, 3, 1},
	} {
		var bus Bus
		reader := bus.Follow()
		for i := range c.published {
			bus.Publish(strconv.Itoa(i), c.payload, value.NewMap)
		}
		next, kept := 0, 0
		for next < c.published {
			events, missed, _ := reader.Read(t.Context())
			next, kept = next+int(missed), kept+len(events)
			for _, event := range events {
				if event.Tag != strconv.Itoa(next) {
					t.Fatalf("event %s came in the place of %d", event.Tag, next)
				}
				next++
			}
		}
		if kept != c.kept {
			t.Errorf("of events of %d bytes, %d were kept, want %d", c.payload, kept, c.kept)
		}
	}
}
