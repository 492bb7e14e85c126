//go:build unix

package access

import (
	"cmp"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// everyRoute reads the OpenAPI file, which another test holds against the master's table.
func everyRoute(t *testing.T) (patterns []string) {
	text, err := os.ReadFile("../../docs/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	document, err := yamlvalue.Parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := value.Child(document, "paths")
	for path, operations := range paths.(*value.Map).All() {
		for method := range operations.(*value.Map).All() {
			patterns = append(patterns, strings.ToUpper(value.Str(method))+" "+value.Str(path))
		}
	}
	if len(patterns) < 30 {
		t.Fatalf("only these routes were found: %q", patterns)
	}
	return patterns
}

// walk makes a sound request to each route, and returns how many were to be refused.
func (s *site) walk(want int, open []string, headers ...string) (refused int) {
	fill := strings.NewReplacer("{jid}", s.Async("web1", "test.ping"), "{id}", "web1", "{minion}", "web1", "{name}", "other")
	for _, pattern := range everyRoute(s.t) {
		if slices.Contains(open, pattern) {
			continue
		}
		method, path, _ := strings.Cut(pattern, " ")
		body := cmp.Or(map[string]string{
			"/v1/jobs": `{"tgt": "*", "fun": "test.ping"}`, "/v1/runners": `{"fun": "manage.up"}`,
			"/v1/runner-jobs": `{"fun": "manage.up"}`, "/v1/tokens": `{"user": "other"}`,
		}[path], "{}")
		if status, reply := s.call(method, fill.Replace(path), body, headers...); status != want || !strings.Contains(reply, `"code"`) {
			s.t.Errorf("%s answered %d: %.200s", pattern, status, reply)
		}
		refused++
	}
	return refused
}

func TestEveryRouteRefusesAStranger(t *testing.T) {
	s := newSite(t, "web1")
	open := []string{"GET /healthz", "POST /v1/login"}
	refused := s.walk(http.StatusUnauthorized, open) + s.walk(http.StatusUnauthorized, open, "X-Auth-Token", "brine_wrong")
	if recorded := s.audit("--refused"); len(recorded) != refused {
		t.Errorf("%d of %d refusals are in the audit log", len(recorded), refused)
	}
	if status, reply := s.call(http.MethodGet, "/healthz", ""); status != http.StatusOK {
		t.Errorf("/healthz answered %d: %s", status, reply)
	}
}

func TestEveryRouteRefusesARoleThatLacksTheRight(t *testing.T) {
	s := newSite(t, "web1")
	s.addUser("nemo", "nothing", password)
	s.addUser("other", "admin", password)
	ownAffairs := []string{"GET /healthz", "POST /v1/login", "POST /v1/logout", "GET /v1/whoami", "GET /v1/tokens", "GET /v1/calls/{name}"}
	refused := s.walk(http.StatusForbidden, ownAffairs, "Authorization", "Bearer "+s.tokenFor("nemo").Secret)
	if recorded := s.audit("--refused", "--user", "nemo"); len(recorded) != refused {
		t.Errorf("%d of %d refusals are in the audit log", len(recorded), refused)
	}
}

func TestABrowserCannotBeMadeToAct(t *testing.T) {
	s := newSite(t, "web1")
	s.addUser("ann", "admin", password)
	token, job := s.tokenFor("ann").Secret, `{"tgt": "*", "fun": "test.ping"}`
	for _, test := range []struct {
		method  string
		headers []string
		want    int
	}{
		{http.MethodGet, []string{"Cookie", "session_id=" + token}, http.StatusOK},
		{http.MethodPost, []string{"Cookie", "session_id=" + token}, http.StatusUnauthorized},
		{http.MethodPost, []string{"X-Auth-Token", token, "Sec-Fetch-Site", "cross-site"}, http.StatusForbidden},
		{http.MethodPost, []string{"X-Auth-Token", token, "Origin", "https://elsewhere.example"}, http.StatusForbidden},
		{http.MethodPost, []string{"X-Auth-Token", token, "Origin", s.url}, http.StatusOK},
	} {
		if status, reply := s.call(test.method, "/v1/jobs", job, test.headers...); status != test.want {
			t.Errorf("%s with %q answered %d: %s", test.method, test.headers, status, reply)
		}
	}
}

func TestMetrics(t *testing.T) {
	s := newSite(t, "web1 web2")
	s.addUser("prometheus", "viewer", password)
	s.Ctl("*", "test.ping")
	s.Ctl("web1", "cmd.run", "exit 1")
	s.AwaitState(s.Async("web2", "test.sleep", "60"), "web2", "running")
	s.call(http.MethodGet, "/metrics", "")
	_, page := s.call(http.MethodGet, "/metrics", "", "Authorization", "Bearer "+s.tokenFor("prometheus").Secret)
	for _, line := range []string{
		"brine_minions_connected 2", `brine_minion_keys{state="accepted"} 2`, `brine_sign_ins_total{result="accepted"} 2`,
		`brine_job_results_total{state="succeeded"} 2`, `brine_job_results_total{state="failed"} 1`, `brine_job_targets{state="running"} 1`,
		"brine_job_latency_seconds_count 3", `brine_refusals_total{reason="no_credentials"} 1`, `brine_queue_depth{queue="file_writes"} 0`,
	} {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("there is no line %q", line)
		}
	}
}
