//go:build unix

package syndic

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestJobsWorkAsOnTheTopsOwnMinions(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	top.Enrol(top.NewMinion("own"))
	site, minions := startSite(top, "paris", []string{"paris-1", "paris-2"})
	const ok = jobs.Succeeded

	t.Run("targets", func(t *testing.T) {
		expect(t, top, 0, states{"own": ok, "paris-1": ok, "paris-2": ok}, "*", "test.ping")
		expect(t, top, 0, states{"paris-1": ok, "paris-2": ok}, "-G", "site:paris", "test.ping")
		expect(t, top, 1, states{"paris": jobs.Expired, "paris-1": ok}, "-L", "paris,paris-1", "test.ping")
		top.MustCtl("paris-2", "grains.setval", "tier", "gold")
		rig.Until(t, "the upper master has the new grain", func() bool {
			return top.Ctl("-G", "tier:gold", "test.ping").Status == 0
		})
		expect(t, top, 0, states{"paris-2": ok}, "-G", "tier:gold", "test.ping")
		contains(t, top.MustCtl("run", "manage.up"), "own", "paris-1", "paris-2")
		status := top.Ctl("status")
		contains(t, status.Stdout+status.Stderr, "(a syndic)", "via paris", "3 of 3 accepted minions")
	})

	t.Run("a failure, and the site's record of it", func(t *testing.T) {
		jid := top.Async("paris-1", "cmd.run", "echo no; exit 3")
		if answer := top.AwaitState(jid, "paris-1", jobs.Failed); *answer.Retcode != 3 || answer.Text() != "no" {
			t.Errorf("got %+v", answer)
		}
		site.AwaitState(jid, "paris-1", jobs.Failed)
		contains(t, site.MustCtl("job", "list"), jid, "syndic:")
		contains(t, site.MustCtl("audit", "--out=json"), jid, "syndic:")
	})

	t.Run("files and pillar are the site's", func(t *testing.T) {
		made := filepath.Join(t.TempDir(), "made")
		for fleet, word := range map[*rig.Fleet]string{top: "top", site: "site"} {
			rig.WriteFile(t, fleet.Master.Dir+"/srv/pillar/top.sls", "base: {'*': [where]}")
			rig.WriteFile(t, fleet.Master.Dir+"/srv/pillar/where.sls", "where: "+word)
			rig.WriteFile(t, fleet.Master.Dir+"/srv/salt/note.sls", made+":\n  file.managed:\n    - contents: "+word+" {{ pillar.where }}\n")
		}
		expect(t, top, 0, states{"paris-1": ok}, "paris-1", "state.apply", "note")
		if content, _ := os.ReadFile(made); string(content) != "site site\n" {
			t.Errorf("the state wrote %q", content)
		}
		for _, args := range [][]string{{"-I", "where:top", "test.ping"}, {"run", "pillar.show_pillar", "paris-1"}} {
			contains(t, top.Ctl(args...).Stderr, "paris-1 has its pillar from the syndic paris")
		}
		expect(t, top, 0, states{"own": ok}, "-C", "own and I@where:top", "test.ping")
		copied := top.Ctl("cp", "paris-1", made, made+".copy")
		if contains(t, copied.Stdout+copied.Stderr, "does not reach through a syndic"); copied.Status != 1 {
			t.Errorf("ctl cp exited with %d", copied.Status)
		}
	})

	t.Run("rollouts", func(t *testing.T) {
		expect(t, top, 1, states{"paris-1": jobs.Failed, "paris-2": jobs.Skipped}, "paris-*", "cmd.run", "false", "--canary", "1")
		gate := newGate(t)
		jid := top.Async("paris-*", "cmd.run", gate.command(), "-b", "1")
		top.AwaitState(jid, "paris-1", jobs.Running)
		gate.expectRuns(1)
		gate.open()
		top.AwaitState(jid, "paris-2", ok)
		if gate.expectRuns(2); len(site.Job(jid).Targets) != 2 {
			t.Errorf("the site has %+v", site.Job(jid))
		}
	})

	t.Run("follow and cancel", func(t *testing.T) {
		jid := top.Async("paris-*", "cmd.run", newGate(t).command())
		following := top.BeginCtl("job", "wait", "--follow", jid)
		rig.Until(t, "both lines are shown", func() bool {
			return strings.Contains(following.Stdout(), "paris-1: waiting") && strings.Contains(following.Stdout(), "paris-2: waiting")
		})
		top.MustCtl("job", "cancel", jid)
		contains(t, top.AwaitState(jid, "paris-1", jobs.Cancelled).Text(), "waiting")
		top.AwaitState(jid, "paris-2", jobs.Cancelled)
		if status := following.Wait().Status; status != 1 {
			t.Errorf("ctl exited with %d", status)
		}
	})

	t.Run("a minion's own job", func(t *testing.T) {
		rig.Run(t, site.Program("minion"), "call", "-c", minions["paris-1"].Dir, "cmd.run", "echo mine")
		rig.Until(t, "the upper master lists it", func() bool {
			return strings.Contains(top.MustCtl("job", "list"), "@paris-1")
		})
	})

	t.Run("a minion's event", func(t *testing.T) {
		events := top.BeginCtl("events", "--out=jsonl")
		rig.Until(t, "the upper master has the event", func() bool {
			site.MustCtl("paris-1", "event.send", "myco/done")
			return strings.Contains(events.Stdout(), "myco/done")
		})
		for line := range strings.Lines(events.Stdout()) {
			if strings.Contains(line, "myco/done") {
				contains(t, strings.ReplaceAll(line, " ", ""), `"id":"paris-1"`)
			}
		}
	})

	t.Run("a minion that is away", func(t *testing.T) {
		events := top.BeginCtl("events", "--out=jsonl")
		minions["paris-2"].Stop()
		top.AwaitConnected("paris-2", false)
		gate := newGate(t)
		gate.open()
		late := top.Async("paris-2", "cmd.run", gate.command(), "-t", "0")
		patient := top.Async("paris-2", "cmd.run", gate.command(), "--deliver-within", "1h")
		top.AwaitState(late, "paris-2", jobs.Expired)
		minions["paris-2"].Start()
		top.AwaitState(patient, "paris-2", ok)
		gate.expectRuns(1)
		rig.Until(t, "the upper master announces its start", func() bool {
			return strings.Contains(events.Stdout(), "salt/minion/paris-2/start")
		})
	})
}
