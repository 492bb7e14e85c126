//go:build unix

package saltapi_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

const (
	pingWebs = `{"client": "local", "tgt": "web*", "fun": "test.ping"}`
	bothWebs = `{"return": [{"web1": true, "web2": true}]}`
)

func (s *site) jobs(t *testing.T) {
	s.post(t, "["+pingWebs+"]").is(bothWebs)
	s.post(t, pingWebs, "Content-Type: text/plain;charset=UTF-8").is(bothWebs)
	s.post(t, pingWebs, form).is(bothWebs)
	s.post(t, "client=local&tgt=web%2A&fun=test.ping", form).is(bothWebs)
	s.post(t, "- {client: local, tgt: 'web*', fun: test.ping}", "Content-Type: application/x-yaml").is(bothWebs)
	if got := s.post(t, pingWebs, "Accept: application/x-yaml"); got.body != "return:\n- web1: true\n  web2: true\n" {
		t.Errorf("the YAML is %q", got.body)
	}
	for _, target := range []string{
		`"tgt": ["web1", "web2"], "tgt_type": "list"`, `"tgt": ["web1", "web2"]`, `"tgt": "role:web", "expr_form": "grain", "batch": null, "ret": ""`,
		`"tgt": "role|web", "tgt_type": "grain", "delimiter": "|"`, `"tgt": "N@webs and not db1", "tgt_type": "compound"`,
	} {
		s.post(t, `{"client": "local", "fun": "test.ping", `+target+`}`).is(bothWebs)
	}

	s.post(t, `client=local&tgt=web1&fun=test.arg_clean&arg=7&arg=two&arg=k%3Dtrue&kwarg={"s":"7"}`, form).
		is(`{"return": [{"web1": {"args": [7, "two"], "kwargs": {"k": true, "s": "7"}}}]}`)
	s.post(t, `{"client": "local", "tgt": "web1", "fun": "test.arg_clean", "arg": ["7", 7, "k=true", "1.10", {"m": 1}, {"__kwarg__": true, "x": "1"}],
		"kwarg": {"s": "7", "d": {"a": [1]}}}`).
		is(`{"return": [{"web1": {"args": ["7", 7, "1.10", {"m": 1}], "kwargs": {"k": true, "x": "1", "s": "7", "d": {"a": [1]}}}}]}`)

	failing, failed := `{"client": "local", "tgt": "web1", "fun": "cmd.run", "arg": "echo no; exit 3"`, `"failed": [{"id": "web1", "jid": "JID", "state": "failed", "retcode": 3}]`
	s.post(t, failing+`}`).is(`{"return": [{"web1": "no"}], ` + failed + `}`)
	s.post(t, failing+`, "full_return": true}`).is(`{"return": [{"web1": {"ret": "no", "retcode": 3, "jid": "JID"}}], ` + failed + `}`)
	s.post(t, `{"client": "local", "tgt": "web1,gone1", "tgt_type": "list", "fun": "test.ping", "timeout": 0.2}`).
		is(`{"return": [{"web1": true, "gone1": false}], "failed": [{"id": "gone1", "jid": "JID", "state": "expired", "retcode": 1, "reason": "*"}]}`)

	s.post(t, `{"client": "local_batch", "tgt": "web*", "fun": "test.ping", "batch": 1}`).is(`{"return": [{"web1": true}, {"web2": true}]}`)
	s.post(t, `{"client": "local", "tgt": "web*", "fun": "cmd.run", "arg": ["exit 1"], "batch": "50%", "failhard": true}`).has(200, `"web2": false`, `"state": "skipped"`)
	if got := s.post(t, `{"client": "local_subset", "tgt": "web*", "fun": "test.ping", "subset": 1}`); strings.Count(got.body, "true") != 1 {
		t.Errorf("a subset of one gives %s", got.body)
	}
	s.send(t, "ops", "POST /minions", `[{"tgt": "web*", "fun": "test.ping"}]`).has(202).
		is(`{"return": [{"jid": "JID", "minions": ["web1", "web2"]}], "_links": {"jobs": [{"href": "/jobs/JID"}]}}`)

	s.send(t, "ann", "POST /", pingWebs).is(bothWebs)
	s.send(t, "ann", "POST /", `{"client": "local", "tgt": "web1,db1", "tgt_type": "list", "fun": "test.ping"}`).has(403, "nothing was sent")
	s.send(t, "ann", "POST /", failing+`}`).has(403, "cmd.run")
}

func (s *site) echoLater(t *testing.T) string {
	jid := s.post(t, `{"client": "local_async", "tgt": "web*", "fun": "test.echo", "arg": ["later"]}`).
		is(`{"return": [{"jid": "JID", "minions": ["web1", "web2"]}]}`).jid()
	s.AwaitState(jid, "web1", jobs.Succeeded)
	s.AwaitState(jid, "web2", jobs.Succeeded)
	return jid
}

func (s *site) runners(t *testing.T) {
	jid, later := s.echoLater(t), `{"web1": "later", "web2": "later"}`
	for _, argument := range []string{`"jid": "` + jid + `"`, `"kwarg": {"jid": "` + jid + `"}`, `"arg": ["` + jid + `"]`, `"args": ["` + jid + `"], "timeout": 9`} {
		s.post(t, `{"client": "runner", "fun": "jobs.lookup_jid", `+argument+`}`).is(`{"return": [` + later + `]}`)
	}
	s.post(t, "client=runner&fun=jobs.lookup_jid&full_return=True&jid="+jid, form).is(`{"return": [{"tag": "salt/run/JID/ret", "data": {
		"fun": "runner.jobs.lookup_jid", "jid": "JID", "user": "ops", "fun_args": [{"jid": "JID"}], "_stamp": "*", "return": ` + later + `, "success": true}}]}`)
	kept := s.post(t, `{"client": "runner_async", "fun": "jobs.lookup_jid", "jid": "`+jid+`"}`).is(`{"return": [{"tag": "salt/run/JID", "jid": "JID"}]}`).jid()
	s.MustCtl("job", "wait", kept)
	s.post(t, `{"client": "runner", "fun": "jobs.lookup_jid", "jid": "`+kept+`"}`).is(`{"return": [{"brine_master": ` + later + `}]}`)
	s.send(t, "ann", "GET /jobs/"+kept, "").has(403)

	kept = s.send(t, "ann", "POST /", `{"client": "wheel_async", "fun": "minions.connected"}`).is(`{"return": [{"tag": "salt/wheel/JID", "jid": "JID"}]}`).jid()
	s.MustCtl("job", "wait", kept)
	s.send(t, "ann", "GET /jobs/"+kept, "").has(200, `"return": [{"brine_master": ["web1", "web2"]}]`, "wheel.minions.connected")
	settings := `{"client": "wheel", "fun": "config.values"}`
	s.send(t, "ann", "POST /", settings).has(200, `"nodegroups": {}`)
	if got := s.post(t, settings).has(200, `"saltgui_motd_txt": "hello"`, `"nodegroups": {"webs": "web*"}`); strings.Contains(got.body, "marker") {
		t.Errorf("a key that is not listed is shown: %s", got.body)
	}
}

func (s *site) listings(t *testing.T) {
	jid := s.echoLater(t)
	s.send(t, "ops", "GET /jobs/"+jid, "").is(`{"return": [{"web1": "later", "web2": "later"}], "info": [{"jid": "JID", "Function": "test.echo",
		"Arguments": ["later"], "Target": "web*", "Target-type": "glob", "User": "ops", "Minions": ["web1", "web2"], "StartTime": "*",
		"Result": {"web1": {"return": "later", "retcode": 0, "success": true}, "web2": {"return": "later", "retcode": 0, "success": true}}}]}`)
	s.send(t, "ops", "GET /jobs/", "").has(200, `"`+jid+`": {"Function": "test.echo", "Arguments": ["later"]`)
	if got := s.send(t, "ann", "GET /jobs", "").has(200); strings.Contains(got.body, jid) {
		t.Errorf("a job that the role may not read is listed: %s", got.body)
	}

	for _, each := range []struct {
		user, path string
		count      int
	}{{"ops", "/minions", 4}, {"ann", "/minions", 2}, {"ops", "/minions/*1", 3}, {"ops", "/minions/gone1", 1}, {"ops", "/minions/x*", 0}} {
		got := s.send(t, each.user, "GET "+each.path, "").has(200)
		grains := rig.Decode[struct {
			Return []map[string]struct{ ID string }
		}](t, got.body).Return[0]
		for id, own := range grains {
			if own.ID != id {
				t.Errorf("%s has the grains of %q", id, own.ID)
			}
		}
		if len(grains) != each.count {
			t.Errorf("%s gives %s %d minions, want %d", each.path, each.user, len(grains), each.count)
		}
	}
	whole, streamed := s.send(t, "ops", "GET /minions/web1", "", "Accept: text/yaml"), s.send(t, "ops", "GET /minions/web*", "", "Accept: text/yaml")
	if want := strings.Join(strings.Fields(whole.body), " "); !strings.HasPrefix(strings.Join(strings.Fields(streamed.body), " "), want) {
		t.Errorf("the streamed YAML is\n%s\nand should start with\n%s", streamed.body, whole.body)
	}
	streamed.has(200, "return:\n- web1:\n    ", "\n  web2:\n    ")
	s.send(t, "ann", "GET /minions/db1", "").has(403)
	s.send(t, "ops", "GET /stats", "").has(200, `"Total Requests": `)
}

func (s *site) severalCommands(t *testing.T) {
	s.post(t, `[{"client": "local", "tgt": "web1", "fun": "test.ping"}, {"client": "local", "tgt": "db1", "fun": "grains.get", "arg": ["role"]}]`).
		is(`{"return": [{"web1": true}, {"db1": "db"}]}`)
	file := filepath.Join(t.TempDir(), "touched")
	touch := `{"client": "local", "tgt": "web1", "fun": "cmd.run", "arg": ["touch '` + file + `'"]}`
	for _, bad := range []string{
		`"client": "local", "tgt": "( web1", "tgt_type": "compound", "fun": "test.ping"`, `"client": "local_batch", "tgt": "*", "fun": "test.ping", "batch": "many"`,
		`"client": "runner", "fun": "jobs.lookup_jid"`, `"client": "wheel", "fun": "key.accept"`,
	} {
		s.post(t, "["+touch+", {"+bad+"}]").has(400, "command 2 of 2, so none was run")
	}
	s.post(t, `[`+pingWebs+`, {"client": "local", "tgt": "nothing*", "fun": "test.ping"}, `+touch+`]`).has(404, "command 2 of 3", `"completed": {"return": [{"web`)
	if _, err := os.Stat(file); err == nil {
		t.Error("a command has run")
	}
	s.post(t, touch).has(200)
	if _, err := os.Stat(file); err != nil {
		t.Error(err)
	}
}

func (s *site) errors(t *testing.T) {
	for fields, reason := range map[string]string{
		`"client": "ssh"`:                                 "client must be one of",
		`"client": "local", "tgt": "web1"`:                "fun is missing",
		`"client": "local", "fun": "test.ping"`:           "tgt is missing",
		`"client": "runner", "fun": "nosuch.thing"`:       "not available",
		`"client": "runner", "fun": "manage.up", "tg": 1`: "there is no argument",
		`"client": "wheel", "fun": "key.gen_accept"`:      "join token",
	} {
		s.post(t, "{"+fields+"}").has(400, reason)
	}
	for fields, reason := range map[string]string{
		`"tgt": []`: "", `"tgt": ["web1,db1"]`: "exact ids", `"tgt": ["web1"], "tgt_type": "glob"`: "must be list", `"tgt": 1.10`: "in quotes",
		`"tgt": "*", "batch_safe_limit": 2`: "batch_safe_limit", `"tgt": "*", "test": true`: "put it in kwarg", `"tgt": "*", "subset": 0`: "at least 1",
		`"tgt": "*", "tgt_type": "glob", "expr_form": "grain"`: "differ", `"tgt": "*", "timeout": "soon"`: "seconds", `"tgt": "*", "kwarg": [1]`: "must be a map",
	} {
		s.post(t, `{"client": "local", "fun": "test.ping", `+fields+"}").has(400, reason)
	}
	s.post(t, `[{"client":`).has(400, "JSON")
	s.post(t, `[]`).has(400)
	s.post(t, `["local"]`).has(400)
	s.post(t, pingWebs, "Accept: text/csv").has(406)
	s.post(t, pingWebs, "Content-Type: text/csv").has(415)
	s.post(t, `{"client": "local_async", "tgt": "nothing*", "fun": "test.ping"}`).has(404, "no_match")
	for _, path := range []string{"/nosuch", "/minions/typo1", "/keys/typo1", "/jobs/20200101000000000000"} {
		s.send(t, "ops", "GET "+path, "", "Accept: application/x-yaml").has(404)
	}
	if got := s.send(t, "ops", "DELETE /minions", "").has(405).header.Get("Allow"); got != "GET, HEAD, POST" {
		t.Errorf("Allow is %q", got)
	}
	s.send(t, "ops", "POST /keys", "mid=web9", form).has(400, "join token")
	s.send(t, "", "POST /login", strings.Repeat(" ", 17<<10)).has(413)
	s.send(t, "", "POST /run", strings.Repeat(" ", 65<<10)).has(413, "log in")
	s.send(t, "", "POST /run", strings.Repeat("- 1\n", 1001), "Content-Type: application/x-yaml").has(400, "too large")
}

func (s *site) keys(t *testing.T) {
	wheel := func(user, fields, want string) {
		t.Helper()
		s.send(t, user, "POST /", `{"client": "wheel", `+fields+`}`).has(200, `"return": `+want+`, "success": true`)
	}
	all := `{"minions": ["db1", "gone1", "web1", "web2"], "minions_pre": ["new1"], "minions_rejected": [], "minions_denied": [], "local": ["master.pem", "master.pub"]}`
	s.send(t, "ops", "GET /keys", "").is(`{"return": ` + all + `}`)
	s.post(t, `{"client": "wheel", "fun": "key.list_all"}`).is(`{"return": [{"tag": "salt/wheel/JID", "data": {"fun": "wheel.key.list_all",
		"jid": "JID", "tag": "salt/wheel/JID", "user": "ops", "_stamp": "*", "return": ` + all + `, "success": true}}]}`)
	finger := rig.Decode[struct {
		Return struct{ Minions struct{ Web1 string } }
	}](t, s.send(t, "ops", "GET /keys/web1", "").body).Return.Minions.Web1
	if finger == "" || !strings.Contains(s.MustCtl("key", "finger", "web1"), finger) {
		t.Errorf("the fingerprint is %q", finger)
	}
	s.post(t, `{"client": "wheel", "fun": "key.finger_master"}`).has(200, `{"local": {"master.pub": "`)
	wheel("ops", `"fun": "key.list", "match": "unaccepted"`, `{"minions_pre": ["new1"]}`)
	wheel("ops", `"fun": "key.name_match", "arg": ["w*,new1"]`, `{"minions": ["web1", "web2"], "minions_pre": ["new1"]}`)
	for _, function := range []string{"key.reject", "key.delete"} {
		s.send(t, "porter", "POST /", `{"client": "wheel", "fun": "`+function+`", "match": "new1"}`).has(403)
	}
	s.post(t, `{"client": "wheel", "fun": "key.delete", "match": ""}`).has(400)
	wheel("ops", `"fun": "key.delete_dict", "match": {"minions": ["new1"]}`, `{}`)
	wheel("porter", `"fun": "key.accept", "match": "new1"`, `{"minions": ["new1"]}`)
	wheel("ops", `"fun": "key.reject", "match": "gone1"`, `{"minions": ["gone1"]}`)
	wheel("ops", `"fun": "key.reject", "match": "gone1", "include_accepted": true`, `{"minions_rejected": ["gone1"]}`)
	wheel("ops", `"fun": "key.accept", "match": "gone*"`, `{"minions_rejected": ["gone1"]}`)
	wheel("ops", `"fun": "key.accept_dict", "match": {"minions_rejected": ["gone1"]}, "include_rejected": true`, `{"minions": ["gone1"]}`)
	wheel("ops", `"fun": "key.delete", "match": "gone1"`, `{}`)
	if state := s.KeyState("gone1"); state != "" {
		t.Errorf("the deleted key is %s", state)
	}
}
