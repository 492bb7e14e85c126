//go:build cluster

package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

// holdings is what ctl shows of a master's store, but for the audit log, which a look adds to.
func holdings(master *rig.Fleet) (all string) {
	for _, args := range []string{"key list", "job list", "user list"} {
		all += master.MustCtl(append(strings.Fields(args), "--out=json")...)
	}
	return all
}

func aStoreIsMovedAndRestored(t *testing.T, url, secondURL string) {
	master, held := rig.New(t, bin), newGate(t)
	master.Master.Start()
	master.Enrol(master.NewMinion("web1"))
	master.MustCtl("user", "add", "ann", "--role", "viewer", "--no-password")
	master.MustCtl("token", "create", "--user", "ann", "--label", "kept")
	token := strings.TrimSpace(master.MustCtl("key", "token", "--id", "web2"))
	jid := master.Async("web1", "cmd.run", held.command())
	master.AwaitState(jid, "web1", jobs.Running)
	before := holdings(master)

	expect(t, masterCommand(master, "migrate"), 1, "set `store:")
	master.Master.Configure("store: " + url)
	expect(t, masterCommand(master, "migrate"), 1, "another master")
	master.Master.Stop()
	expect(t, masterCommand(master), 1, "`master migrate`")
	expect(t, masterCommand(master, "migrate"), 0, "1 keys, 1 jobs", "store.db.migrated-")
	expect(t, masterCommand(master, "migrate"), 1, "no store to move")
	master.Master.Start()
	equal(t, "what the master holds", holdings(master), before)
	contains(t, master.MustCtl("token", "list")+master.MustCtl("audit"), "kept", "user.add")
	held.open()
	master.AwaitState(jid, "web1", jobs.Succeeded)
	equal(t, "runs", held.runs(), 1)
	master.NewMinion("web2", "join_token: "+token).Start()
	master.AwaitConnected("web2", true)

	archive, keyFile := filepath.Join(t.TempDir(), "backup.tar"), filepath.Join(t.TempDir(), "shared.key")
	master.MustCtl("backup", archive)
	before = holdings(master)
	master.Master.Stop()
	equal(t, "the error", os.RemoveAll(master.Master.State("")), nil)
	master.Master.Configure("store: "+url, "master_key_file: "+keyFile)
	expect(t, masterCommand(master, "restore", archive), 0, "`master migrate`")
	expect(t, masterCommand(master, "migrate"), 1, "already has")
	master.Master.Configure("store: "+secondURL, "master_key_file: "+keyFile)
	expect(t, masterCommand(master, "migrate"), 0, "2 keys")
	master.Master.Start()
	equal(t, "what the master holds", holdings(master), before)
	equal(t, "API tokens are kept", strings.Contains(master.MustCtl("token", "list"), "kept"), false)
	ping(t, master, "web1", "web2")
}
