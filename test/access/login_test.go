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

	"brine/internal/api"
	"brine/test/rig"
)

func TestLoginVerifiesTheCertificate(t *testing.T) {
	s := newSite(t, "web1")
	s.addUser("ann", "admin", password)
	l := s.newLaptop()
	login := func(args ...string) rig.Result {
		return l.begin(password+"\n", append([]string{"login", s.url, "-u", "ann", "--password-stdin"}, args...)...).Wait()
	}
	s.want(77, "not logged in", l.ctl("status"))
	s.want(69, s.finger, login())
	s.want(69, "was expected", login("--cert-finger", strings.Repeat("ab:", 31)+"ab"))
	s.want(64, "in the clear", l.begin(password, "login", "http://master.example:8000", "--password-stdin").Wait())
	if attempts := s.audit("--action", "login"); len(attempts) > 0 {
		t.Fatalf("a password went to a server that was not trusted: %+v", attempts)
	}
	s.want(0, "Logged in", login("--cacert", s.Master.State("api.crt")))
	if got := l.must("web1", "cmd.run", "echo hi", "--out=txt"); got != "web1: hi\n" {
		t.Errorf("the job gave %q", got)
	}
	kept, _ := filepath.Glob(l.home + "/brine-ctl/logins.json")
	for _, path := range append(kept, s.Master.State("api.key")) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	l.must("logout")
	s.want(77, "not logged in", l.ctl("status"))
	s.want(0, "Logged in", login())
}

func TestAGeneratedCertificateKeepsItsKey(t *testing.T) {
	s := newSite(t, "")
	s.Master.Configure("api: {listen: '127.0.0.1:0', names: [salt.example]}")
	s.Master.Stop()
	s.Master.Start()
	if log := s.Master.Log(); strings.Count(log, s.finger) != 2 {
		t.Errorf("the fingerprint changed:\n%s", log)
	}
	s.Master.Configure("api: {listen: '0.0.0.0:0', tls: false}")
	s.want(78, "loopback", rig.Begin(t, "", s.Program("master"), "check", "-c", s.Master.Dir).Wait())
}

func TestFailedLoginsAreLimited(t *testing.T) {
	s := newSite(t, "")
	s.addUser("ann", "viewer", password)
	s.addUser("bob", "viewer", password)
	login := func(name, password string) int {
		status, _ := s.call(http.MethodPost, "/v1/login", fmt.Sprintf(`{"username": %q, "password": %q}`, name, password))
		return status
	}
	for range 10 {
		if status := login("ann", "a guess"); status != http.StatusUnauthorized {
			t.Fatalf("a guess was answered %d", status)
		}
	}
	// One more is allowed every 12 s, which a slow machine may have taken.
	rig.Until(t, "guesses are limited", func() bool { return login("ann", "a guess") == http.StatusTooManyRequests })
	if status := login("bob", password); status != http.StatusOK {
		t.Errorf("another user was answered %d", status)
	}
}

func TestTokensEnd(t *testing.T) {
	s := newSite(t, "web1")
	ann := s.loggedIn("ann", "web")
	brief, revoked, kept := s.tokenFor("ann", "--expires", "50ms"), s.tokenFor("ann"), s.tokenFor("ann")
	rig.Until(t, "a token expires", func() bool { return s.statusWith(brief.Secret, "/v1/whoami") == http.StatusUnauthorized })
	ann.must("token", "revoke", revoked.Name)
	if s.statusWith(revoked.Secret, "/v1/whoami") != http.StatusUnauthorized || s.statusWith(kept.Secret, "/v1/whoami") != http.StatusOK {
		t.Error("the wrong token was revoked")
	}
	if status, _ := s.call(http.MethodPost, "/v1/tokens", `{"expires_in": 60}`, "X-Auth-Token", kept.Secret); status != http.StatusForbidden {
		t.Errorf("an API token that asked for another was answered %d", status)
	}

	events := ann.begin("", "--master", s.url, "events", "--out=jsonl")
	rig.Until(t, "events arrive", func() bool { return s.MustCtl("web1", "test.ping") != "" && events.Stdout() != "" })
	change := []string{"--master", s.url, "user", "set", "ann", "--password-stdin"}
	s.want(77, "wrong", ann.begin("a guess\nanother password\n", change...).Wait())
	s.want(0, "", ann.begin(password+"\nanother password\n", change...).Wait())
	s.want(77, "log in again", events.Wait())
	if status := s.statusWith(kept.Secret, "/v1/whoami"); status != http.StatusUnauthorized {
		t.Errorf("after a new password, an API token is answered %d", status)
	}
	kept = s.tokenFor("ann")

	s.MustCtl("user", "delete", "ann")
	s.addUser("ann", "admin", password)
	if status := s.statusWith(kept.Secret, "/v1/whoami"); status != http.StatusUnauthorized {
		t.Errorf("a new user's name made an old token answer %d", status)
	}
}

func TestUnixGroupsHaveRoles(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a process as another user")
	}
	s := newSite(t, "web1 db1", "group_roles: {'54321': web}")
	for _, dir := range []string{bin, s.Master.Dir} {
		for ; strings.HasPrefix(dir, os.TempDir()+"/"); dir = filepath.Dir(dir) {
			if err := os.Chmod(dir, 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := os.Chmod(s.Master.ConfigFile(), 0o644); err != nil {
		t.Fatal(err)
	}
	as := func(groups string, args ...string) rig.Result {
		return rig.Begin(t, "", append([]string{"setpriv", "--reuid=54320", "--regid=54320", "--groups=" + groups, s.Program("ctl"), "-c", s.Master.Dir}, args...)...).Wait()
	}
	s.want(0, "", as("54321", "web1", "test.ping"))
	if second := rig.Begin(t, "", s.Program("master"), "-c", s.Master.Dir).Wait(); !strings.Contains(second.Stderr, "another master") {
		t.Errorf("a second master said %q", second.Stderr)
	}
	s.want(77, "may not run test.ping", as("54321", "db1", "test.ping"))
	s.want(77, "group_roles", as("54322", "web1", "test.ping"))
	files, _ := filepath.Glob(s.Master.State("*"))
	for _, path := range files {
		if info, _ := os.Stat(path); info.Mode().Perm()&0o077 != 0 && filepath.Ext(path) != ".sock" && filepath.Ext(path) != ".crt" {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
	s.Master.Configure("group_roles: {}")
	s.Master.Signal(syscall.SIGHUP)
	rig.Until(t, "the socket is closed to others", func() bool { return strings.Contains(as("54321", "status").Stderr, "may not use the master's socket") })
	if first := s.audit("--refused")[0]; first.User != "54320" || first.Via != "socket" || first.Outcome != api.Refused {
		t.Errorf("the first refusal is %+v", first)
	}
}
