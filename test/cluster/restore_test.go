//go:build cluster

package cluster

import (
	"encoding/json"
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

func revocationsOutlastARollback(t *testing.T, server *rig.Postgres, url string) {
	p := startPair(t, url)
	p.enrol()
	for _, user := range []string{"ann", "bob"} {
		p.a.MustCtl("user", "add", user, "--role", "admin", "--no-password")
	}
	p.a.MustCtl("token", "create", "--user", "bob")
	p.a.MustCtl("key", "token", "--id", "web*")
	access := func(master *rig.Fleet) string {
		return holdings(master) + master.MustCtl("token", "list", "--out=json") +
			master.MustCtl("key", "token", "list", "--out=json")
	}
	firstName := func(args ...string) string {
		var listed []struct{ Name string }
		equal(t, "the error", json.Unmarshal([]byte(p.b.MustCtl(append(args, "--out=json")...)), &listed), nil)
		return listed[0].Name
	}
	server.SQL(url, `BEGIN ISOLATION LEVEL REPEATABLE READ;
		CREATE TABLE dumped_rows AS TABLE brine_rows; CREATE TABLE dumped_entries AS TABLE brine_entries; COMMIT`)
	const restoreRows = `TRUNCATE brine_rows; INSERT INTO brine_rows TABLE dumped_rows;`

	// Changes to accounts are in no stream, so the masters keep running when the database loses them.
	p.b.MustCtl("token", "revoke", firstName("token", "list"))
	p.b.MustCtl("user", "delete", "ann")
	want := access(p.b)
	server.SQL(url, `ALTER TABLE brine_rows RENAME TO lost_rows`)
	p.b.Master.AwaitLog("new work is refused")
	server.SQL(url, `ALTER TABLE lost_rows RENAME TO brine_rows;`+restoreRows)
	rig.Until(t, "a master has revoked again", func() bool {
		return strings.Contains(p.a.Master.Log()+p.b.Master.Log(), "so that was done again") && access(p.b) == want
	})

	// After the loss of keys the masters start again. b only has a's change from the stream.
	p.a.MustCtl("key", "reject", "-y", "--include-accepted", "a1")
	p.a.MustCtl("key", "token", "revoke", firstName("key", "token", "list"))
	want = access(p.b)
	p.a.Master.Stop()
	p.b.Master.Stop()
	server.SQL(url, restoreRows+`TRUNCATE brine_entries; INSERT INTO brine_entries TABLE dumped_entries`)
	p.b.Master.Start()
	equal(t, "the access after a restore", access(p.b), want)

	// What b has recorded must not undo what was decided while it was down.
	p.b.Master.Stop()
	p.a.Master.Start()
	p.a.MustCtl("key", "accept", "-y", "--include-rejected", "a1")
	p.a.MustCtl("user", "add", "ann", "--role", "viewer", "--no-password")
	want = access(p.a)
	p.b.Master.Start()
	equal(t, "the access after b is back", access(p.b), want)
}
