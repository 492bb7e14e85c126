package mine

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/config"
	"brine/internal/platform/keyfile"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/keys"
	"brine/master/internal/store"
	"brine/proto"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func webID(number int) jobs.MinionID { return jobs.MinionID(fmt.Sprintf("web%04d", number)) }

// serve returns the mine of a fleet in which each minion has the entry "key".
func serve(t *testing.T, minions int) *Service {
	dir := t.TempDir()
	rows, err := store.OpenBolt(filepath.Join(dir, "store.db"))
	must(t, err)
	t.Cleanup(func() { must(t, rows.Close()) })
	var batch store.Batch
	for number := range minions {
		id := webID(number)
		batch.Keys = append(batch.Keys, store.Key{ID: id, State: store.Accepted})
		offer := proto.MineEntry{Name: "key", Data: value.PackText(strings.Repeat(string(id), 60)), Allow: "web000?", AllowType: "glob"}
		batch.Rows = append(batch.Rows, Table(rows).Put(store.OwnedBy(id)+"key", &Entry{Offer: offer}))
	}
	must(t, rows.Commit(&batch))
	keyFile, bus := filepath.Join(dir, "master.key"), &events.Bus{}
	_, err = keyfile.LoadOrCreate(keyFile)
	must(t, err)
	members := fleet.New(fleet.Config{Store: rows, Events: bus, Sessions: &crypto.SessionTable{}})
	registry, err := keys.Load(keys.Config{Store: rows, Events: bus, Fleet: members, KeyFile: keyFile, Log: zerolog.Nop()}, keys.Policy{})
	must(t, err)
	return New(Config{
		Store: rows, Fleet: members, Keys: registry, Events: bus,
		Settings: func() *config.Master { return &config.Master{} }, Log: zerolog.Nop(),
	})
}

func TestThousandsOfMinionsComeInPages(t *testing.T) {
	s := serve(t, 5000)
	for asker, want := range map[jobs.MinionID]int{webID(1): 5000, webID(10): 0} {
		request, got := &proto.MineGet{Target: "web*", TargetType: "glob", Names: []string{"key", "absent"}}, 0
		for more := true; more; more = request.After != "" {
			page, err := s.page(t.Context(), asker, request)
			must(t, err)
			encoded, received := proto.Marshal(page), &proto.MinePage{}
			must(t, proto.Unmarshal(encoded, received))
			if len(encoded) > 2*pageBytes {
				t.Fatalf("a page has %d bytes", len(encoded))
			}
			for _, item := range received.Items {
				if item.Minion != webID(got) {
					t.Fatalf("item %d is of %s", got, item.Minion)
				}
				got++
			}
			request.After = received.Next
		}
		if got != want {
			t.Errorf("%s read %d entries, want %d", asker, got, want)
		}
	}
}

func TestAWriteAfterTheKeysDeletionLeavesNothing(t *testing.T) {
	s := serve(t, 1)
	err := s.write(t.Context(), &crypto.Session{Minion: "deleted"}, &proto.MineWrite{Put: []proto.MineEntry{{Name: "key", Data: value.PackText("x")}}})
	if left, _ := s.table.All(store.OwnedBy("deleted")); err == nil || len(left) > 0 {
		t.Errorf("got %v, and the entries %v", err, left)
	}
}

func TestOnlyAChangeIsAnEvent(t *testing.T) {
	s := serve(t, 1)
	session, reader := &crypto.Session{Minion: webID(0)}, s.Events.Follow()
	put := func(data []byte) error {
		return s.write(t.Context(), session, &proto.MineWrite{Put: []proto.MineEntry{{Name: "load", Data: data}}})
	}
	must(t, put(value.PackText("low")))
	must(t, put(value.PackText("low")))
	if put([]byte{0xdd, 0xff}) == nil {
		t.Error("a value that no reader can unpack was stored")
	}
	must(t, s.write(t.Context(), session, &proto.MineWrite{Clear: true}))
	published, _, err := reader.Read(t.Context())
	must(t, err)
	var got []string
	for _, event := range published {
		changed, _ := event.Data().Get("changed")
		got = append(got, value.Repr(changed))
	}
	if strings.Join(got, " ") != "['load'] ['key', 'load']" {
		t.Errorf("got %q", got)
	}
}
