//go:build unix

package saltapi_test

import (
	"testing"

	"brine/test/rig"
)

func (s *site) contestedID(t *testing.T) {
	for _, name := range []string{"first", "second"} {
		minion := s.NewMinion(name, "id: twice")
		minion.Start()
		defer s.Ctl("key", "delete", "-y", "twice")
		defer minion.Stop()
		minion.AwaitLog("ctl key accept twice")
	}
	fingers := rig.Decode[map[string]map[string]string](t, s.MustCtl("key", "finger", "twice", "--out=json"))
	first, second := fingers["minions_pre"]["twice"], fingers["minions_denied"]["twice"]
	for _, fields := range []string{
		`"fun": "key.accept", "match": "twice"`,
		`"fun": "key.accept", "match": "tw*", "include_denied": true`,
		`"fun": "key.accept_dict", "match": {"minions_pre": ["twice"]}`,
	} {
		s.post(t, `{"client": "wheel", `+fields+`}`).has(409, first, second)
	}
	if state := s.KeyState("twice"); state != "pending" {
		t.Fatalf("without a fingerprint the key is %s", state)
	}
	s.post(t, `{"client": "wheel", "fun": "key.accept", "match": "twice", "finger": "`+first+`"}`).
		has(200, `"minions": ["twice"]`)
}
