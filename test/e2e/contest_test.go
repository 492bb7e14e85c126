//go:build unix

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/test/rig"
)

// claim starts a minion that asks for an id, and returns its fingerprint once the master has answered it.
func claim(fleet *rig.Fleet, name, id string, config ...string) (finger string) {
	fleet.T.Helper()
	minion := fleet.NewMinion(name, append(config, "id: "+id, "grains: {who: "+name+"}")...)
	minion.Start()
	rig.Until(fleet.T, name+" is answered", func() bool {
		return strings.Contains(minion.Log(), "ctl key") || strings.Contains(minion.Log(), "signed in")
	})
	printed := call(fleet, minion, "--local", "key.finger", "--out=json").Stdout
	return rig.Decode[map[string]string](fleet.T, printed)["local"]
}

func TestAContestedIDTakesAFingerprint(t *testing.T) {
	fleet := startMaster(t)
	first, second := claim(fleet, "first", "db1"), claim(fleet, "second", "db1")
	claim(fleet, "web1", "web1")
	for _, words := range []string{"accept db1", "accept db*", "-a db1", "accept --include-denied db1", "-A"} {
		expect(t, fleet.Ctl(append([]string{"key", "-y"}, strings.Fields(words)...)...), 1, first, second, "--finger")
	}
	equal(t, "the accepted keys", keyIDs(fleet, "minions"), "web1")

	// The reload wakes both. Once web2 is in, auto_accept has had its chance.
	claim(fleet, "web2", "web2")
	fleet.Master.Configure("auto_accept: true")
	fleet.Master.Signal(syscall.SIGHUP)
	fleet.AwaitConnected("web2", true)
	equal(t, "the contested key", fleet.KeyState("db1"), "pending")

	expect(t, fleet.Ctl("key", "accept", "-y", "db1", "--finger", second), 0, "another key had asked for db1", first)
	shown := rig.Decode[map[string]map[string]string](t, fleet.MustCtl("key", "finger", "db1", "--out=json"))
	equal(t, "the accepted key", shown["minions"]["db1"], second)
}

func TestDeletingOneClaimantKeepsTheOtherInSight(t *testing.T) {
	fleet := startMaster(t)
	first, second := claim(fleet, "first", "db1"), claim(fleet, "second", "db1")
	fleet.MustCtl("key", "delete", "-y", "db1", "--finger", first)
	shown := rig.Decode[map[string]map[string]string](t, fleet.MustCtl("key", "finger", "db1", "--out=json"))
	equal(t, "the pending key", shown["minions_pre"]["db1"], second)
}

func TestOnlyANamedAndLoneDeniedKeyReplacesAnAcceptedOne(t *testing.T) {
	fleet, _ := startPair(t)
	stranger := claim(fleet, "stranger", "web1")
	expect(t, fleet.Ctl("key", "-y", "-A", "--include-all"), 1, stranger)
	claim(fleet, "another", "web1")
	expect(t, fleet.Ctl("key", "accept", "-y", "--include-denied", "web1"), 1, "--finger")
	equal(t, "who answers", full(fleet, "web1", "grains.get", "who")["web1"].Text(), "")
}

func TestAJoinTokenNamesItsIDsAndShowsWhomItDisplaced(t *testing.T) {
	fleet := startMaster(t)
	expect(t, fleet.Ctl("key", "token"), 64, "--id")
	for _, pattern := range []string{"*", "?*", "[a-z]*", "*.*", "web*,*", "web*,"} {
		if result := fleet.Ctl("key", "token", "--id", pattern); result.Status == 0 {
			t.Errorf("a token for %q was made", pattern)
		}
	}
	token := strings.TrimSpace(fleet.MustCtl("key", "token", "--id", "lb?,web*"))
	waiting := claim(fleet, "waiting", "web1")
	claim(fleet, "invited", "web1", "join_token: "+token)
	fleet.Master.AwaitLog("a join token took an id")
	denied := rig.Decode[[]api.Key](t, fleet.MustCtl("key", "list", "denied", "--full", "--out=json"))
	equal(t, "the denied key", denied[0].Finger, waiting)
}
