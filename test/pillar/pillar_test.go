//go:build unix

package pillar_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestEachMinionGetsItsOwn(t *testing.T) {
	s := newSite(t, files{
		"base/top.sls":    "base:\n  '*': [common]\n  N@dbs: [db]\n  'id:db1': [{match: grain}, db]\n",
		"base/common.sls": "me: {{ grains.id }} {{ opts.id }} {{ salt['match.glob']('db*') }}\nsite: {{ salt['config.get']('site') }}\n",
		"base/db.sls":     "db: {password: hunter2}",
	}, "nodegroups: {dbs: 'db*'}", "site: eu")
	s.minion("web1", "grains: {id: db1}")
	s.minion("db1")
	s.gives(`{"me":"web1 web1 False","site":"eu"}`, "web1", "pillar.items")
	s.gives(`"hunter2"`, "db1", "pillar.get", "db:password")
	s.gives(`{"db:password":"hunter2","db:user":""}`, "db1", "pillar.item", "db:password", "db:user")
	s.gives(`{"db":{"password":"hunter2","user":"u"}}`, "db1", "pillar.items", "db", "pillar={db: {user: u}}")
	s.gives(`"none"`, "db1", "pillar.get", "db:user", "none")
	s.gives(`["me","site","db"]`, "db1", "pillar.ls")
	s.gives(`true`, "db1", "match.compound", "N@dbs and I@db:password:h*")
	if got := compact(t, s.MustCtl("run", "pillar.show_top", "db9", "--out=json")); got != `{"base":["common","db"]}` {
		t.Error(got)
	}
}

func TestTheCopyAndWhatRenewsIt(t *testing.T) {
	s := newSite(t, files{"base/top.sls": "base: {'*': [a]}", "base/a.sls": "n: 1"})
	s.minion("web1")
	s.write(files{"base/a.sls": "n: 2"})
	s.gives("2", "web1", "pillar.get", "n")
	s.write(files{"base/a.sls": "n: 3"})
	s.gives("2", "web1", "pillar.get", "n")
	s.gives("true", "web1", "saltutil.refresh_pillar")
	s.gives("3", "web1", "pillar.get", "n")
	s.write(files{"base/a.sls": "n: {{ grains.get('n', 4) }}"})
	s.gives(`{"n":4}`, "web1", "pillar.items")
	s.MustCtl("web1", "grains.setval", "n", "5")
	s.gives("5", "web1", "pillar.get", "n")

	s.write(files{"base/a.sls": "n: ["})
	s.refuses(1, "a.sls:", "web1", "saltutil.refresh_pillar")
	s.gives("5", "web1", "pillar.get", "n")
}

func TestStateRunsHaveAFreshPillarAndTheMastersSettings(t *testing.T) {
	s := newSite(t, files{
		"base/main.sls": "base: {'*': [a]}", "base/a.sls": "role: {{ grains.get('role', 'none') }}",
		"srv/salt/main.sls": "base:\n  'N@webs and I@role:app': [app]",
		"srv/salt/app.sls": "{% set text %}\n{{ pillar.role }}-{{ pillar.get('x') }}-{{ opts.__cli }}{% endset %}\n" +
			"out:\n  file.managed: [name: {{ opts.cachedir }}/out, contents: '{{ text }}']",
	}, "state_top: main.sls", "nodegroups: {webs: 'web*'}", "jinja_sls_env: {trim_blocks: true}")
	out := s.minion("web1").State("cache/out")
	s.gives(`"none"`, "web1", "pillar.get", "role")
	s.MustCtl("web1", "grains.setval", "role", "app")
	s.MustCtl("web1", "state.apply", "pillar={x: 1}")
	s.write(files{"base/a.sls": "role: {{ undefined }}"})
	s.refuses(1, "a.sls:1", "web1", "state.apply", "app", "pillar={role: other}")
	if got := strings.Join(rig.Lines(out), "|"); got != "app-1-salt-minion" {
		t.Error(got)
	}
}

func TestEnvironments(t *testing.T) {
	s := newSite(t, files{
		"base/top.sls": "base: {'*': [a]}", "base/a.sls": "tier: prod\nbase: 1",
		"dev/top.sls": "dev: {'*': [a]}", "dev/a.sls": "tier: dev",
	})
	s.minion("any")
	s.minion("follows", "saltenv: dev", "pillarenv_from_saltenv: true")
	pinned := s.minion("pinned", "pillarenv: base")
	s.gives(`{"tier":"dev","base":1}`, "any", "pillar.items")
	s.gives(`{"tier":"dev"}`, "follows", "pillar.items")
	s.gives(`"dev"`, "pinned", "pillar.get", "tier", "pillarenv=dev")
	s.gives(`"prod"`, "pinned", "pillar.get", "tier")
	s.refuses(1, `no environment "qa"`, "any", "pillar.items", "pillarenv=qa")
	s.selects("any follows", "-I", "tier:dev")

	pinned.Configure("pillarenv: dev")
	pinned.Signal(syscall.SIGHUP)
	rig.Until(t, "the master knows", func() bool { return s.Ctl("-I", "tier:prod", "test.ping").Status == 2 })
	s.gives(`"dev"`, "pinned", "pillar.get", "tier")
}

func TestTargets(t *testing.T) {
	s := newSite(t, files{
		"base/top.sls": "base: {'*': [a]}",
		"base/a.sls":   "app: {tier: {{ grains.get('tier', 'gold') }}}",
	})
	s.minion("web1")
	s.minion("web2", "grains: {tier: tin}")
	s.minion("db1")
	s.selects("db1 web1", "-I", "app:tier:go*")
	s.selects("web2", "-J", "app:tier:t.n")
	s.selects("web1", "-C", "web* and not I@app:tier:tin")
	s.MustCtl("db1", "grains.setval", "tier", "tin")
	s.selects("db1 web2", "-I", "app:tier:tin")
	s.write(files{"base/a.sls": "app: {tier: {{ grains.get('tier', 'lead') }}}"})
	s.selects("web1", "-I", "app:tier:lead")

	s.write(files{"base/top.sls": "base: {'*': [a], db1: [gone]}"})
	s.refuses(64, `pillar of db1: top.sls:1: there is no SLS "gone"`, "-C", "not I@app:tier:tin", "test.ping")
	s.selects("web2", "-C", "I@app:tier:tin and web*")
}

func TestSecretsStayWhereTheyBelong(t *testing.T) {
	s := newSite(t, files{"base/top.sls": "base: {'*': [a]}", "base/a.sls": "password: hunter"})
	minion := s.minion("web1")
	events := s.BeginCtl("events", "--out=jsonl")
	seen := func() bool { s.MustCtl("web1", "test.ping"); return strings.Contains(events.Stdout(), "/ret/") }
	rig.Until(t, "events arrive", seen)
	s.gives(`{"password":"hunter","b":"hunter"}`, "web1", "pillar.items", "pillar={b: hunter}")
	s.gives(`"hunter"`, "web1", "config.get", "password")

	var shown string
	for _, fault := range []string{`{{ {}[secret] }}`, `{{ raise("no " ~ secret) }}`, `{{ secret }}: 1` + "\n" + `{{ secret }}: 2`, `{% import secret as x %}`} {
		s.write(files{"base/a.sls": "{% set secret = 'hunter' %}\n" + fault})
		shown += s.refuses(1, "a.sls:", "web1", "pillar.items")
		shown += s.refuses(64, "a.sls:", "-I", "a:b", "test.ping")
	}
	s.refuses(64, "hunter", "run", "pillar.show_pillar", "web1")
	s.MustCtl("web1", "test.echo", "the end")
	rig.Until(t, "all events have arrived", func() bool { return strings.Contains(events.Stdout(), "the end") })
	if !strings.Contains(s.Master.Log(), "cannot render a pillar") {
		t.Error("the master has not logged the faults")
	}
	places := files{"errors": shown, "events": events.Stdout(), "master's log": s.Master.Log(), "listing": s.MustCtl("run", "jobs.list_jobs")}
	err := filepath.WalkDir(minion.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			places[path] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for place, text := range places {
		if at := strings.Index(text, "hunter"); at >= 0 {
			t.Errorf("%s has the secret: %q", place, text[max(at-200, 0):at+6])
		}
	}
}

func TestTemplatesOnTheMasterRunNothing(t *testing.T) {
	s := newSite(t, files{"base/top.sls": "base: {'*': [a]}", "outside.yaml": "a: 1"})
	s.minion("web1")
	for _, content := range []string{"a: {{ salt['cmd.run']('true') }}", "a: {{ salt['file.read']('outside.yaml') }}", "{% include '../outside.yaml' %}"} {
		s.write(files{"base/a.sls": content})
		s.refuses(1, "a.sls:1", "web1", "pillar.items")
	}
}

func TestPillarInFileRootsIsNotServed(t *testing.T) {
	tree := files{"base/top.sls": "base: {'*': [a]}", "base/a.sls": "a: 1", "z.txt": "z"}
	for i := range 1200 {
		tree[fmt.Sprintf("base/more/%d.sls", i)] = ""
	}
	s := newSite(t, tree, "file_roots: {base: [.]}")
	s.Master.AwaitLog("holds pillar and lies in file_roots")
	s.minion("web1")
	s.gives(`{"a":1}`, "web1", "pillar.items")
	s.gives(`"z"`, "web1", "cp.get_file_str", "salt://z.txt")
	s.refuses(1, "is not served", "web1", "cp.get_file_str", "salt://base/a.sls")
	if listed := s.MustCtl("web1", "cp.list_master"); strings.Contains(listed, "base/") || !strings.Contains(listed, "z.txt") {
		t.Error(listed)
	}
}

func TestExtPillarRefusesRatherThanGivingAPart(t *testing.T) {
	s := newSite(t, files{"base/top.sls": "base: {'*': [a]}", "base/a.sls": "a: 1"}, "ext_pillar: [{vault: path=x}]")
	s.minion("web1")
	s.refuses(1, "ext_pillar", "web1", "pillar.get", "a")
	s.gives("true", "web1", "test.ping")
}

func TestLargePillar(t *testing.T) {
	s := newSite(t, files{"base/top.sls": "base: {'*': [a]}", "base/a.sls": "a: " + strings.Repeat("x", 6<<20) + "\nb: 1"})
	s.minion("web1")
	for _, jid := range []string{s.Async("web1", "pillar.ls"), s.Async("web1", "pillar.ls"), s.Async("web1", "pillar.ls")} {
		if got := compact(t, string(s.AwaitState(jid, "web1", jobs.Succeeded).Return)); got != `["a","b"]` {
			t.Error(got)
		}
	}
	s.write(files{"base/top.sls": "base: {'*': [b]}", "base/b.sls": "include: [a: {key: x}, a: {key: y}, a: {key: z}]"})
	s.refuses(1, "over the limit of 16 MiB", "web1", "pillar.ls")
}

func TestWithoutAMaster(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	minion := fleet.NewMinion("solo", "pillar: {a: conf, b: conf}", "nodegroups: {me: solo}", "nginx: {port: 81}", "join_token: hunter2")
	rig.WriteFile(t, filepath.Join(minion.Dir, "srv/pillar/top.sls"), "base: {N@me: [a]}")
	rig.WriteFile(t, filepath.Join(minion.Dir, "srv/pillar/a.sls"), "a: {{ pillar.b }}-{{ salt['test.echo']('host') }}")
	call := func(args ...string) rig.Result {
		return rig.Run(t, append([]string{fleet.Program("minion"), "call", "-c", minion.Dir, "--local", "--out=json"}, args...)...)
	}
	for args, want := range map[string]string{
		"pillar.items":          `{"a":"conf-host","b":"conf"}`,
		"config.get nginx:port": "81",
		"config.get __cli":      `"salt-call"`,
		"config.get join_token": `""`,
	} {
		if got := compact(t, call(strings.Fields(args)...).Stdout); got != `{"local":`+want+"}" {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
	rig.WriteFile(t, filepath.Join(minion.Dir, "srv/pillar/a.sls"), "a: {{ salt['pillar.data']() }}")
	if result := call("pillar.items"); result.Status != 1 || !strings.Contains(result.Stdout, "call one another") {
		t.Errorf("got %+v", result)
	}
}
