//go:build unix && cluster

package syndic

import (
	"slices"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestASyndicFailsOverWithinACluster(t *testing.T) {
	t.Parallel()
	database := rig.NewPostgres(t)
	cluster := rig.NewCluster(t, bin, database.NewDatabase(), 2, rig.OrderMasters("paris")...)
	cluster.Start()
	tops := cluster.Masters
	startSite(tops[0], "paris", []string{"paris-1", "paris-2"}, "syndic_master: "+cluster.Addresses())
	holder := slices.IndexFunc(tops, func(top *rig.Fleet) bool { return strings.Contains(top.Master.Log(), "minion attached") })
	other := tops[1-holder]
	rig.Until(t, "the other master has the grains", func() bool { return strings.Count(other.MustCtl("run", "cache.grains", "tgt=*"), "site:") == 2 })
	expect(t, other, 0, states{"paris-1": jobs.Succeeded, "paris-2": jobs.Succeeded}, "-G", "site:paris", "test.ping")
	expect(t, other, 1, states{"paris": jobs.Expired, "paris-1": jobs.Succeeded}, "-L", "paris,paris-1", "test.ping")

	gate := newGate(t)
	jid := other.Async("*", "cmd.run", gate.command(), "-b", "1", "-t", "60")
	following := other.BeginCtl("job", "wait", "--follow", jid)
	rig.Until(t, "live output crosses masters", func() bool { return strings.Contains(following.Stdout(), "paris-1: waiting") })
	tops[holder].Master.Kill()
	gate.open()
	if result := following.Wait(); result.Status != 0 {
		t.Errorf("got %+v", result)
	}
	gate.expectRuns(2)

	other.MustCtl("key", "delete", "-y", "paris")
	awaitGone(other, "paris-1")

	shared := other.NewSite("oslo", "store: '"+database.NewDatabase()+"'")
	shared.Master.Launch()
	shared.Master.AwaitLog("a syndic needs a store of its own")
}
