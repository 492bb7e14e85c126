//go:build unix

package syndic

import (
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func awaitVia(top *rig.Fleet, id, syndic string) {
	top.T.Helper()
	rig.Until(top.T, id+" is connected via "+syndic, func() bool {
		status := top.Status(id)
		return status.Connected && string(status.Via) == syndic
	})
}

func awaitGone(top *rig.Fleet, id string) {
	top.T.Helper()
	rig.Until(top.T, id+" is gone", func() bool { return top.Status(id).ID == "" })
}

func awaitNote(top *rig.Fleet, note string) {
	top.T.Helper()
	rig.Until(top.T, "ctl status says "+note, func() bool { return strings.Contains(top.Ctl("status").Stderr, note) })
}

func TestASyndicSpeaksOnlyForWhatItIsAllowed(t *testing.T) {
	t.Parallel()
	top := startTop(t)
	site := top.NewSite("paris", "auto_accept: true")
	site.Master.Start()
	site.Enrol(site.NewMinion("web"), site.NewMinion("db"))
	rig.Until(t, "the syndic's key is pending", func() bool { return top.KeyState("paris") == "pending" })
	top.MustCtl("key", "accept", "-y", "paris")
	site.Master.AwaitLog("set order_masters: true")

	reload(top.Master, "order_masters: true")
	awaitNote(top, "The syndic paris may not speak for db, web")
	site.Master.AwaitLog("syndic_allow: {paris: [GLOB, ...]}")
	if result := top.Ctl("*", "test.ping"); result.Status != 2 {
		t.Errorf("got %+v", result)
	}

	reload(top.Master, "order_masters: true", "syndic_allow: {paris: ['*']}")
	awaitVia(top, "web", "paris")
	awaitVia(top, "db", "paris")
	if result := top.Ctl("key", "delete", "-y", "web"); result.Status != 2 {
		t.Errorf("a minion of the site has a key at the top: %+v", result)
	}

	gate := newGate(t)
	jid := top.Async("*", "cmd.run", gate.command())
	top.AwaitState(jid, "db", jobs.Running)
	top.AwaitState(jid, "web", jobs.Running)
	reload(top.Master, "order_masters: true", "syndic_allow: {paris: [web]}")
	awaitGone(top, "db")
	top.AwaitState(jid, "db", jobs.Lost)
	gate.open()
	top.AwaitState(jid, "web", jobs.Succeeded)
	top.Master.AwaitLog("paris does not speak for that minion")
	if state := top.Job(jid).Targets["db"].State; state != jobs.Lost {
		t.Errorf("the upper master took a result for db: %s", state)
	}

	top.MustCtl("key", "delete", "-y", "paris")
	if left := top.Statuses(); len(left) > 0 {
		t.Errorf("the syndic's key is deleted, and there are still %+v", left)
	}
	expect(t, site, 0, states{"web": jobs.Succeeded, "db": jobs.Succeeded}, "*", "test.ping")
}

func TestTheFirstHolderOfAnIDKeepsIt(t *testing.T) {
	t.Parallel()
	top := startTop(t, "order_masters: true", "syndic_allow: {paris: ['*'], oslo: ['*']}")
	events := top.BeginCtl("events", "--out=jsonl")
	answersFrom := func(id, site string) {
		t.Helper()
		if got := expect(t, top, 0, states{id: jobs.Succeeded}, id, "grains.get", "site")[id].Text(); got != site {
			t.Errorf("%s answered from %q, and should from %q", id, got, site)
		}
	}
	top.Enrol(top.NewMinion("own", "grains: {site: top}"))
	paris, first := startSite(top, "paris", []string{"web"})
	oslo, _ := startSite(top, "oslo", []string{"web", "own"})
	awaitNote(top, "Clash of ids: the syndic oslo has own, web")
	oslo.Master.AwaitLog("Clash of ids")
	rig.Until(t, "the clash is an event", func() bool { return strings.Contains(events.Stdout(), "salt/minion/web/clash") })
	answersFrom("web", "paris")
	answersFrom("own", "top")

	direct := top.NewMinion("web")
	direct.Start()
	direct.AwaitLog("the master has the id web from the syndic paris")
	awaitNote(top, "another host has asked this master for web")
	direct.Stop()

	first["web"].Stop()
	paris.MustCtl("key", "delete", "-y", "web")
	awaitVia(top, "web", "oslo")
	answersFrom("web", "oslo")
	expect(t, top, 0, states{"web": jobs.Succeeded}, "-G", "site:oslo", "test.ping")
}

func TestANewHostGetsNoJobOfTheOneThatHadItsID(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	site, minions := startSite(top, "paris", []string{"paris-1"})
	minions["paris-1"].Stop()
	top.AwaitConnected("paris-1", false)
	jid := top.Async("paris-1", "test.ping", "--deliver-within", "1h")
	top.Master.Stop()
	site.MustCtl("key", "delete", "-y", "paris-1")
	site.NewMinion("successor", "id: paris-1").Start()
	site.AwaitConnected("paris-1", true)
	top.Master.Start()
	top.AwaitState(jid, "paris-1", jobs.Expired)
	top.AwaitConnected("paris-1", true)
}

func TestASyndicsConfigurationIsChecked(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"syndic_master: 127.0.0.1":                             "syndic_master needs id",
		"syndic_master: 127.0.0.1\nid: a\norder_masters: true": "cannot have syndics of its own",
		"syndic_allow: {'par*': [web]}":                        "must be the exact id of a syndic",
		"syndic_allow: {paris: {web: 1}}":                      "must be a list of globs",
	} {
		fleet := rig.New(t, bin, config)
		result := rig.Run(t, fleet.Program("master"), "check", "-c", fleet.Master.Dir)
		if contains(t, result.Stderr, want); result.Status != 78 {
			t.Errorf("%q: exit status %d", config, result.Status)
		}
	}
}
