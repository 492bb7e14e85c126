//go:build unix

package saltapi_test

import (
	"net/http"
	"strings"
	"testing"

	"brine/test/rig"
)

func (s *site) login(t *testing.T) {
	got := s.send(t, "", "POST /login", `{"username": "ops", "password": "`+password+`", "eauth": "pam"}`).
		is(`{"return": [{"token": "*", "expire": "*", "start": "*", "user": "ops", "eauth": "pam", "perms": [".*", "@jobs", "@runner", "@wheel"]}]}`)
	token := got.header.Get("X-Auth-Token")
	cookie, err := http.ParseSetCookie(got.header.Get("Set-Cookie"))
	if err != nil || cookie.Value != token || !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteStrictMode {
		t.Fatalf("the cookie is %v, %v", cookie, err)
	}
	s.send(t, "", "GET /keys", "", "Cookie: session_id="+token).has(200)
	s.send(t, "", "POST /", pingWebs, "Cookie: session_id="+token).has(401)
	s.send(t, "", "POST /run", pingWebs, "Cookie: session_id="+token).has(401)
	s.send(t, "", "POST /?token="+token, pingWebs).has(401)
	s.send(t, "", "POST /run", `{"client": "local", "tgt": "web*", "fun": "test.ping", "token": "`+token+`"}`).is(bothWebs)
	s.send(t, "", "POST /logout", "", form, "X-Auth-Token: "+token).is(`{"return": "Your token has been cleared"}`)
	s.send(t, "", "POST /", pingWebs, "X-Auth-Token: "+token).has(401)

	s.send(t, "", "POST /login/", "username: ann\npassword: "+password, "Content-Type: application/x-yaml").has(200, `"perms": [{"web*": ["test.ping"]}]`)
	s.send(t, "", "POST /login", "username=left&password="+password, form).has(403, "none of their roles")
	run := "client=local&tgt=web%2A&fun=test.ping&eauth=pam&username=ann&password="
	s.send(t, "", "POST /run", run+password, form).is(bothWebs)
	s.send(t, "", "POST /run", run+"marker-as-password", form).has(401)
	s.send(t, "", "POST /run", `[{"username": "ann", "password": "`+password+`"}, {"username": "ops"}]`).has(400, "same credentials")

	s.send(t, "", "GET /login", "").is(`{"status": null, "return": "Please log in"}`)
	s.send(t, "", "GET /", "").has(200, `"return": "Welcome"`, `"local_batch"`)
	if place := s.send(t, "", "GET /", "", "Accept: text/html").has(302).header.Get("Location"); place != "/console/" {
		t.Errorf("a browser is sent to %q", place)
	}
}

func (s *site) rateLimit(t *testing.T) {
	var got answer
	rig.Until(t, "guesses are refused", func() bool {
		got = s.send(t, "", "POST /login", "username=guessed&password=marker-as-password", form)
		return got.status != 401 || got.header.Get("Set-Cookie") != ""
	})
	got.has(429, "try again")
}

// everyRoute takes the routes from the manual, which the adapter's own test holds against the handler.
func (s *site) everyRoute(t *testing.T) {
	examples := strings.NewReplacer("/ID", "/web1", "/JID", "/"+s.echoLater(t), "/NAME", "/ci/build", "`", "")
	walked := 0
	for _, line := range rig.Lines("../../docs/reference/salt-api.md") {
		cells := strings.Split(line, " | ")
		if !strings.HasPrefix(line, "| `") || !strings.Contains(cells[0], " /") {
			continue
		}
		route, needs := examples.Replace(cells[0][2:]), cells[1]
		if walked++; needs == "no token" && strings.HasPrefix(route, "GET") {
			continue
		}
		s.send(t, "", route, pingWebs).has(401)
		s.send(t, "", route, pingWebs, "X-Auth-Token: marker-as-token").has(401)
		if route == "POST /run" || needs != "no token" && needs != "any token" {
			s.send(t, "idle", route, pingWebs).has(403, "idle may not")
		}
	}
	if walked == 0 {
		t.Error("the manual has no routes")
	}
	for _, command := range []string{
		`"client": "local_async", "tgt": "*", "fun": "test.ping"`, `"client": "local_batch", "tgt": "*", "fun": "test.ping"`,
		`"client": "local_subset", "tgt": "*", "fun": "test.ping"`, `"client": "runner", "fun": "jobs.active"`, `"client": "runner_async", "fun": "jobs.active"`,
		`"client": "wheel_async", "fun": "key.list_all"`, `"client": "wheel", "fun": "minions.connected"`, `"client": "wheel", "fun": "key.finger_master"`,
	} {
		s.send(t, "idle", "POST /", "{"+command+"}").has(403)
	}
	for function, match := range map[string]string{
		"list": `"all"`, "name_match": `"*"`, "finger": `"*"`, "accept": `"*"`, "reject": `"*"`, "delete": `"*"`, "accept_dict": "{}", "reject_dict": "{}", "delete_dict": "{}",
	} {
		s.send(t, "idle", "POST /", `{"client": "wheel", "fun": "key.`+function+`", "match": `+match+`}`).has(403)
	}
}

// secrets runs last, when the others have sent markers as passwords, tokens and hooks.
func (s *site) secrets(t *testing.T) {
	s.post(t, `{"client": "local", "tgt": "web1", "fun": "cmd.run", "arg": ["true"], "kwarg": {"env": {"A": "marker-in-env"}}}`).is(`{"return": [{"web1": ""}]}`)
	audit := s.MustCtl("audit", "--limit", "10000", "--out=json")
	for _, want := range []string{`"hook"`, `"ci/build"`, `"key.accept"`, "bad_token"} {
		if !strings.Contains(audit, want) {
			t.Errorf("the audit log lacks %s", want)
		}
	}
	for place, text := range map[string]string{"audit log": audit, "master's log": s.Master.Log(), "job listing": s.send(t, "ops", "GET /jobs", "").body} {
		for _, secret := range []string{"marker-", password, s.tokens["ops"], s.tokens["ann"]} {
			if strings.Contains(text, secret) {
				t.Errorf("the %s has %s", place, secret)
			}
		}
	}
}
