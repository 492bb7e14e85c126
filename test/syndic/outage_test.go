//go:build unix

package syndic

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/jobs"
	"brine/test/rig"
)

func TestAResultOutlastsOutagesAndKills(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	site, _ := startSite(top, "paris", []string{"paris-1"})
	begin := func() (gate, string) {
		top.AwaitConnected("paris-1", true)
		gate := newGate(t)
		jid := top.Async("paris-1", "cmd.run", gate.command(), "-t", "60")
		top.AwaitState(jid, "paris-1", jobs.Running)
		return gate, jid
	}
	finish := func(gate gate, jid string) {
		t.Helper()
		contains(t, top.AwaitState(jid, "paris-1", jobs.Succeeded).Text(), "through")
		gate.expectRuns(1)
	}

	// The result is only in the site's store when both masters are dead.
	gate, jid := begin()
	top.Master.Kill()
	gate.open()
	site.AwaitState(jid, "paris-1", jobs.Succeeded)
	expect(t, site, 0, states{"paris-1": jobs.Succeeded}, "*", "test.ping")
	site.Master.Kill()
	top.Master.Start()
	expect(t, top, 1, states{"paris-1": jobs.Expired}, "*", "test.ping", "-t", "0")
	site.Master.Start()
	finish(gate, jid)

	// The job runs on through the death of each.
	gate, jid = begin()
	site.Master.Kill()
	top.AwaitConnected("paris-1", false)
	site.Master.Start()
	top.AwaitConnected("paris-1", true)
	top.Master.Kill()
	top.Master.Start()
	top.AwaitConnected("paris-1", true)
	gate.open()
	finish(gate, jid)
}

func TestABrokenLinkLosesNoResultAndStartsNothingLate(t *testing.T) {
	t.Parallel()
	top := startTop(t, append(rig.OrderMasters("paris"), "lost_after: 1s", "heartbeat_interval: 500ms")...)
	relay, err := top.NewRelay("127.0.0.2")
	if err != nil {
		t.Skip(err)
	}
	site, _ := startSite(top, "paris", []string{"paris-1"}, fmt.Sprintf("syndic_master: '127.0.0.2:%d'", top.RetPort), "keep_jobs_seconds: 0.2")
	running, late := newGate(t), newGate(t)
	jid := top.Async("paris-1", "cmd.run", running.command(), "-t", "60")
	top.AwaitState(jid, "paris-1", jobs.Running)

	relay.Silence()
	lateJID := top.Async("paris-1", "cmd.run", late.command(), "-t", "0")
	// Even -t 0 gives a job a second.
	startBy := time.Now().Add(time.Second)
	running.open()
	site.AwaitState(jid, "paris-1", jobs.Succeeded)
	local := site.Async("paris-1", "test.ping")
	top.AwaitState(jid, "paris-1", jobs.Lost)
	rig.Until(t, "retention has taken a later job", func() bool {
		reload(site.Master, fmt.Sprintf("syndic_master: '127.0.0.2:%d'", top.RetPort), "keep_jobs_seconds: 0.2", "auto_accept: true")
		return !strings.Contains(site.Ctl("job", "list").Stdout, local)
	})
	time.Sleep(time.Until(startBy))
	relay.Resume()

	contains(t, top.AwaitState(jid, "paris-1", jobs.Succeeded).Text(), "through")
	top.AwaitState(lateJID, "paris-1", jobs.Expired)
	running.expectRuns(1)
	late.expectRuns(0)
}

func TestAJobIsLostWithTheJournalThatHadIt(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	site, minions := startSite(top, "paris", []string{"paris-1"})
	gate := newGate(t)
	defer gate.open()
	jid := top.Async("paris-1", "cmd.run", gate.command(), "-t", "60")
	top.AwaitState(jid, "paris-1", jobs.Running)
	minions["paris-1"].Kill()
	if err := os.Remove(minions["paris-1"].State("journal.db")); err != nil {
		t.Fatal(err)
	}
	// With its record, the next process would find the command again.
	if err := os.RemoveAll(minions["paris-1"].State("processes")); err != nil {
		t.Fatal(err)
	}
	minions["paris-1"].Start()
	contains(t, top.AwaitState(jid, "paris-1", jobs.Lost).Text(), "lost its journal")

	jid = top.Async("paris-1", "cmd.run", gate.command(), "-t", "60")
	top.AwaitState(jid, "paris-1", jobs.Running)
	site.Master.Kill()
	if err := os.Remove(site.Master.State("store.db")); err != nil {
		t.Fatal(err)
	}
	site.Master.Start()
	top.AwaitState(jid, "paris-1", jobs.Lost)
	top.AwaitConnected("paris-1", true)
	gate.expectRuns(2)
}

func TestACancelReachesTheSiteBeforeAMinionThatIsAway(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	site, minions := startSite(top, "paris", []string{"paris-1"})
	for i, siteIsAway := range []bool{false, true} {
		gate := newGate(t)
		minions["paris-1"].Signal(syscall.SIGSTOP)
		jid := top.Async("paris-1", "cmd.run", gate.command(), "--deliver-within", "1h")
		rig.Until(t, "the site has the job", func() bool { return site.Ctl("job", "show", jid).Status == 0 })
		minions["paris-1"].Kill()
		top.AwaitConnected("paris-1", false)
		if siteIsAway {
			site.Master.Kill()
			top.AwaitConnected("paris", false)
		}
		top.MustCtl("job", "cancel", jid)
		if siteIsAway {
			site.Master.Start()
		}
		rig.Until(t, "the site has the cancel", func() bool { return strings.Count(site.MustCtl("audit", "--out=json"), "job.cancel") > i })
		minions["paris-1"].Start()
		top.AwaitState(jid, "paris-1", jobs.Cancelled)
		top.AwaitConnected("paris-1", true)
		gate.expectRuns(0)
	}
}
