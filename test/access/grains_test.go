//go:build unix

package access

import (
	"net/http"
	"strings"
	"testing"

	"brine/test/rig"
)

func TestSecretGrainsAreHiddenFromViewersAndEvents(t *testing.T) {
	const marker = "s3cr3t"
	s := newSite(t, "", "secret_keys: [pin]")
	minion := s.NewMinion("db1")
	s.Enrol(minion)
	hides := func(what, text string) {
		t.Helper()
		if strings.Contains(text, marker) || !strings.Contains(text, "hidden") {
			t.Errorf("%s: %.3000s", what, text)
		}
	}
	events := s.BeginCtl("events", "--since", "1h", "--out=jsonl")
	viewer := s.loggedIn("vera", "viewer")
	s.MustCtl("db1", "grains.setval", "api_token", "one-"+marker)
	s.MustCtl("db1", "grains.setvals", "{db: {host: h, pin: two-"+marker+"}}")
	for range 2 {
		s.MustCtl("db1", "grains.append", "passwords", "three-"+marker)
	}
	s.MustCtl("db1", "grains.remove", "passwords", "four-"+marker)
	for _, call := range []string{"items", "item db:pin", "get api_token", "get db", "get db:pin", "get passwords"} {
		jid := s.Async(strings.Fields("db1 grains." + call)...)
		if got := s.MustCtl("job", "wait", jid); !strings.Contains(got, marker) {
			t.Errorf("an administrator's grains.%s gives %s", call, got)
		}
		hides("grains."+call, viewer.must("job", "wait", jid))
	}
	s.MustCtl("db1", "grains.setval", "api_token", "five-"+marker)
	hides("another function", s.MustCtl("db1", "cmd.run", "echo five-s3c''r3t"))
	s.MustCtl("db1", "event.send", "last", "with_grains=True")
	rig.Until(t, "the last event comes", func() bool { return strings.Contains(events.Stdout(), `"tag": "last"`) })
	for line := range strings.Lines(events.Stdout()) {
		if strings.Contains(line, marker) {
			t.Errorf("an event has a secret: %.1000s", line)
		}
	}

	hides("cache.grains", viewer.must("run", "cache.grains", "db1"))
	s.want(0, "", rig.Run(t, s.Program("minion"), "call", "-c", minion.Dir, "grains.setval", "pin", "six-"+marker))
	hides("pending", viewer.must("grains", "pending"))
	token := s.tokenFor("vera").Secret
	_, reply := s.call(http.MethodGet, "/v1/minions/db1/grains", "", "Authorization", "Bearer "+token)
	hides("the route", reply)
	if got := s.MustCtl("run", "cache.grains", "db1"); !strings.Contains(got, "five-"+marker) {
		t.Errorf("an administrator gets %s", got)
	}
}
