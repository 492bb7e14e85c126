//go:build unix

package syndic

import (
	"path/filepath"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestARestoredSiteTakesTheRestOfAJobThatWasOpen(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	site, minions := startSite(top, "paris", []string{"paris-1", "paris-2"})
	minions["paris-2"].Stop()
	top.AwaitConnected("paris-2", false)
	gate, file := newGate(t), filepath.Join(t.TempDir(), "backup.tar")
	jid := top.Async("*", "cmd.run", gate.command(), "--deliver-within", "1h")
	top.AwaitState(jid, "paris-1", jobs.Running)
	site.MustCtl("backup", file)

	top.Master.Stop()
	site.Master.Stop()
	if result := rig.Run(t, site.Program("master"), "restore", "-c", site.Master.Dir, "--force", file); result.Status != 0 {
		t.Fatalf("%+v", result)
	}
	site.Master.Start()
	minions["paris-2"].Start()
	site.AwaitConnected("paris-2", true)
	top.Master.Start()
	top.AwaitState(jid, "paris-1", jobs.Lost)
	gate.open()
	top.AwaitState(jid, "paris-2", jobs.Succeeded)
	gate.expectRuns(2)
}
