package store_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"brine/master/internal/cluster/clustertest"
	"brine/master/internal/store"
)

func TestSharedInOneProcess(t *testing.T) {
	runSharedSuite(t, func(t *testing.T) (a, b store.Shared) {
		kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
		must(t, err)
		t.Cleanup(func() { must(t, kept.Close()) })
		database := clustertest.New(kept)
		return database.Connect(), database.Connect()
	})
}

// runSharedSuite tests what every Shared must do. create makes an empty one, as two masters see it.
func runSharedSuite(t *testing.T, create func(*testing.T) (a, b store.Shared)) {
	for name, test := range map[string]func(t *testing.T, a, b store.Shared){
		"turns":       turnsComeOneAtATime,
		"failed turn": aFailedTurnLeavesNothing,
		"mail":        mailComesOnceAndInOrder,
		"exclusively": exclusionHoldsAcrossMasters,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b := create(t)
			test(t, a, b)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func awaitHint(t *testing.T, master store.Shared, stream store.Stream) {
	t.Helper()
	select {
	case <-master.Hints(stream):
	case <-time.After(time.Minute):
		t.Fatalf("no hint came about %s", stream)
	}
}

const increments = 300

// race has goroutines of both masters add one to a row, with nothing but guard to keep them apart.
func race(t *testing.T, a, b store.Shared, guard func(master store.Shared, increment func() *store.Batch) error) {
	const racers = 6
	var racing sync.WaitGroup
	for _, master := range slices.Repeat([]store.Shared{a, b}, racers/2) {
		racing.Go(func() {
			counters := store.Table[int]{Store: master, Name: store.Settings}
			for range increments / racers {
				must(t, guard(master, func() *store.Batch {
					count, _ := counters.Get("count")
					return &store.Batch{Rows: []store.Row{counters.Put("count", new(count+1))}}
				}))
			}
		})
	}
	racing.Wait()
	if count, err := (store.Table[int]{Store: a, Name: store.Settings}).Get("count"); count != increments {
		t.Errorf("the count is %d: %v", count, err)
	}
}

func turnsComeOneAtATime(t *testing.T, a, b store.Shared) {
	otherStream, err := a.Begin(store.FleetStream)
	must(t, err)
	defer otherStream.Abandon()
	race(t, a, b, func(master store.Shared, increment func() *store.Batch) error {
		turn, err := master.Begin(store.JobStream)
		if err != nil {
			return err
		}
		return turn.Commit(increment(), fmt.Append(nil, "\x00\xff", turn.Last()+1))
	})
	awaitHint(t, a, store.JobStream)
	for last := int64(0); ; {
		entries, err := b.Entries(store.JobStream, last)
		if must(t, err); len(entries) == 0 {
			if last != increments {
				t.Errorf("the stream ends at %d", last)
			}
			return
		}
		for _, entry := range entries {
			if last++; entry.Number != last || string(entry.Data) != fmt.Sprint("\x00\xff", last) {
				t.Fatalf("entry %d is %+v", last, entry)
			}
		}
	}
}

func aFailedTurnLeavesNothing(t *testing.T, a, b store.Shared) {
	turn, err := a.Begin(store.FleetStream)
	must(t, err)
	batch := &store.Batch{Rows: []store.Row{{Table: store.Users, Key: "ann", Data: []byte{1}}}, Targets: []store.Target{{Minion: "of no job"}}}
	if err := turn.Commit(batch, []byte{1}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the commit gave %v", err)
	}
	turn.Abandon()
	turn, err = b.Begin(store.FleetStream)
	must(t, err)
	defer turn.Abandon()
	if _, err := b.Row(store.Users, "ann"); turn.Last() != 0 || !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the stream is at %d, and the row gives %v", turn.Last(), err)
	}
}

func mailComesOnceAndInOrder(t *testing.T, a, b store.Shared) {
	var want [][]byte
	for i := range 8 {
		want = append(want, slices.Repeat([]byte{byte(i)}, 1+i%2*3<<20))
		must(t, a.Send([]string{"b", "c"}, want[i]))
	}
	awaitHint(t, b, store.Mailbox)
	for name, want := range map[string][][]byte{"a": nil, "b": want, "c": want} {
		var got [][]byte
		for more := true; more; {
			mail, err := b.Receive(name)
			must(t, err)
			got, more = append(got, mail...), len(mail) > 0
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s has %d letters, which differ from the %d sent", name, len(got), len(want))
		}
	}
}

func exclusionHoldsAcrossMasters(t *testing.T, a, b store.Shared) {
	race(t, a, b, func(master store.Shared, increment func() *store.Batch) error {
		return master.Exclusively("count", func(commit store.Commit) error { return commit(increment()) })
	})
}
