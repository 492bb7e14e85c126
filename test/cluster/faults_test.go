//go:build cluster

package cluster

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/jobs"
	"brine/test/rig"
)

// enrolOnA starts minions that know both masters while only a is up.
func (p pair) enrolOnA(ids ...string) {
	p.T.Helper()
	p.b.Master.Stop()
	var minions []*rig.Daemon
	for _, id := range ids {
		minions = append(minions, p.NewMinion(id))
	}
	p.a.Enrol(minions...)
	p.b.Master.Start()
}

func aKilledMastersWorkIsFinished(t *testing.T, url string) {
	p, held := startPair(t, url), newGate(t)
	p.enrolOnA("w", "x", "y", "z")
	jid := p.a.Async("*", "cmd.run", held.command(), "-b", "2", "-t", "30")
	held.awaitRuns(2)
	p.a.Master.Kill()
	killed := time.Now()
	held.open()
	p.b.MustCtl("job", "wait", jid)
	t.Logf("the rollout ended %v after its master was killed", time.Since(killed))
	equal(t, "runs", held.runs(), 4)
	ping(t, p.b, "w", "x", "y", "z")
	p.a.Master.Start()
	ping(t, p.a, "w", "x", "y", "z")
}

func aFrozenMasterIsFenced(t *testing.T, url string) {
	p, held := startPair(t, url, "heartbeat_interval: 1s"), newGate(t)
	p.enrolOnA("x", "y")
	first := p.a.Async("*", "cmd.run", held.command(), "-b", "1", "-t", "50")
	held.awaitRuns(1)
	p.a.Master.Signal(syscall.SIGSTOP)
	frozen := time.Now()
	second := p.b.Async("*", "cmd.run", held.command(), "-t", "50")
	held.open()
	p.b.MustCtl("job", "wait", first)
	p.b.MustCtl("job", "wait", second)
	t.Logf("the jobs ended %v after their minions' master froze", time.Since(frozen))
	p.b.Master.AwaitLog("another master has stopped answering")

	p.a.Master.Signal(syscall.SIGCONT)
	rig.Until(t, "a works again", func() bool { return p.a.Ctl("*", "test.ping").Status == 0 })
	ping(t, p.b, "x", "y")
	equal(t, "runs", held.runs(), 4)
}

func TestTheDatabaseGoesAway(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	p := startPair(t, server.NewDatabase())
	p.enrol()
	for _, fault := range []struct {
		name       string
		begin, end func()
	}{{"killed", server.Kill, server.Start}, {"frozen", server.Freeze, server.Thaw}} {
		held, never := newGate(t), newGate(t)
		jid := p.a.Async("*", "cmd.run", held.command(), "-t", "30")
		held.awaitRuns(2)
		fault.begin()
		held.open()
		began := time.Now()
		var refused []*rig.Command
		for _, args := range [][]string{{"*", "cmd.run", never.command()}, {"job", "list"}, {"key", "delete", "-y", "a1"}, {"user", "list"}, {"audit"}} {
			refused = append(refused, p.b.BeginCtl(args...))
		}
		for _, command := range refused {
			if printed := expect(t, command.Wait(), 69, "cannot reach its database").Stderr; strings.Contains(printed, server.Password) {
				t.Error("ctl printed the password")
			}
		}
		t.Logf("%s: refused after %v", fault.name, time.Since(began))
		fault.end()
		began = time.Now()
		rig.Until(t, "the job ends", func() bool { return p.b.Ctl("job", "wait", jid).Status == 0 })
		t.Logf("%s: settled after %v", fault.name, time.Since(began))
		for _, id := range []string{"a1", "b1"} {
			equal(t, "the result", p.b.AwaitState(jid, id, jobs.Succeeded).Text(), "begun\nended")
		}
		ping(t, p.b, "a1", "b1")
		equal(t, "runs", [2]int{held.runs(), never.runs()}, [2]int{2, 0})
	}
	equal(t, "sign-ins", p.a.Status("a1").SignIns, 1)

	server.Stop()
	for _, master := range p.Masters {
		master.Master.Stop()
		master.Master.Launch()
		master.Master.AwaitLog("waiting for the database")
	}
	equal(t, "the status of a master that is stopped while it waits", p.a.Master.Stop(), 0)
	server.Start()
	p.b.AwaitConnected("b1", true)
	p.b.MustCtl("b1", "test.ping")
	equal(t, "the password is in a log", strings.Contains(p.a.Master.Log()+p.b.Master.Log(), server.Password), false)
}
