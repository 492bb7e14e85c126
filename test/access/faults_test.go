//go:build unix

package access

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

func TestABodyThatIsHeldBackDoesNotOutliveItsToken(t *testing.T) {
	s := newSite(t, "web1")
	s.addUser("ann", "web", password)
	token := s.tokenFor("ann")
	begin := func(path string, body io.Reader) (*http.Response, error) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+path, body)
		request.Header.Set("X-Auth-Token", token.Secret)
		// The body is then asked for only once the caller has passed the gate.
		request.Header.Set("Expect", "100-continue")
		return s.client.Do(request)
	}
	s.client.Transport.(*http.Transport).ExpectContinueTimeout = rig.Patience
	statuses, rests := make(chan int, 2), map[*io.PipeWriter]string{}
	for path, rest := range map[string]string{"/v1/jobs": `}`, "/": `, "client": "local_async"}`} {
		body, sender := io.Pipe()
		go func() {
			response, err := begin(path, body)
			if err != nil {
				statuses <- 0
				return
			}
			defer response.Body.Close()
			statuses <- response.StatusCode
		}()
		_, _ = io.WriteString(sender, `{"tgt": "web1", "fun": "test.ping"`)
		rests[sender] = rest
	}
	s.MustCtl("token", "revoke", token.Name)
	for sender, rest := range rests {
		_, _ = io.WriteString(sender, rest)
		_ = sender.Close()
		if status := <-statuses; status != http.StatusUnauthorized {
			t.Errorf("the body that ends with %s was answered %d", rest, status)
		}
	}
}

func TestRunnersRefusalsAndFailuresAreAudited(t *testing.T) {
	s := newSite(t, "")
	ann := s.loggedIn("ann", "runner")
	s.want(77, "mine.get", ann.ctl("run", "cache.mine"))
	if records := s.audit("--refused"); len(records) != 1 || records[0].Subject != "cache.mine" {
		t.Errorf("the refusals are %+v", records)
	}
	rig.WriteFile(t, s.Master.Dir+"/srv/pillar/top.sls", "base: {'*': [secret]}")
	rig.WriteFile(t, s.Master.Dir+"/srv/pillar/secret.sls", "{{ marker.x }}")
	if result := ann.ctl("run", "pillar.show_pillar", "web1"); !strings.Contains(result.Stderr, "marker") {
		t.Errorf("the caller was told %q", result.Stderr)
	}
	records := s.audit()
	if last := records[len(records)-1]; last.Outcome != api.Failed || strings.Contains(last.Detail, "marker") {
		t.Errorf("the failure is recorded as %+v", last)
	}
}

func TestABadCertificateOrPortChangesNothing(t *testing.T) {
	s := newSite(t, "")
	ann := s.loggedIn("ann", "web")
	s.Master.Configure(fmt.Sprintf("api: {listen: '127.0.0.1:0', cert: %s, key: %s}", s.Master.State("api.crt"), s.Master.State("master.key")), "roles: {}")
	s.want(78, "cert and key", rig.Begin(t, "", s.Program("master"), "check", "-c", s.Master.Dir).Wait())
	s.Master.Signal(syscall.SIGHUP)
	s.Master.AwaitLog("cert and key")
	ann.must("run", "jobs.active")

	s.Master.Stop()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	s.Master.Configure(fmt.Sprintf("api: {listen: '%s'}", taken.Addr()))
	if result := rig.Begin(t, "", s.Program("master"), "-c", s.Master.Dir).Wait(); !strings.Contains(result.Stderr, "change listen in api") {
		t.Errorf("the master said %q", result.Stderr)
	}
	if _, err := os.Stat(s.Master.State("master.sock")); err == nil {
		t.Error("a master that did not start left its socket")
	}
}
