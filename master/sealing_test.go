package master

import (
	"path/filepath"
	"testing"

	"brine/master/internal/cluster"
	"brine/master/internal/store"
)

func TestAClusterSealsOnlyIfEveryMasterCan(t *testing.T) {
	t.Parallel()
	stored, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer stored.Close()
	members := store.Table[cluster.Member]{Store: stored, Name: store.Masters}
	for _, seals := range []bool{false, true} {
		rows := []store.Row{members.Put("a", &cluster.Member{Seals: true}), members.Put("b", &cluster.Member{Seals: seals})}
		if err := stored.Commit(&store.Batch{Rows: rows}); err != nil || allMastersSeal(stored)() != seals {
			t.Errorf("with a master whose Seals is %v, the answer differs: %v", seals, err)
		}
	}
}
