//go:build unix

package pillar_test

import (
	"strings"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

// byRole gives the database's password by a grain.
func byRole() files {
	return files{
		"base/top.sls": "base: {'*': [all], 'G@role:db': [db]}",
		"base/all.sls": "kernel: {{ grains.kernelrelease|json }}\nbuild: {{ grains.get('build', 0) }}",
		"base/db.sls":  "password: hunter",
	}
}

// onHost runs a function as whoever controls the minion's host does.
func (s *site) onHost(minion *rig.Daemon, args ...string) rig.Result {
	s.t.Helper()
	return rig.Run(s.t, append([]string{s.Program("minion"), "call", "-c", minion.Dir, "--out=json"}, args...)...)
}

func (s *site) claims(minion *rig.Daemon, args ...string) {
	s.t.Helper()
	if result := s.onHost(minion, args...); result.Status != 0 {
		s.t.Fatalf("%q: %+v", args, result)
	}
}

// hasPending checks the changes to approve, each as MINION GRAIN APPROVED>CLAIMED.
func (s *site) hasPending(want string) []api.PendingGrains {
	s.t.Helper()
	pending, err := api.Get[[]api.PendingGrains](s.t.Context(), s.Client(), "/v1/grains/pending")
	var got []string
	for _, minion := range pending {
		for _, change := range minion.Changes {
			got = append(got, string(minion.ID)+" "+change.Grain+" "+string(change.Approved)+">"+string(change.Claimed))
		}
	}
	if err != nil || strings.Join(got, ", ") != want {
		s.t.Fatalf("pending: got %q, %v; want %s", got, err, want)
	}
	return pending
}

func TestAChangedGrainHoldsThePillarUntilItIsApproved(t *testing.T) {
	s := newSite(t, byRole(), "exempt_grains: ['bui*']")
	web := s.minion("web1", "grains: {role: web}")
	s.claims(web, "grains.setvals", "{kernelrelease: new, build: 7, unread: 1}")
	s.gives(`{"kernel":"new","build":7}`, "web1", "pillar.items")

	s.claims(web, "grains.setval", "role", "db")
	s.Master.Stop()
	s.Master.Start()
	s.AwaitConnected("web1", true)
	for _, function := range []string{"pillar.items", "saltutil.refresh_pillar", "state.apply"} {
		if said := s.refuses(1, "ctl grains approve web1", "web1", function); !strings.Contains(said, `"role"`) {
			t.Errorf("%s does not name the grain: %s", function, said)
		}
	}
	s.gives("7", "web1", "pillar.get", "build")
	s.gives(`""`, "web1", "pillar.get", "password")
	s.refuses(2, "no accepted minion matches", "-I", "password:hunter", "test.ping")
	s.selects("web1", "-I", "build:7")
	s.refuses(64, `"role"`, "run", "pillar.show_pillar", "web1")
	s.refuses(64, `"role"`, "run", "pillar.show_top", "web1")
	s.refuses(0, "hunter", "run", "pillar.show_pillar", "web1", "role=db")

	shown := s.hasPending(`web1 role "web">"db", web1 unread >1`)
	s.claims(web, "grains.delkey", "unread")
	s.refuses(1, "not those that were shown", "grains", "approve", "web1", "--digest", shown[0].Digest)
	s.refuses(0, `"db"`, "grains", "pending")
	s.refuses(0, `"claimed"`, "grains", "approve", "web*", "--out=json")
	s.gives(`"hunter"`, "web1", "pillar.get", "password")
	s.selects("web1", "-I", "password:hunter")
	s.refuses(2, "no minion", "grains", "approve", "web1")
	s.refuses(0, "grains.approve", "audit")
}

func TestAnOperatorsEditIsApprovedAndNothingElse(t *testing.T) {
	s := newSite(t, byRole())
	web := s.minion("web1", "grains: {role: web, tags: [a]}")
	s.MustCtl("web1", "grains.setval", "role", "db")
	s.gives(`"hunter"`, "web1", "pillar.get", "password")
	for _, edit := range [][]string{
		{"grains.delkey", "role"}, {"grains.setvals", "{site: {rack: 4, row: 1}, n: 1}"},
		{"grains.append", "site:users", "ann"},
		{"grains.delkey", "site:row"}, {"grains.delval", "n"}, {"grains.delkey", "n"}, {"grains.remove", "tags", "a"},
		{"grains.setval", "api_token", "hunter22"}, {"grains.setvals", "{db: {password: hunter22}}"},
	} {
		s.MustCtl(append([]string{"web1"}, edit...)...)
		s.hasPending("")
	}
	s.gives(`""`, "web1", "pillar.get", "password")

	s.claims(web, "grains.setvals", "{role: db, tags: [own]}")
	s.MustCtl("web1", "grains.append", "tags", "b")
	s.hasPending(`web1 role "web">"db", web1 tags ["b"]>["own","b"]`)
}

func TestApprovalsGoWithTheKey(t *testing.T) {
	s := newSite(t, byRole())
	web := s.minion("web1")
	s.MustCtl("web1", "grains.setval", "role", "db")
	s.claims(web, "grains.setval", "role", "web")
	s.hasPending(`web1 role "db">"web"`)
	web.Stop()
	s.MustCtl("key", "delete", "-y", "web1")
	web.Start()
	s.AwaitConnected("web1", true)
	s.hasPending("")
	s.claims(web, "grains.setval", "role", "db")
	s.refuses(1, "held", "web1", "pillar.items")
}

func TestANewMinionsExtensionGrainsAreAmongItsFirst(t *testing.T) {
	s := newSite(t, byRole())
	extension := func(role string, status int, said string) {
		s.write(files{"srv/salt/_grains/role": `#!/bin/sh
			case $1 in describe) echo '{"contract": 1}';; *) echo '{"role": "` + role + `"}';; esac`})
		s.refuses(status, said, "db1", "saltutil.sync_grains")
	}
	db := s.minion("db1")
	extension("db", 0, "grains.role")
	s.claims(db, "grains.setval", "own", "1")
	s.hasPending("db1 own >1")
	s.gives(`"hunter"`, "db1", "pillar.get", "password")
	extension("web", 1, "held")
	s.hasPending(`db1 own >1, db1 role "db">"web"`)
}

func TestAChangedGrainOpensNoEntryOfTheMine(t *testing.T) {
	s := newSite(t, nil)
	web := s.minion("web1")
	s.MustCtl("web1", "mine.send", "key", "hunter", "mine_function=test.echo",
		"allow_tgt=role:db", "allow_tgt_type=grain")
	s.claims(web, "grains.setval", "role", "db")
	s.gives("{}", "web1", "mine.get", "*", "key")
	s.MustCtl("grains", "approve", "web1")
	s.gives(`{"web1":"hunter"}`, "web1", "mine.get", "*", "key")
}

func TestTheMastersPillarenvWins(t *testing.T) {
	s := newSite(t, files{
		"base/top.sls": "base: {'*': [a]}", "base/a.sls": "tier: prod",
		"dev/top.sls": "dev: {'*': [a]}", "dev/a.sls": "tier: dev",
	}, "pillarenv: dev", "pillarenv_from_saltenv: true")
	pinned := s.minion("pinned", "pillarenv: base")
	s.minion("follows", "saltenv: base")
	s.gives(`{"tier":"dev"}`, "pinned", "pillar.items")
	s.gives(`{"tier":"dev"}`, "follows", "pillar.items")
	s.gives(`{"tier":"dev"}`, "follows", "pillar.items", "saltenv=base")
	s.gives(`{"tier":"dev"}`, "follows", "pillar.items", "pillarenv=dev")
	s.selects("follows pinned", "-I", "tier:dev")
	result := s.onHost(pinned, "pillar.items", "pillarenv=base")
	if !strings.Contains(result.Stdout, "has pillarenv: dev") {
		t.Errorf("got %+v", result)
	}
	s.refuses(0, "prod", "run", "pillar.show_pillar", "pinned", "pillarenv=base")
}

func TestAJobSeesThePillarThatSelectedIt(t *testing.T) {
	s := newSite(t, files{"base/top.sls": "base: {'*': [a]}", "base/a.sls": "n: old"}, "nodegroups: {third: 'I@n:c'}")
	s.minion("web1")
	s.gives(`{"n":"old"}`, "web1", "pillar.items")
	for version, target := range map[string][]string{
		"a": {"-I", "n:a"}, "b": {"-C", "web* and J@n:b"}, "c": {"-N", "third"},
	} {
		s.write(files{"base/a.sls": "n: " + version})
		got := compact(t, s.MustCtl(append(target, "--out=json", "pillar.get", "n")...))
		if got != `{"web1":"`+version+`"}` {
			t.Errorf("%q: got %s", target, got)
		}
	}
}
