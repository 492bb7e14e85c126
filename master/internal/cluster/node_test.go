package cluster

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/master/internal/cluster/clustertest"
	"brine/master/internal/store"
)

func TestADatabaseThatHangsKillsNoMaster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer kept.Close()
		database := clustertest.New(kept)
		other, _ := Join(database.Connect(), "other", zerolog.Nop())
		node, _ := Join(database.Connect(), "this", zerolog.Nop())
		aliveAfter := func(wait time.Duration) bool {
			time.Sleep(wait)
			survey, err := node.beat()
			if err != nil {
				t.Fatal(err)
			}
			return survey.Has(other.ID())
		}
		if !aliveAfter(leaseTime+time.Second) || !aliveAfter(0) {
			t.Error("a master was taken for dead while no beat got through")
		}
		for beats := 0; aliveAfter(beatInterval); beats++ {
			if beats > leaseBeats {
				t.Fatal("a master that is silent is never taken for dead")
			}
		}
	})
}
