//go:build unix

package soak

import (
	"os"
	"path/filepath"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

// rollOutAcrossASnapshot takes a master back to the middle of a rollout that has ended. snapshot is called while it is stopped.
func rollOutAcrossASnapshot(t *testing.T, top, site *rig.Fleet, snapshot func() (putBack func())) {
	first, second := newMinion(site, "east-1"), newMinion(site, "east-2")
	site.Enrol(first, second)
	top.AwaitConnected(first.Name, true)
	top.AwaitConnected(second.Name, true)
	gate := filepath.Join(t.TempDir(), "gate")
	job := patient(marking("east-1,east-2", "rollout", "until [ -e '"+gate+"' ]; do sleep 0.05; done"))
	job.Rollout = &api.Rollout{Size: "1"}
	client := top.Client()
	defer client.Close()
	jid := string(mustSubmit(t, client, job))
	awaitMark(t, first, "rollout")

	top.Master.Kill()
	putBack := snapshot()
	top.Master.Start()
	rig.WriteFile(t, gate, "")
	top.AwaitState(jid, second.Name, jobs.Succeeded)
	// Its result is acknowledged once a later one is.
	top.MustCtl("east-*", "cmd.run", "true")
	top.Master.Kill()
	putBack()
	top.Master.Start()

	top.Master.AwaitLog("the store has gone back in time")
	for _, minion := range []*rig.Daemon{first, second} {
		top.AwaitConnected(minion.Name, true)
	}
	top.MustCtl("east-*", "cmd.run", "true")
	rig.Until(t, "the rollout is done", func() bool { return top.Job(jid).Done })
	for _, minion := range []*rig.Daemon{first, second} {
		state := top.Job(jid).Targets[minion.Name].State
		if runs := marks(minion)["rollout"]; runs != 1 || state != jobs.Lost && state != jobs.Succeeded {
			t.Errorf("it ran %d times on %s, and is %s", runs, minion.Name, state)
		}
	}
}

func snapshotOfStore(t *testing.T, master *rig.Daemon) func() func() {
	return func() func() {
		saved := readFile(t, master.State("store.db"))
		return func() {
			if err := os.WriteFile(master.State("store.db"), saved, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestAMasterFromASnapshotRunsNoRolloutAgain(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin, "auto_accept: true")
	fleet.Master.Start()
	rollOutAcrossASnapshot(t, fleet, fleet, snapshotOfStore(t, fleet.Master))
}

func TestATopFromASnapshotRunsNoRolloutAgainAtASite(t *testing.T) {
	t.Parallel()
	top := rig.New(t, bin, append(rig.OrderMasters("east"), "auto_accept: true")...)
	top.Master.Start()
	site := top.NewSite("east", "auto_accept: true")
	top.EnrolSite(site)
	rollOutAcrossASnapshot(t, top, site, snapshotOfStore(t, top.Master))
}

func TestACloneThatTakesOverDoesNotRunAJobAgain(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin, "auto_accept: true", "lost_after: 1h")
	fleet.Master.Start()
	original, clone := newMinion(fleet, "web1"), newMinion(fleet, "clone", "id: web1")
	fleet.Enrol(original)
	if err := os.MkdirAll(clone.State(""), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"minion.key", "journal.db"} {
		rig.WriteFile(t, clone.State(name), string(readFile(t, original.State(name))))
	}
	client := fleet.Client()
	defer client.Close()
	// The job stops its minion before that can say that it has started.
	jid := mustSubmit(t, client, patient(marking("web1", "once", "kill -STOP $PPID")))
	awaitMark(t, original, "once")
	clone.Start()
	fleet.AwaitState(string(jid), "web1", jobs.Lost)
	fleet.MustCtl("web1", "cmd.run", "true")
	if runs := marks(clone)["once"]; runs != 0 {
		t.Errorf("the clone ran it %d times", runs)
	}
}
