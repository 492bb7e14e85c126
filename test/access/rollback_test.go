//go:build unix

package access

import (
	"net/http"
	"os"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

func TestTokensStayRevokedInAnOlderCopyOfTheStore(t *testing.T) {
	s := newSite(t, "")
	s.addUser("ann", "admin", password)
	s.MustCtl("user", "add", "ci", "--role", "admin", "--no-password")
	kept, revoked, reset := s.tokenFor("ci"), s.tokenFor("ci"), s.tokenFor("ann")
	joinToken := func(id, uses string) api.Token {
		return rig.Decode[api.Token](t, s.MustCtl("key", "token", "--id", id, "--uses", uses, "--out=json"))
	}
	withdrawn, single, triple := joinToken("a", "1"), joinToken("b", "1"), joinToken("c", "3")
	s.Master.Stop()
	older, err := os.ReadFile(s.Master.State("store.db"))
	if err != nil {
		t.Fatal(err)
	}
	s.Master.Start()
	s.MustCtl("token", "revoke", revoked.Name)
	s.want(0, "", rig.Begin(t, "another "+password, s.Program("ctl"), "-c", s.Master.Dir,
		"user", "set", "ann", "--password-stdin").Wait())
	s.MustCtl("key", "token", "revoke", withdrawn.Name)
	used, barred := s.NewMinion("b", "join_token: "+single.Secret), s.NewMinion("c", "join_token: "+triple.Secret)
	for _, minion := range []*rig.Daemon{used, barred} {
		minion.Start()
		s.AwaitConnected(minion.Name, true)
		minion.Kill()
	}
	s.MustCtl("key", "delete", "-y", "c")
	s.Master.Kill()
	rig.WriteFile(t, s.Master.State("store.db"), string(older))
	s.Master.Configure("api: {listen: '" + s.url[len("https://"):] + "'}")
	s.Master.Start()

	for token, want := range map[*api.AccessToken]int{
		&kept: http.StatusOK, &revoked: http.StatusUnauthorized, &reset: http.StatusUnauthorized,
	} {
		if got := s.statusWith(token.Secret, "/v1/keys"); got != want {
			t.Errorf("a token of %s got %d, want %d", token.User, got, want)
		}
	}
	left := rig.Decode[[]api.Token](t, s.MustCtl("key", "token", "list", "--out=json"))
	if len(left) != 1 || left[0].Name != triple.Name || left[0].UsesLeft != 2 {
		t.Errorf("the join tokens are %+v, want only %s, with 2 uses", left, triple.Name)
	}
	used.Start()
	barred.Start()
	used.AwaitLog("used up")
	barred.AwaitLog("has used the join token before")
}
