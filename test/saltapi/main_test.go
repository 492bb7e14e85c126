//go:build unix

package saltapi_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"brine/test/rig"
)

const (
	password = "example-password"
	form     = "Content-Type: application/x-www-form-urlencoded"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

// site is a master with the minions web1, web2 and db1, gone1 which is down, and new1 which is pending.
type site struct {
	*rig.Fleet
	url    string
	client *http.Client
	// tokens has a session for each user.
	tokens map[string]string
}

func TestSaltsRoutes(t *testing.T) {
	s := newSite(t)
	t.Run("side by side", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){
			"login": s.login, "jobs": s.jobs, "runners": s.runners, "listings": s.listings, "errors": s.errors, "pepper": s.pepper,
			"events": s.events, "hooks": s.hooks, "every route": s.everyRoute, "several commands": s.severalCommands, "rate limit": s.rateLimit,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("keys", s.keys)
	t.Run("contested id", s.contestedID)
	t.Run("secrets", s.secrets)
}

func newSite(t *testing.T) *site {
	address := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	roles := `roles: {pinger: {run: {'web*': [test.ping]}}, hooker: {hooks: ['ci/*']}, greeter: {keys: [accept]}, idle: {runners: [manage.up]}`
	config := []string{"api: {listen: '" + address + "'}", "log_level: debug", "nodegroups: {webs: 'web*'}", "saltgui_motd_txt: hello", "own_key: marker-in-config"}
	s := &site{Fleet: rig.New(t, bin, append(config, roles+", former: {audit: true}}")...), url: "https://" + address, tokens: map[string]string{}}
	s.Master.Start()
	users := map[string]string{"ops": "admin", "ann": "pinger", "ci": "hooker", "porter": "greeter", "idle": "idle", "left": "former", "guessed": "idle"}
	for user, role := range users {
		added := rig.Begin(t, password, s.Program("ctl"), "-c", s.Master.Dir, "user", "add", user, "--role", role, "--password-stdin").Wait()
		if added.Status != 0 {
			t.Fatal(added.Stderr)
		}
	}
	s.Master.Stop()
	s.Master.Configure(append(config, roles+"}")...)
	s.Master.Start()
	gone := s.NewMinion("gone1")
	s.Enrol(s.NewMinion("web1", "grains: {role: web}"), s.NewMinion("web2", "grains: {role: web}"), s.NewMinion("db1", "grains: {role: db}"), gone)
	gone.Stop()
	s.NewMinion("new1").Launch()
	rig.Until(t, "new1 is pending", func() bool { return s.KeyState("new1") == "pending" })

	certificate, err := os.ReadFile(s.Master.State("api.crt"))
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(certificate) {
		t.Fatalf("no certificate: %v", err)
	}
	s.client = &http.Client{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}, Timeout: rig.Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	t.Cleanup(s.client.CloseIdleConnections)
	for _, user := range []string{"ops", "ann", "ci", "porter", "idle"} {
		s.tokens[user] = s.logIn(t, user)
	}
	return s
}

func (s *site) logIn(t *testing.T, user string) string {
	t.Helper()
	return s.send(t, "", "POST /login", "username="+user+"&password="+password, form).has(200).header.Get("X-Auth-Token")
}

// open sends a request as a user, or as nobody. Its body is JSON unless a header says otherwise.
func (s *site) open(t *testing.T, user, route, body string, headers ...string) *http.Response {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for _, header := range append([]string{"Content-Type: application/json", "X-Auth-Token: " + s.tokens[user]}, headers...) {
		name, text, _ := strings.Cut(header, ": ")
		request.Header.Set(name, text)
	}
	response, err := s.client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

type answer struct {
	t       *testing.T
	request string
	status  int
	header  http.Header
	body    string
}

func (s *site) send(t *testing.T, user, route, body string, headers ...string) answer {
	t.Helper()
	response := s.open(t, user, route, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer{t, fmt.Sprintf("%s %.200s", route, body), response.StatusCode, response.Header, string(text)}
}

// post runs commands as an administrator.
func (s *site) post(t *testing.T, body string, headers ...string) answer {
	t.Helper()
	return s.send(t, "ops", "POST /", body, headers...)
}

// has checks the status and some parts of the body, and that an error is JSON.
func (a answer) has(status int, parts ...string) answer {
	a.t.Helper()
	if status >= 400 {
		parts = append(parts, fmt.Sprintf(`{"status": %d, "code": "`, status))
	}
	missing := false
	for _, part := range parts {
		missing = missing || !strings.Contains(a.body, part)
	}
	if a.status != status || missing || status >= 400 && !json.Valid([]byte(a.body)) {
		a.t.Errorf("%s\n got %d %.2000s\nwant %d with %q", a.request, a.status, a.body, status, parts)
	}
	return a
}

var (
	jidPattern  = regexp.MustCompile(`\d{20}`)
	timePattern = regexp.MustCompile(`("(_stamp|StartTime|expire|start|token|reason)": )("[^"]*"|[\d.]+)`)
)

// canonical sorts the keys of JSON, and puts JID and "*" for what differs from run to run.
func canonical(t *testing.T, text string) string {
	t.Helper()
	sorted, _ := json.Marshal(rig.Decode[any](t, timePattern.ReplaceAllString(jidPattern.ReplaceAllString(text, "JID"), `$1"*"`)))
	return string(sorted)
}

// is checks for success, with exactly that JSON.
func (a answer) is(want string) answer {
	a.t.Helper()
	if got := canonical(a.t, a.body); a.status/100 != 2 || got != canonical(a.t, want) {
		a.t.Errorf("%s\n got %d %s\nwant %s", a.request, a.status, got, want)
	}
	return a
}

func (a answer) jid() string { return jidPattern.FindString(a.body) }
