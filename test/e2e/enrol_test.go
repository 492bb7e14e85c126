//go:build unix

package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

func keyIDs(fleet *rig.Fleet, field string) string {
	fleet.T.Helper()
	return strings.Join(rig.Decode[map[string][]string](fleet.T, fleet.MustCtl("key", "-L", "--out=json"))[field], " ")
}

func masterFinger(fleet *rig.Fleet) string {
	return strings.TrimSpace(fleet.MustCtl("key", "finger", "--of-master"))
}

func TestPendingMinionGetsNoJobUntilAccepted(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1")
	minion.Start()
	minion.AwaitLog("ctl key accept web1")
	equal(t, "the listing", fleet.MustCtl("key", "list"), "Accepted Keys:\nDenied Keys:\nUnaccepted Keys:\nweb1\nRejected Keys:\n")
	expect(t, fleet.Ctl("*", "test.ping"), 2, "no accepted minion")

	own := rig.Decode[map[string]string](t, call(fleet, minion, "--local", "key.finger", "--out=json").Stdout)["local"]
	shown := rig.Decode[map[string]map[string]string](t, fleet.MustCtl("key", "-f", "web1", "--out=json"))
	equal(t, "the fingerprint on the master", shown["minions_pre"]["web1"], own)
	equal(t, "the length of a fingerprint", len(own), 95)

	expect(t, fleet.Ctl("key", "accept", "web1"), 64, own, "add -y")
	expect(t, fleet.Ctl("key", "accept", "-y", "web1", "typo"), 2, `"typo"`)
	expect(t, fleet.Ctl("key", "accept", "-y", "web1", "--finger", masterFinger(fleet)), 2, "fingerprint")
	equal(t, "the key's state", fleet.KeyState("web1"), "pending")

	expect(t, rig.Begin(t, "y\n", fleet.Program("ctl"), "-c", fleet.Master.Dir, "key", "-a", "web*").Wait(), 0)
	ping(t, fleet, "web1")
	equal(t, "sign-ins", fleet.Status("web1").SignIns, 1)
}

func TestRejectedKeyStaysOutUntilAcceptedByName(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1")
	minion.Start()
	minion.AwaitLog("waiting for the master")
	fleet.MustCtl("key", "-y", "-r", "web1")
	minion.AwaitLog("--include-rejected web1")
	equal(t, "rejected keys", keyIDs(fleet, "minions_rejected"), "web1")
	expect(t, fleet.Ctl("key", "-y", "-a", "web1"), 2, "--include-rejected")
	fleet.MustCtl("key", "accept", "-y", "--include-rejected", "web1")
	fleet.AwaitConnected("web1", true)
}

func TestSameIDWithAnotherKeyIsDenied(t *testing.T) {
	fleet, first := startPair(t, "auto_accept: true")
	second := fleet.NewMinion("second", "id: web1", "grains: {which: second}")
	second.Start()
	second.AwaitLog("another key for the id web1")
	equal(t, "denied keys", keyIDs(fleet, "minions_denied"), "web1")
	equal(t, "who answers", full(fleet, "web1", "grains.get", "which")["web1"].Text(), "")

	fleet.MustCtl("key", "accept", "-y", "--include-denied", "web1")
	first.AwaitLog("another key for the id web1")
	fleet.AwaitConnected("web1", true)
	equal(t, "who answers", full(fleet, "web1", "grains.get", "which")["web1"].Text(), "second")
}

func TestKeysOutlastTheMasterAndArePrivate(t *testing.T) {
	fleet, minion := startPair(t)
	finger := masterFinger(fleet)
	fleet.Master.Kill()
	fleet.Master.Start()
	equal(t, "accepted keys", keyIDs(fleet, "minions"), "web1")
	equal(t, "the master's fingerprint", masterFinger(fleet), finger)
	for _, path := range []string{
		fleet.Master.State(""), fleet.Master.State("master.key"), fleet.Master.State("store.db"), fleet.Master.State("master.sock"),
		minion.State(""), minion.State("minion.key"), minion.State("journal.db"), minion.State("minion.sock"),
	} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v %v", path, info, err)
		}
	}
}

func TestMasterWithoutItsKeyRefusesToMakeAnother(t *testing.T) {
	fleet, _ := startPair(t)
	fleet.Master.Stop()
	if err := os.Remove(fleet.Master.State("master.key")); err != nil {
		t.Fatal(err)
	}
	expect(t, rig.Run(t, fleet.Program("master"), "-c", fleet.Master.Dir), 1, "master.key", "restore the file")
}

func TestMasterWithAnotherKeyIsRefusedWithAdvice(t *testing.T) {
	fleet, pinned := startPair(t, "auto_accept: true")
	old := masterFinger(fleet)
	fleet.Master.Stop()
	if err := os.RemoveAll(fleet.Master.State("")); err != nil {
		t.Fatal(err)
	}
	fleet.Master.Start()
	current := masterFinger(fleet)
	configured := fleet.NewMinion("web2", "master_finger: "+old)
	configured.Start()

	pinned.AwaitLog("delete " + pinned.State("master.finger"))
	configured.AwaitLog("put it in master_finger")
	contains(t, pinned.Log(), old, current, "ctl key finger --of-master")
	equal(t, "what the impostor learned", fleet.KeyState("web1")+fleet.KeyState("web2"), "")

	pinned.Stop()
	pinned.Configure("master_finger: " + current)
	fleet.Enrol(pinned)
	ping(t, fleet, "web1")
}

func TestJoinTokenHasAPatternUsesAndAnExpiry(t *testing.T) {
	fleet := startMaster(t)
	events := listen(t, fleet)
	token := strings.TrimSpace(fleet.MustCtl("key", "token", "--id", "web*", "--uses", "2"))
	join := func(id, token string) *rig.Daemon {
		minion := fleet.NewMinion(id, "join_token: "+token)
		minion.Start()
		return minion
	}
	join("db1", token).AwaitLog("not for this id")
	first := join("web1", token)
	fleet.AwaitConnected("web1", true)

	// Neither a restart of the master nor one of the minion changes the count.
	fleet.Master.Kill()
	fleet.Master.Start()
	first.Kill()
	first.Start()
	fleet.AwaitConnected("web1", true)
	equal(t, "uses left", rig.Decode[[]api.Token](t, fleet.MustCtl("key", "token", "list", "--out=json"))[0].UsesLeft, 1)
	join("web2", token)
	fleet.AwaitConnected("web2", true)
	join("web3", token).AwaitLog("used up")

	brief := strings.TrimSpace(fleet.MustCtl("key", "token", "--id", "late", "--expires", "200ms"))
	rig.Until(t, "the token expires", func() bool { return fleet.MustCtl("key", "token", "list", "--out=jsonl") == "" })
	join("late", brief).AwaitLog("has expired")

	revoked := rig.Decode[api.Token](t, fleet.MustCtl("key", "token", "--id", "revoked", "--out=json"))
	fleet.MustCtl("key", "token", "revoke", revoked.Name)
	join("revoked", revoked.Secret).AwaitLog("revoked or no longer valid")

	equal(t, "accepted keys", keyIDs(fleet, "minions"), "web1 web2")
	equal(t, "pending keys", keyIDs(fleet, "minions_pre"), "db1 late revoked web3")
	stored, _ := os.ReadFile(fleet.Master.State("store.db"))
	if slices.ContainsFunc([]string{fleet.Master.Log(), first.Log(), events.Stdout(), string(stored)}, func(text string) bool {
		return strings.Contains(text, token[len(token)-20:])
	}) {
		t.Error("the token is in a log, an event or the store")
	}
}

func TestDeletedKeyDoesNotComeBackByItsToken(t *testing.T) {
	fleet := startMaster(t)
	token := strings.TrimSpace(fleet.MustCtl("key", "token", "--id", "web*", "--uses", "5"))
	minion := fleet.NewMinion("web1", "join_token: "+token, "process_count_max: 1")
	fleet.Enrol(minion)
	held, never := newGate(t), newGate(t)
	fleet.Async("web1", "cmd.run", held.command())
	waiting := fleet.Async("web1", "cmd.run", never.command())
	ping(t, fleet, "web1")
	expect(t, fleet.Ctl("key", "delete", "-y", "web1"), 0, "can still join with a new key")
	minion.AwaitLog("was deleted")
	held.open()

	fleet.Master.Kill()
	fleet.Master.Start()
	rig.Until(t, "the minion asks the new master", func() bool { return strings.Count(minion.Log(), "was deleted") == 2 })
	equal(t, "the key's state", fleet.KeyState("web1"), "pending")
	fleet.MustCtl("key", "accept", "-y", "web1")
	contains(t, fleet.AwaitState(waiting, "web1", jobs.Expired).Text(), "withdrawn")
	equal(t, "runs of the waiting job", never.runs(), 0)
}

func TestJoinTokenIsNotShownToAnotherMaster(t *testing.T) {
	issuer := startMaster(t)
	other := rig.New(t, bin, "auto_accept: true")
	other.Master.Start()
	minion := other.NewMinion("web1", "join_token: "+strings.TrimSpace(issuer.MustCtl("key", "token", "--id", "web1")))
	minion.Start()
	minion.AwaitLog("from its join_token")
	equal(t, "the key's state", other.KeyState("web1"), "")
}

func TestOfflineMinionFollowsRotationsOfTheMasterKey(t *testing.T) {
	fleet := startMaster(t, "auto_accept: true")
	online, offline := fleet.NewMinion("online"), fleet.NewMinion("offline", "master_finger: "+masterFinger(fleet))
	fleet.Enrol(online, offline)
	offline.Stop()
	fleet.MustCtl("key", "rotate")
	newest := strings.TrimSpace(fleet.MustCtl("key", "rotate"))
	online.AwaitLog(newest)
	equal(t, "sign-ins", fleet.Status("online").SignIns, 1)

	expect(t, fleet.Ctl("key", "retire", "-y"), 1, "  offline", "--force")
	equal(t, "the number of keys", len(rig.Decode[[]api.MasterKey](t, fleet.MustCtl("key", "finger", "--of-master", "--out=json"))), 3)

	offline.Start()
	rig.Until(t, "no minion needs an old key", func() bool { return fleet.Ctl("key", "retire", "-y").Status == 0 })
	fleet.Master.Kill()
	offline.Kill()
	fleet.Master.Start()
	fleet.Enrol(offline)
	fleet.AwaitConnected("online", true)
	equal(t, "the trusted key", full(fleet, "offline", "key.finger_master")["offline"].Text(), newest)
	expect(t, fleet.Ctl("key", "retire", "-y", newest), 2, "no such old key")
}

func TestCloneIsRefusedWhileTheOriginalAnswers(t *testing.T) {
	fleet, original := startPair(t)
	clone := fleet.NewMinion("clone", "id: web1", "grains: {which: clone}")
	key, err := os.ReadFile(original.State("minion.key"))
	if err != nil {
		t.Fatal(err)
	}
	rig.WriteFile(t, clone.State("minion.key"), string(key))
	clone.Start()
	clone.AwaitLog("if this host is a clone")
	contains(t, fleet.MustCtl("status"), "conflict")
	equal(t, "who answers", full(fleet, "web1", "grains.get", "which")["web1"].Text(), "")

	original.Signal(syscall.SIGSTOP)
	clone.AwaitLog("attached to the master")
	equal(t, "who answers", full(fleet, "web1", "grains.get", "which")["web1"].Text(), "clone")
	equal(t, "sign-ins", fleet.Status("web1").SignIns, 2)
}
