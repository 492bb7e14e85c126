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

func TestALostHeartbeatShowsARollback(t *testing.T) {
	kept, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer kept.Close()
	node, err := Join(clustertest.New(kept).Connect(), "this", zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	dump := node.members.Put(node.id, &node.self)
	for _, step := range []struct {
		restored []store.Row
		want     int
	}{{nil, 0}, {[]store.Row{dump}, 1}, {nil, 0}, {[]store.Row{node.members.Delete(node.id)}, 1}} {
		if err := kept.Commit(&store.Batch{Rows: step.restored}); err != nil {
			t.Fatal(err)
		}
		if _, err := node.beat(); err != nil || len(node.MayHaveRolledBack()) != step.want {
			t.Fatalf("after a restore of %v there are %d signals: %v", step.restored, len(node.MayHaveRolledBack()), err)
		}
		if step.want > 0 {
			<-node.MayHaveRolledBack()
		}
	}
}
