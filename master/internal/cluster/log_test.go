package cluster

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/rs/zerolog"

	"brine/master/internal/cluster/clustertest"
	"brine/master/internal/store"
)

// stalled loses each turn as soon as it has it.
type stalled struct{ store.Shared }

func (s stalled) Begin(stream store.Stream) (store.Turn, error) {
	turn, err := s.Shared.Begin(stream)
	turn.Abandon()
	return turn, err
}

func TestTablesThatChangedWhileTheyWereReadAreNotUsed(t *testing.T) {
	kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer kept.Close()
	database := clustertest.New(kept)
	node, err := Join(stalled{database.Connect()}, "a", zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	_, err = OpenLog(node, store.FleetStream, func() error {
		other, _ := database.Connect().Begin(store.FleetStream)
		return other.Commit(&store.Batch{}, nil)
	}, func(*struct{}) {})
	if !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
