//go:build unix

package access

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/test/rig"
)

func TestAJobIsRefusedWhole(t *testing.T) {
	s := newSite(t, "web1 web2 db1")
	// She sees db1, and may only ping it.
	ann, viewer, witness := s.loggedIn("ann", "web,pinger"), s.loggedIn("vic", "viewer"), filepath.Join(t.TempDir(), "ran")
	for _, target := range [][]string{{"*"}, {"-L", "web1,db1"}, {"-L", "web1,db9"}, {"*", "--subset", "1"}, {"-G", "kernel:*"}, {"-C", "not web1", "-b", "1"}} {
		s.want(77, "nothing was sent", ann.ctl(append(target, "cmd.run", "touch "+witness)...))
	}
	s.want(77, "may not run cmd.run_all", ann.ctl("web1", "cmd.run_all", "touch "+witness))
	s.want(77, "by pillar", ann.ctl("-I", "secret:a*", "test.ping"))
	s.want(77, "may not run", viewer.ctl("web1", "cmd.run", "touch "+witness))
	if _, err := os.Stat(witness); err == nil || s.MustCtl("job", "list", "--out=jsonl") != "" {
		t.Fatal("a refused job was stored or run")
	}
	ann.must("-C", "web* and G@kernel:*", "cmd.run", "true")

	records := s.audit("--action", "job.run", "--user", "ann")
	first, last := records[0], records[len(records)-1]
	if got := fmt.Sprint(first.Outcome, first.Minions, last.Outcome, last.Minions, last.Subject, last.Words, last.Address); got != "refused[db1]allowed[web1 web2]cmd.run[true]127.0.0.1" {
		t.Errorf("the audit log has %s", got)
	}
	if s.Job(last.JID).Fun != "cmd.run" || len(s.audit("--minion", "web2", "--action", "job.*")) != 1 {
		t.Errorf("the record does not lead to its job: %+v", last)
	}

	s.Master.Configure("roles: {web: {run: {'db*': [test.ping]}}}")
	s.Master.Signal(syscall.SIGHUP)
	rig.Until(t, "new roles apply", func() bool { return ann.ctl("db1", "test.ping").Status == 0 })
	s.want(77, "", ann.ctl("web1", "test.ping"))
}

func TestReadsAreFilteredByTheSamePolicy(t *testing.T) {
	s := newSite(t, "web1 db1")
	ann, viewer := s.loggedIn("ann", "web"), s.loggedIn("vic", "viewer")
	events := ann.begin("", "--master", s.url, "events", "--out=jsonl")
	rig.Until(t, "events arrive", func() bool { return s.MustCtl("web1", "test.ping") != "" && events.Stdout() != "" })

	both, others, pillar := s.Async("-L", "web1,db1", "test.echo", "both"), s.Async("db1", "test.echo", "theirs"), s.Async("web1", "pillar.items")
	for _, jid := range []string{both, others, pillar} {
		s.MustCtl("job", "wait", jid)
	}
	s.MustCtl("key", "delete", "-y", "db1")
	s.Enrol(s.NewMinion("db2"))
	s.MustCtl("web1", "test.echo", "the end")
	rig.Until(t, "the last event arrives", func() bool { return strings.Contains(events.Stdout(), "the end") })

	seen := events.Stdout()
	for _, command := range []string{
		"job list", "job show " + both, "job wait " + both, "status", "* --preview-target",
		"run jobs.list_jobs", "run jobs.list_job " + both, "run jobs.lookup_jid " + both, "run manage.status", "run cache.grains",
	} {
		shown := ann.must(append(strings.Fields(command), "--out=json")...)
		if seen += shown; !strings.Contains(shown, "web1") {
			t.Errorf("`ctl %s` lacks web1: %s", command, shown)
		}
	}
	for _, hidden := range []string{"db1", "db2\"", "theirs", others, pillar} {
		if strings.Contains(seen, hidden) {
			t.Errorf("%s can be seen", hidden)
		}
	}
	for _, command := range []string{"job show " + others, "job show " + pillar, "job cancel " + both, "run jobs.lookup_jid " + others, "key list", "audit"} {
		s.want(77, "may not", ann.ctl(strings.Fields(command)...))
	}
	for target, want := range map[string]string{
		"db*": `{"minions":[],"missing":[]}`, "db* and G@kernel:*": `{"minions":[],"missing":[]}`,
		"L@db2": `{"denied":1,"minions":[],"missing":[]}`, "L@db9": `{"denied":1,"minions":[],"missing":[]}`,
	} {
		_, got := s.call(http.MethodPost, "/v1/preview", fmt.Sprintf(`{"tgt": %q, "tgt_type": "compound"}`, target), "X-Auth-Token", s.tokenFor("ann").Secret)
		if strings.TrimSpace(got) != want {
			t.Errorf("the preview of %s is %s", target, got)
		}
	}
	s.want(0, "would be refused", ann.ctl("-L", "web1,db2", "--preview-target"))
	s.want(77, "may not", ann.ctl("cp", "db2", s.Master.ConfigFile(), "/nowhere"))
	viewer.must("job", "show", others)
	s.has(viewer.must("job", "show", pillar), "succeeded", "do not allow you to read")
}

func TestARoleCannotGoByGrains(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	for config, complaint := range map[string]string{
		"roles: {a: {run: {'G@role:web': ['*']}}}":                            "by their ids",
		"nodegroups: {n: 'S@10.0.0.0/8'}\nroles: {a: {read: {'N@n': ['*']}}}": "by their ids",
		"roles:\n  a:\n    runner: ['*']":                                     "is not one of run, read",
		"roles: {a: {run: {'*': ['.*']}}}":                                    "globs",
		"roles: {admin: {}}":                                                  "built in",
		"group_roles: {wheel: nobody}":                                        "not in roles",
	} {
		fleet.Master.Configure(config)
		if result := rig.Begin(t, "", fleet.Program("master"), "check", "-c", fleet.Master.Dir).Wait(); result.Status != 78 || !strings.Contains(result.Stderr, complaint) {
			t.Errorf("%s gave %d: %s", config, result.Status, result.Stderr)
		}
	}
}

func TestSecretsStayOutOfLogsEventsAuditAndListings(t *testing.T) {
	const marker = "marker-6f1c0a77"
	s := newSite(t, "", "log_level: trace", "secret_keys: [pin]")
	rig.WriteFile(t, s.Master.Dir+"/srv/pillar/top.sls", "base: {'*': [secret]}")
	rig.WriteFile(t, s.Master.Dir+"/srv/pillar/secret.sls", "secret: "+marker)
	rig.WriteFile(t, s.Master.Dir+"/srv/salt/app.sls", fmt.Sprintf(`
%s/conf:
  file.managed: [contents_pillar: secret, show_changes: False]
run:
  cmd.run: [name: 'test -n "$S"', env: {S: {{ pillar.secret }}}]
`, t.TempDir()))
	minion := s.NewMinion("web1", "log_level: trace")
	s.Enrol(minion)
	events := s.BeginCtl("events", "--out=jsonl")
	rig.Until(t, "events arrive", func() bool { return s.MustCtl("web1", "test.ping") != "" && events.Stdout() != "" })

	s.addUser("ann", "web", marker)
	token := s.tokenFor("ann").Secret
	for _, body := range []string{`{"username": "ann", "password": "%s"}`, `{"username": "%s", "password": "ann"}`, `{"username": "ann", "password": "%s!"}`} {
		s.call(http.MethodPost, "/v1/login", fmt.Sprintf(body, marker))
	}
	s.statusWith(marker, "/v1/jobs?token="+marker)
	s.Ctl("token", "revoke", token)
	for _, function := range []string{"cmd.run", "cmd.run_all"} {
		s.call(http.MethodPost, "/v1/jobs", fmt.Sprintf(`{"tgt": "web1", "fun": %q, "arg": ["true", "env={S: %s}"]}`, function, marker), "X-Auth-Token", token)
	}
	s.Ctl("web1", "cmd.run", "true", "env="+marker)
	s.MustCtl("web1", "cmd.run", "true --pin "+marker+" https://ann:"+marker+"@host/ api_key="+marker)
	s.MustCtl("web1", "cmd.run", "true "+strings.Repeat("x", 5000)+" api_key="+marker)
	s.MustCtl("-I", "secret:"+marker, "test.ping")
	s.MustCtl("web1", "state.apply", "app", "pillar={other: "+marker+"}")
	if !strings.Contains(s.MustCtl("web1", "pillar.get", "secret"), marker) {
		t.Fatal("the function that was asked for the secret did not return it")
	}
	s.MustCtl("web1", "test.echo", "the end")
	rig.Until(t, "the last event arrives", func() bool { return strings.Contains(events.Stdout(), "the end") })

	for where, text := range map[string]string{
		"the master's log": s.Master.Log(), "the minion's log": minion.Log(), "the events": events.Stdout(), "the audit log": s.MustCtl("audit", "--out=json"),
		"the jobs": s.MustCtl("job", "list", "--out=json") + s.MustCtl("run", "jobs.list_jobs"), "the accounts": s.MustCtl("user", "list", "--out=json") + s.MustCtl("token", "list"),
	} {
		for line := range strings.Lines(text) {
			if strings.Contains(line, marker) || strings.Contains(line, token) {
				t.Errorf("a secret is in %s: %.300s", where, line)
			}
		}
	}
	if stored, err := os.ReadFile(s.Master.State("store.db")); err != nil || strings.Contains(string(stored), token) {
		t.Errorf("the store has a token's secret: %v", err)
	}
}
