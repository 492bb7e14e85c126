//go:build cluster

package cluster

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

func aCutOffMasterServesNothingOnWhatItLastKnew(t *testing.T, server *rig.Postgres, url string) {
	relay, relayed := server.NewRelay(t, url)
	roots := []string{"pillar_roots: {base: [tree]}", "file_roots: {base: [files]}"}
	cluster := rig.NewCluster(t, bin, url, 2, roots...)
	a, b := cluster.Masters[0], cluster.Masters[1]
	b.Master.Configure(append(roots, "store: "+relayed)...)
	publish := func(word string) {
		rig.WriteFile(t, filepath.Join(b.Master.Dir, "tree/top.sls"), "base: {'*': [data]}")
		rig.WriteFile(t, filepath.Join(b.Master.Dir, "tree/data.sls"), "word: "+word)
		rig.WriteFile(t, filepath.Join(b.Master.Dir, "files/word"), word)
	}
	publish("first")
	cluster.Start()
	minion := b.NewMinion("web1")
	b.Enrol(minion)
	ask := func() (calls []*rig.Command) {
		for _, words := range [][]string{{"pillar.items"}, {"cp.get_file_str", "salt://word"}} {
			words = append([]string{b.Program("minion"), "call", "-c", minion.Dir}, words...)
			calls = append(calls, rig.Begin(t, "", words...))
		}
		return calls
	}
	for _, call := range ask() {
		contains(t, call.Wait().Stdout, "first")
	}

	relay.Silence()
	a.MustCtl("key", "delete", "-y", "web1")
	publish("rotated")
	calls := ask()
	b.Master.AwaitLog("new work is refused until the database is back")
	relay.Resume()
	minion.AwaitLog("waiting for the master to accept")
	for _, call := range calls {
		equal(t, "the deleted minion has the new word", strings.Contains(call.Stdout(), "rotated"), false)
	}
}
