//go:build cluster

package cluster

import (
	"syscall"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func aRunnersJobIsShared(t *testing.T, url string) {
	p := startPair(t, url)
	a1, _ := p.enrol()
	start := func() string {
		receipt := p.a.MustCtl("run", "--async", "manage.up", "a1", "timeout=20", "--out=json")
		return rig.Decode[rig.Job](t, receipt).JID
	}
	onMaster := string(jobs.MasterID)
	contains(t, p.b.MustCtl("job", "wait", start()), "a1")

	// The runner now waits for a1.
	a1.Signal(syscall.SIGSTOP)
	defer a1.Signal(syscall.SIGCONT)
	cancelled, orphan := start(), start()
	p.b.MustCtl("job", "cancel", cancelled)
	p.b.AwaitState(cancelled, onMaster, jobs.Cancelled)
	equal(t, "the state of the other job", p.b.Job(orphan).Targets[onMaster].State, jobs.Running)
	p.a.Master.Kill()
	p.b.AwaitState(orphan, onMaster, jobs.Lost)
}
