//go:build unix

package access

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

// as returns a function that makes requests with a token, and gives the status and the answer as one text.
func (s *site) as(token string) func(route, body string) string {
	return func(route, body string) string {
		s.t.Helper()
		method, path, _ := strings.Cut(route, " ")
		status, reply := s.call(method, path, body, "X-Auth-Token", token, "Content-Type", "application/json")
		return fmt.Sprint(status, " ", strings.TrimSpace(reply))
	}
}

// holder adds a user who has an API token only, and returns their requests.
func (s *site) holder(name string, roles ...string) func(route, body string) string {
	s.MustCtl("user", "add", name, "--no-password", "--role", strings.Join(roles, ","))
	return s.as(s.tokenFor(name).Secret)
}

var jidOf = regexp.MustCompile(`\d{20}`).FindString

func (s *site) has(got string, parts ...string) string {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.t.Errorf("%q is not in %.2000s", part, got)
		}
	}
	return got
}

func TestAViewerSeesHowJobsEndedAndNoSecret(t *testing.T) {
	const marker = "marker-41d"
	s := newSite(t, "")
	rig.WriteFile(t, s.Master.Dir+"/srv/pillar/top.sls", "base: {'*': [app]}")
	rig.WriteFile(t, s.Master.Dir+"/srv/pillar/app.sls", "plain: "+marker)
	rig.WriteFile(t, s.Master.Dir+"/srv/salt/app.sls", "a: {test.nop: [name: {{ pillar.plain }}, fire_event: true]}")
	s.Enrol(s.NewMinion("web1"))
	viewer := s.loggedIn("vic", "viewer")
	events := viewer.begin("", "--master", s.url, "events", "--out=jsonl")
	rig.Until(t, "events arrive", func() bool { return s.MustCtl("web1", "test.ping") != "" && events.Stdout() != "" })

	release := filepath.Join(t.TempDir(), "release")
	running := s.Async("web1", "cmd.run",
		fmt.Sprintf("until [ -e %s ]; do echo %s; sleep 0.05; done; exit 3", release, marker))
	followed := viewer.begin("", "--master", s.url, "job", "wait", running, "--follow")
	witness := s.BeginCtl("job", "wait", running, "--follow")
	for _, call := range [][]string{
		{"web1", "state.apply", "app"}, {"web1", "pillar.items"}, {"-I", "plain:" + marker, "test.ping"},
		{"-C", "web1 and I@plain:" + marker, "test.ping"}, {"web1", "own.extension", marker},
		{"web1", "mine.send", "pillar.get", "plain"}, {"web1", "mine.get", "web1", "pillar.get"},
		{"web1", "event.send", "shop/last", "with_pillar=True", "note=" + marker}, {"web1", "grains.get", "kernel"},
	} {
		s.Ctl(call...)
	}
	rig.Until(t, "output is live", func() bool { return strings.Contains(witness.Stdout()+witness.Stderr(), marker) })
	ask := s.as(s.tokenFor("vic").Secret)
	seen := s.has(ask("POST /v1/runners", `{"fun": "jobs.active"}`), running)
	if err := os.WriteFile(release, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := followed.Wait()
	rig.Until(t, "the last events arrive", func() bool {
		return strings.Contains(events.Stdout(), `"shop/last"`) && strings.Contains(events.Stdout(), running+"/ret/")
	})

	seen += ended.Stdout + ended.Stderr + events.Stdout() + ask("GET /jobs", "") + viewer.must("run", "jobs.list_jobs")
	listed := s.has(viewer.must("job", "list", "--out=json"), "pillar.items", `"kernel"`)
	seen += listed
	for _, job := range rig.Decode[[]api.Job](t, listed) {
		jid := string(job.JID)
		seen += s.has(ask("GET /jobs/"+jid, ""), "200 ", "web1") + ask("GET /v1/jobs/"+jid+"/targets", "") +
			ask("POST /v1/runners", `{"fun": "jobs.list_job", "arg": ["`+jid+`"]}`)
	}
	for line := range strings.Lines(seen) {
		if at := strings.Index(line, marker); at >= 0 {
			t.Errorf("a viewer read %.400s", line[max(0, at-200):])
		}
	}
	s.has(ask("GET /v1/jobs/"+running+"/targets", ""),
		`"fun":"cmd.run"`, `"tgt":"web1"`, `"state":"failed"`, `"retcode":3`)
	s.has(seen, `"return":true`)
	if found := viewer.must("run", "jobs.list_jobs", "search_target=*marker*"); strings.Contains(found, "test.ping") {
		t.Errorf("a search finds a target that is hidden: %s", found)
	}
}

func TestAnAccountHasAShareOfStoredResults(t *testing.T) {
	s := newSite(t, "web1")
	large := s.Async("web1", "cmd.run", "head -c 6000000 /dev/zero | tr '\\0' x")
	s.MustCtl("job", "wait", large)
	lookup := `{"client": "runner_async", "fun": "jobs.lookup_jid", "jid": "` + large + `"}`
	ann, eve := s.holder("ann", "web"), s.holder("eve", "web")
	stored := func(ask func(route, body string) string) string {
		jid := jidOf(s.has(ask("POST /", lookup), "200 "))
		rig.Until(t, "the result is stored", func() bool { return strings.Contains(ask("GET /v1/jobs/"+jid, ""), `"done":true`) })
		return jid
	}
	anns, first, last := stored(ann), stored(eve), ""
	for range 5 {
		last = stored(eve)
	}
	s.has(ann("GET /v1/jobs/"+anns, ""), "200 ")
	s.has(eve("GET /v1/jobs/"+last, ""), "200 ")
	s.has(s.holder("boss", "admin")("GET /v1/jobs/"+first, ""), "404 ")
}
