//go:build unix

package access

import (
	"strings"
	"syscall"
	"testing"
)

func TestRunnersShowOnlyARolesPartOfTheMine(t *testing.T) {
	s := newSite(t, "web1 db1")
	s.Master.Configure("roles: {web: {run: {'web*': [mine.get]}, runners: ['*']}, blind: {run: {'*': [test.ping]}, runners: ['*']}}")
	s.Master.Signal(syscall.SIGHUP)
	s.Master.AwaitLog("reloaded")
	s.MustCtl("*", "mine.send", "test.echo", "open")
	s.MustCtl("*", "mine.send", "test.arg", "guarded", "allow_tgt=db1")
	ann, bob := s.loggedIn("ann", "web"), s.loggedIn("bob", "blind")
	for _, call := range [][]string{{"run", "cache.mine"}, {"run", "mine.status"}, {"run", "mine.get", "*", "test.echo,test.arg"}} {
		if got := ann.must(call...); !strings.Contains(got, "test.echo") || strings.Contains(got, "db1") || strings.Contains(got, "test.arg") {
			t.Errorf("%q shows:\n%s", call, got)
		}
		if got := s.MustCtl(call...); !strings.Contains(got, "db1") || !strings.Contains(got, "test.arg") {
			t.Errorf("%q shows an administrator:\n%s", call, got)
		}
		s.want(77, "right to mine.get", bob.ctl(call...))
	}
}
