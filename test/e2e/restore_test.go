//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"brine/test/rig"
)

func backUp(fleet *rig.Fleet) (file string) {
	file = filepath.Join(fleet.T.TempDir(), "backup.tar")
	fleet.MustCtl("backup", file)
	return file
}

func remove(t *testing.T, path string) {
	t.Helper()
	equal(t, "the error", os.RemoveAll(path), nil)
}

func TestRevocationsOutlastARestore(t *testing.T) {
	t.Parallel()
	for name, befall := range map[string]func(*testing.T, *rig.Daemon){
		"only the store knows": func(t *testing.T, master *rig.Daemon) { remove(t, master.State("revoked.db")) },
		"the store is damaged": func(t *testing.T, master *rig.Daemon) {
			rig.WriteFile(t, master.State("store.db"), "damage")
		},
		"the store is new": func(t *testing.T, master *rig.Daemon) {
			remove(t, master.State("store.db"))
			master.Start()
			master.Stop()
		},
	} {
		t.Run(name, func(t *testing.T) {
			fleet := startMaster(t)
			for _, minion := range enrol(fleet, "kept", "deleted", "rejected", "replaced", "forgiven") {
				minion.Kill()
			}
			for _, user := range []string{"kept", "deleted", "demoted"} {
				fleet.MustCtl("user", "add", user, "--role", "admin", "--no-password")
			}
			file := backUp(fleet)

			claim(fleet, "successor", "replaced")
			claim(fleet, "stranger", "stranger")
			fleet.MustCtl("key", "accept", "-y", "--include-denied", "replaced")
			fleet.MustCtl("key", "delete", "-y", "deleted")
			fleet.MustCtl("key", "reject", "-y", "--include-accepted", "rejected", "forgiven", "stranger")
			fleet.MustCtl("key", "accept", "-y", "--include-rejected", "forgiven")
			fleet.MustCtl("user", "delete", "deleted")
			fleet.MustCtl("user", "set", "demoted", "--role", "viewer")
			fleet.MustCtl("key", "rotate")
			fleet.MustCtl("key", "retire", "-y", "--force")
			access := func() string {
				return fleet.MustCtl("key", "finger", "--out=json") + fleet.MustCtl("user", "list", "--out=json")
			}
			want := access()
			fleet.Master.Kill()
			befall(t, fleet.Master)
			// The second restore is over the first one's store.
			for range 2 {
				restored := restore(fleet, file, "--force")
				expect(t, restored, 0, "deleted, rejected, replaced, stranger.", "deleted, demoted.")
				fleet.Master.Start()
				equal(t, "who has access", access(), want)
				fleet.Master.Kill()
			}
		})
	}
}

func TestRevocationsOutlastAnOlderCopyOfTheStore(t *testing.T) {
	fleet, minion := startPair(t)
	minion.Kill()
	fleet.MustCtl("user", "add", "ann", "--role", "admin", "--no-password")
	fleet.Master.Stop()
	older, err := os.ReadFile(fleet.Master.State("store.db"))
	equal(t, "the error", err, nil)
	fleet.Master.Start()
	fleet.MustCtl("key", "delete", "-y", "web1")
	fleet.MustCtl("user", "delete", "ann")
	fleet.Master.Kill()
	rig.WriteFile(t, fleet.Master.State("store.db"), string(older))
	fleet.Master.Start()
	equal(t, "the key's state", fleet.KeyState("web1"), "")
	equal(t, "the users", fleet.MustCtl("user", "list", "--out=jsonl"), "")
}

func TestARestoreOverAFreshMasterBringsEverythingBack(t *testing.T) {
	top := startMaster(t, rig.OrderMasters("paris")...)
	site := top.NewSite("paris", "api: {listen: '127.0.0.1:"+strconv.Itoa(rig.FreePort(t))+"'}")
	top.EnrolSite(site)
	enrol(site, "paris-1")
	identity := func() (content []string) {
		for _, name := range []string{"master.key", "syndic.key", "syndic_master.finger", "api.key", "api.crt"} {
			content = append(content, hashOf(t, site.Master.State(name)))
		}
		return content
	}
	file, want := backUp(site), strings.Join(identity(), " ")
	site.Master.Kill()
	remove(t, site.Master.State(""))
	expect(t, restore(site, file), 0, "nothing here knows what was revoked")
	equal(t, "the files", strings.Join(identity(), " "), want)

	// A service manager may start the master before anyone restores it.
	remove(t, site.Master.State(""))
	site.Master.Start()
	site.Master.Kill()
	expect(t, restore(site, file, "--force"), 0, "no later state")
	equal(t, "the files", strings.Join(identity(), " "), want)
	site.Master.Start()
	site.AwaitConnected("paris-1", true)
	rig.Until(t, "the top reaches the site's minion", func() bool { return top.Ctl("paris-1", "test.ping").Status == 0 })
}
