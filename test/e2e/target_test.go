//go:build unix

package e2e

import (
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

// startFleet has web1, web2 and db1, with a role grain and two nodegroups.
func startFleet(t *testing.T, masterConfig ...string) (*rig.Fleet, map[string]*rig.Daemon) {
	t.Helper()
	fleet := startMaster(t, append(masterConfig, "auto_accept: true", "nodegroups: {front: 'web*', either: 'web1 or db1'}")...)
	minions := map[string]*rig.Daemon{}
	for _, id := range []string{"web1", "web2", "db1"} {
		minions[id] = fleet.NewMinion(id, "grains: {role: "+id[:len(id)-1]+", site: {rack: 4}}")
		minions[id].Env = []string{"HOST_ID=" + id}
		fleet.Enrol(minions[id])
	}
	return fleet, minions
}

func preview(fleet *rig.Fleet, args ...string) string {
	fleet.T.Helper()
	return strings.Join(rig.Decode[[]string](fleet.T, fleet.MustCtl(append(args, "--preview-target", "--out=json")...)), " ")
}

func TestEveryKindOfTargetSelects(t *testing.T) {
	fleet, _ := startFleet(t)
	for want, targets := range map[string][][]string{
		"web1 web2":     {{"web*"}, {"-E", `web\d`}, {"--grain", "role:web"}, {"-P", "role:w.b"}, {"-N", "front"}, {"--list", "web2, web1"}},
		"web2":          {{"-C", "not N@either"}, {"--compound", "(web2 or db1) and G@role:web"}},
		"db1 web1 web2": {{"-S", "127.0.0.0/8"}, {"-G", "site|rack|4", "--delimiter", "|"}, {"*", "--subset", "9"}},
	} {
		for _, target := range targets {
			equal(t, "what "+strings.Join(target, " ")+" takes", preview(fleet, target...), want)
		}
	}
	equal(t, "answers from a subset", len(full(fleet, "*", "test.ping", "--subset", "2")), 2)
}

func TestBadTargetRunsNothing(t *testing.T) {
	fleet, _ := startFleet(t)
	expect(t, fleet.Ctl("-C", "not S@127.0.0.1/8", "test.ping"), 64, "not S@127.0.0.1/8\n", "^")
	expect(t, fleet.Ctl("-N", "nosuch", "test.ping"), 64, "nosuch")
	expect(t, fleet.Ctl("-E", "web(", "test.ping"), 64)
	expect(t, fleet.Ctl("", "test.ping"), 64, "empty")
	expect(t, fleet.Ctl("-L", "-G", "web1", "test.ping"), 64, "cannot be used together")
	expect(t, fleet.Ctl("*", "test.ping", "--out=jsno"), 64, "json")
	expect(t, fleet.Ctl("*", "test.ping", "--out-file", t.TempDir()), 64, "--out-file")
	expect(t, fleet.Ctl("*", "test.ping", "-t", "soon"), 64, "--timeout")
	expect(t, fleet.Ctl("*", "test.echo", "\xff"), 64, "UTF-8")
	expect(t, fleet.Ctl("*", "test.echo", "-x"), 64, "Put --")
	expect(t, fleet.Ctl("stauts"), 64, "status")
	equal(t, "the output for no match", expect(t, fleet.Ctl("nothing*", "test.ping", "--out=json"), 2, "nothing*").Stdout, "")
	expect(t, fleet.Ctl("-L", "typo1", "test.ping"), 2, "typo1")
	equal(t, "the jobs", fleet.MustCtl("job", "list", "--out=jsonl"), "")
}

func TestUnknownIDInAListIsNamedAndFailsTheRun(t *testing.T) {
	fleet, _ := startPair(t)
	events := listen(t, fleet)
	answers := rig.Decode[map[string]rig.Answer](t, expect(t, fleet.Ctl("-L", "web1,typo1", "test.ping", "--out=json", "--full"), 1, "typo1").Stdout)
	equal(t, "the known id's state", answers["web1"].State, jobs.Succeeded)
	contains(t, answers["typo1"].Text(), "no minion with this id")
	awaitOutput(t, events, "/ret/web1")
	contains(t, events.Stdout(), `"tgt": ["web1", "typo1"]`, `"minions": ["web1"], "missing": ["typo1"]`)
}

func TestMinionNamedLikeACommandIsReachedWithAList(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "key", "cp")
	ping(t, fleet, "key")
	ping(t, fleet, "cp")
	equal(t, "the answer", fleet.MustCtl("key", "test.ping", "-L", "--out=txt"), "key: True\n")
	contains(t, fleet.MustCtl("key", "-L"), "Accepted Keys:")
}

func TestMasterKeepsGrainsAndFollowsTheirChanges(t *testing.T) {
	fleet, minions := startFleet(t)
	fleet.MustCtl("db1", "grains.setval", "tier", "gold")
	equal(t, "the minions with the new grain", preview(fleet, "-G", "tier:gold"), "db1")
	minions["db1"].Stop()
	fleet.Master.Stop()
	fleet.Master.Start()
	equal(t, "the minions with the new grain", preview(fleet, "-G", "tier:gold"), "db1")
	cached := rig.Decode[map[string]struct{ Tier, Role string }](t, fleet.MustCtl("run", "cache.grains", "db1", "--out=json"))
	equal(t, "the cached grains", cached["db1"].Tier+cached["db1"].Role, "golddb")
}
