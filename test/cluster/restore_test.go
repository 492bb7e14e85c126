//go:build cluster

package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

func revocationsOutlastARestore(t *testing.T, server *rig.Postgres, url string) {
	p, archive := startPair(t, url), filepath.Join(t.TempDir(), "backup.tar")
	p.enrol()
	p.a.MustCtl("user", "add", "ann", "--role", "admin", "--no-password")
	p.a.MustCtl("backup", archive)
	p.a.MustCtl("key", "reject", "-y", "--include-accepted", "a1")
	p.a.MustCtl("user", "delete", "ann")
	want := holdings(p.b)
	// Letters come in order, so b has heard of ann once it has this event.
	events := p.b.BeginCtl("events", "--out=jsonl")
	rig.Until(t, "b has a's letters", func() bool {
		p.a.MustCtl("key", "reject", "-y", "--include-accepted", "b1")
		p.a.MustCtl("key", "accept", "-y", "--include-rejected", "b1")
		return strings.Contains(events.Stdout(), "salt/key")
	})
	p.a.Master.Stop()
	p.b.Master.Stop()

	// One has only the old database to go by, and the other only its own record.
	equal(t, "the error", os.Remove(p.a.Master.State("revoked.db")), nil)
	p.b.Master.Configure("store: " + server.NewDatabase())
	for _, master := range p.Masters {
		expect(t, masterCommand(master, "restore", archive), 0, "replaced: a1.", "roles: ann.")
		master.Master.Configure("store: " + server.NewDatabase())
		expect(t, masterCommand(master, "migrate"), 0)
		master.Master.Start()
		equal(t, "what the master holds", holdings(master), want)
	}
}
