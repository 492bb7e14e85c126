//go:build unix

package access

import (
	"fmt"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

func TestARoleReachesNoFurtherThroughOtherFunctions(t *testing.T) {
	s := newSite(t, "web1 db1")
	ann := s.holder("ann", "relay")
	for _, call := range []string{
		`"tgt": "web1", "fun": "mine.send", "arg": ["cmd.run", "id"]`,
		`"tgt": "web1", "fun": "schedule.add", "arg": ["a", "function=cmd.run", "hours=1"]`,
		`"tgt": "web1", "fun": "state.single", "arg": ["test.nop", "a", "onlyif=id"]`,
		`"tgt": "web1", "fun": "state.template_str", "arg": ["{{ salt.cmd.run('id') }}"]`,
		`"tgt": "*", "fun": "mine.send", "arg": ["test.ping"]`,
	} {
		s.has(ann("POST /v1/jobs", "{"+call+"}"), "403 ", "nothing was sent")
		s.has(ann("POST /", `{"client": "local_async", `+call+"}"), "403 ")
	}
	s.has(ann("POST /", `{"client": "local", "tgt": "web1", "fun": "mine.send", "kwarg": {"name": "cmd.run"}}`),
		"403 ", "cmd.run through mine.send")
	failed := s.Async("web1", "mine.send", "cmd.run", "exit 1")
	s.AwaitState(failed, "web1", "failed")
	s.has(ann("POST /v1/jobs/"+failed+"/retry", "{}"), "403 ", "cmd.run through mine.send")
	for _, call := range []string{
		`"mine.send", "arg": ["test.ping"]`, `"schedule.add", "arg": ["a", "function=test.ping", "hours=1"]`,
		`"state.single", "arg": ["test.nop", "a"]`, `"mine.update"`,
	} {
		got := s.has(ann("POST /", `{"client": "local", "tgt": "web1", "fun": `+call+"}"), "200 ")
		if strings.Contains(got, `"failed"`) {
			t.Errorf("%s gave %s", call, got)
		}
	}
}

func TestAnswersDoNotDependOnHiddenMinions(t *testing.T) {
	s := newSite(t, "web1")
	ann := s.holder("ann", "web")
	// answers asks the same each time, about a job that has every minion and one that has db1 alone, if that exists.
	answers := func() (all []string) {
		everywhere, hidden := s.Async("*", "cmd.run", "exit 1"), jidOf(s.Ctl("db1", "test.ping", "--async").Stdout)
		s.Ctl("job", "wait", everywhere)
		if hidden == "" {
			hidden = "20010101000000000000"
		}
		note := func(answer string) {
			answer, _, _ = strings.Cut(answer, `"created"`)
			all = append(all, strings.ReplaceAll(answer, jidOf(answer+hidden), "JID"))
		}
		note(ann("GET /v1/jobs/"+everywhere, ""))
		note(ann("POST /v1/jobs/"+everywhere+"/retry", "{}"))
		note(ann("GET /v1/jobs/"+hidden, ""))
		note(ann("POST /v1/jobs/"+hidden+"/cancel", ""))
		note(ann("GET /v1/minions/db1/grains", ""))
		for _, target := range []string{"*", "d*", "db1", "L@db1", "L@web1,db1", "G@site:p*", "not web1", "E@.b"} {
			body := fmt.Sprintf(`{"tgt": %q, "tgt_type": "compound", "fun": "test.ping"}`, target)
			note(ann("POST /v1/preview", body))
			note(ann("POST /v1/jobs", body))
			note(ann("POST /v1/runners", fmt.Sprintf(`{"fun": "manage.versions", "arg": [%q, "compound"]}`, target)))
		}
		return all
	}
	without := answers()
	s.Enrol(s.NewMinion("db1", "grains: {site: paris}"))
	for i, with := range answers() {
		if with != without[i] {
			t.Errorf("with a hidden minion: %s\nand without: %s", with, without[i])
		}
	}
	s.has(ann("POST /v1/jobs", `{"tgt": "*", "fun": "test.ping"}`), `"minions":["web1"]`)
}

func TestWhatACallerOwnsGoesByAccount(t *testing.T) {
	s := newSite(t, "web1")
	const runner = `{"client": "runner_async", "fun": "manage.versions"}`
	const ping = `{"tgt": "web1", "fun": "test.ping", "idempotency_key": "k"}`
	earlier := s.holder("ann", "admin")
	result, job := jidOf(earlier("POST /", runner)), jidOf(earlier("POST /v1/jobs", ping))
	s.MustCtl("user", "delete", "ann")
	ann := s.holder("ann", "web", "copier")
	s.has(ann("GET /jobs/"+result, ""), "403 ")
	own := jidOf(ann("POST /", runner))
	s.has(ann("GET /jobs/"+own, ""), "200 ")
	first := rig.Begin(t, "", "env", "BRINE_TOKEN="+s.tokenFor("ann").Secret, "XDG_CONFIG_HOME="+t.TempDir(),
		s.Program("ctl"), "--master", s.url, "--cert-finger", s.finger,
		"events", "--since", "1h", "--match", "salt/run/*", "--count", "1", "--out=jsonl").Wait()
	s.has(first.Stdout, own)

	second := jidOf(s.has(ann("POST /v1/jobs", ping), "200 "))
	if second == job || jidOf(ann("POST /v1/jobs", ping)) != second {
		t.Errorf("an idempotency key gave %s to one account, and %s to the next", job, second)
	}

	self, err := api.Get[api.Identity](t.Context(), s.Client(), "/v1/whoami")
	if err != nil {
		t.Fatal(err)
	}
	local, err := api.Post[map[string]any](t.Context(), s.Client(), "/", rig.Decode[any](t, runner))
	if err != nil {
		t.Fatal(err)
	}
	namesake := s.holder(self.User, "viewer", "copier")
	s.has(namesake("GET /jobs/"+jidOf(fmt.Sprint(local)), ""), "404 ")

	transfer := rig.Decode[api.Transfer](t, strings.TrimPrefix(ann("POST /v1/transfers", "ann's file"), "200 "))
	s.has(namesake("GET "+transfer.Path(), ""), "404 ")
	namesake("DELETE "+transfer.Path(), "")
	s.has(ann("GET "+transfer.Path(), ""), "200 ")
}

func TestAnAPITokenMakesNoCredential(t *testing.T) {
	s := newSite(t, "")
	boss := s.holder("boss", "admin")
	for route, body := range map[string]string{
		"POST /v1/tokens":     `{"expires_in": 60}`,
		"POST /v1/users":      `{"name": "eve", "roles": ["admin"], "password": "a long password"}`,
		"POST /v1/users/boss": `{"password": "a long password"}`,
	} {
		s.has(boss(route, body), "403 ", "with an API token")
	}
	s.has(boss("POST /v1/users", `{"name": "bob", "roles": ["web"]}`), "200 ")
	s.has(boss("POST /v1/users/bob", `{"roles": ["viewer"]}`), "200 ")
	s.loggedIn("ann", "admin").must("token", "create", "--user", "bob")
}
