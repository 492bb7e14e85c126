//go:build unix

// Package access tests the network API, roles and the audit log, with real processes.
package access

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

const password = "correct horse"

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

// site is a master that serves HTTPS with its own certificate.
type site struct {
	*rig.Fleet
	t           *testing.T
	url, finger string
	client      *http.Client
}

const roles = `roles:
  nothing: {}
  runner: {runners: ['*']}
  pinger: {run: {'*': [test.ping]}}
  relay: {run: {'*': ['schedule.*', 'mine.*', 'state.*'], 'web*': ['test.*']}}
  copier: {run: {'*': ['cp.*']}}
  web: {run: {'web*': ['test.*', 'cmd.*', '!cmd.run_all']}, runners: ['jobs.*', 'manage.*', cache.grains]}`

func newSite(t *testing.T, minions string, config ...string) *site {
	t.Helper()
	t.Parallel()
	s := &site{Fleet: rig.New(t, bin, append([]string{"api: {listen: '127.0.0.1:0'}", roles}, config...)...), t: t}
	s.Master.Start()
	logged := regexp.MustCompile(`"finger":"([^"]+)","url":"([^"]+)"`).FindStringSubmatch(s.Master.Log())
	certificate, err := os.ReadFile(s.Master.State("api.crt"))
	if logged == nil || err != nil {
		t.Fatalf("%v\n%s", err, s.Master.Log())
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	s.finger, s.url = logged[1], logged[2]
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true}, Timeout: rig.Patience}
	t.Cleanup(s.client.CloseIdleConnections)
	var daemons []*rig.Daemon
	for id := range strings.FieldsSeq(minions) {
		daemons = append(daemons, s.NewMinion(id))
	}
	s.Enrol(daemons...)
	return s
}

// laptop is a user's own host, with its own logins.
type laptop struct {
	*site
	home string
}

func (s *site) newLaptop() laptop { return laptop{s, s.t.TempDir()} }

func (l laptop) begin(stdin string, args ...string) *rig.Command {
	return rig.Begin(l.t, stdin, append([]string{"env", "HOME=" + l.home, "XDG_CONFIG_HOME=" + l.home, l.Program("ctl")}, args...)...)
}

func (l laptop) ctl(args ...string) rig.Result {
	return l.begin("", append([]string{"--master", l.url}, args...)...).Wait()
}

func (l laptop) must(args ...string) string {
	l.t.Helper()
	return l.want(0, "", l.ctl(args...)).Stdout
}

func (s *site) want(status int, complaint string, result rig.Result) rig.Result {
	s.t.Helper()
	if result.Status != status || !strings.Contains(result.Stderr, complaint) {
		s.t.Fatalf("exit status %d, want %d and %q:\n%s%s", result.Status, status, complaint, result.Stdout, result.Stderr)
	}
	return result
}

func (s *site) addUser(name, role, password string) {
	s.t.Helper()
	s.want(0, "", rig.Begin(s.t, password+"\r\n", s.Program("ctl"), "-c", s.Master.Dir, "user", "add", name, "--role", role, "--password-stdin").Wait())
}

// loggedIn adds a user, and logs them in.
func (s *site) loggedIn(name, role string) laptop {
	s.t.Helper()
	s.addUser(name, role, password)
	l := s.newLaptop()
	s.want(0, "Logged in as "+name, l.begin(password, "login", s.url, "--user", name, "--password-stdin", "--cert-finger", s.finger).Wait())
	return l
}

func (s *site) tokenFor(name string, args ...string) api.AccessToken {
	s.t.Helper()
	return rig.Decode[api.AccessToken](s.t, s.MustCtl(append([]string{"token", "create", "--out=json", "--user", name}, args...)...))
}

// call takes headers as names and values in turn.
func (s *site) call(method, path, body string, headers ...string) (status int, reply string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response.StatusCode, string(data)
}

func (s *site) statusWith(token, path string) int {
	s.t.Helper()
	status, _ := s.call(http.MethodGet, path, "", "Authorization", "Bearer "+token)
	return status
}

func (s *site) audit(args ...string) []api.AuditRecord {
	s.t.Helper()
	return rig.Decode[[]api.AuditRecord](s.t, s.MustCtl(append([]string{"audit", "--out=json", "--limit", "5000"}, args...)...))
}
