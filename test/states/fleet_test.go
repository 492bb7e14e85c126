//go:build unix

package states_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

// fleet is a master with the minion web. Its host holds only the folders.
type fleet struct {
	*rig.Fleet
	*host
	minion *rig.Daemon
}

// newFleet serves held, whose second state lasts until the file go exists, and quick.
func newFleet(t *testing.T) *fleet {
	t.Helper()
	t.Parallel()
	f := &fleet{host: newHost(t)}
	f.serve("held.sls", `
first: {file.managed: [name: ROOT/secret, contents: hunter2]}
wait: {cmd.run: [name: "printf waiting; echo wait >> log; until test -e go || ! test -e log; do sleep 0.02; done", cwd: ROOT]}
last: {cmd.run: [name: echo last >> log, cwd: ROOT]}`)
	f.serve("quick.sls", "quick: {cmd.run: [name: echo {{ pillar.get('word', 'quick') }} >> log, cwd: {{ pillar.root }}]}")
	roots := []string{fmt.Sprintf("file_roots: {base: [%s]}", f.files), fmt.Sprintf("pillar_roots: {base: [%s]}", f.pillars)}
	f.Fleet = rig.New(t, bin, append(roots, "auto_accept: true")...)
	f.Master.Start()
	f.minion = f.NewMinion("web", roots...)
	f.Enrol(f.minion)
	return f
}

func (f *fleet) hold() (jid string) {
	jid = f.Async("web", "state.apply", "held")
	f.awaitLog("wait")
	return jid
}

func (f *fleet) awaitLog(text string) {
	rig.Until(f.t, "the log has "+text, func() bool { return f.log() == text })
}

func (f *fleet) release() { rig.WriteFile(f.t, filepath.Join(f.root, "go"), "") }

func (f *fleet) apply(args ...string) answer {
	return decode(f.t, f.Ctl(append([]string{"--out=json", "web", "state.apply"}, args...)...), "web")
}

func (f *fleet) outcome(jid string, state jobs.State) answer {
	ended := f.AwaitState(jid, "web", state)
	return newAnswer(*ended.Retcode, ended.Return)
}

func TestFollowShowsProgressAndNoContent(t *testing.T) {
	f := newFleet(t)
	ctl := f.BeginCtl("--out=json", "--follow", "web", "state.apply", "held")
	rig.Until(t, "the slow state is announced", func() bool { return strings.Contains(ctl.Stderr(), "web: [2/3] cmd.run wait: running\n") })
	f.release()
	result := ctl.Wait()
	contains(t, result.Stderr, "web: [1/3] file.managed first: changed\n")
	equal(t, strings.Contains(result.Stderr, "hunter2"), false)
	equal(t, decode(t, result, "web").summary(), "first+ wait+ last+ 0")
}

func TestOneRunGoesOnAtATime(t *testing.T) {
	f := newFleet(t)
	jid := f.hold()
	for _, refused := range []answer{f.apply("quick"), decode(t, rig.Run(t, localCall(f.minion.Dir, "state.apply", "quick")...), "local")} {
		equal(t, refused.status, 1)
		contains(t, strings.Join(refused.faults, ""), "job "+jid, "queue=True")
	}
	contains(t, f.MustCtl("web", "state.running"), jid)
	contains(t, f.MustCtl("web", "state.show_sls", "quick"), "echo quick")

	queue := func(word string) string {
		queued := f.Async("web", "state.apply", "quick", "queue=True", "pillar={word: "+word+"}")
		f.AwaitState(queued, "web", jobs.Running)
		return queued
	}
	one, dropped, two := queue("one"), queue("dropped"), queue("two")
	f.MustCtl("job", "cancel", dropped)
	f.AwaitState(dropped, "web", jobs.Cancelled)
	equal(t, f.log(), "wait")
	f.release()
	for _, queued := range []string{one, two} {
		equal(t, f.outcome(queued, jobs.Succeeded).summary(), "quick+ 0")
	}
	equal(t, f.log(), "wait last one two")
}

func TestCancellingReturnsTheResultsSoFar(t *testing.T) {
	f := newFleet(t)
	jid := f.hold()
	f.MustCtl("job", "cancel", jid)
	got := f.outcome(jid, jobs.Cancelled)
	equal(t, got.summary(), "first+ wait! last! 2")
	equal(t, got.state("last").Comment, "Not run, because the run was cancelled")
	equal(t, f.apply("quick").summary(), "quick+ 0")
	equal(t, f.log(), "wait quick")
}

func TestAKilledMinionsRunHoldsTheLockUntilItsCommandEnds(t *testing.T) {
	f := newFleet(t)
	defer f.release()
	jid := f.hold()
	f.minion.Kill()
	local := decode(t, rig.Run(t, localCall(f.minion.Dir, "state.apply", "quick")...), "local")
	contains(t, strings.Join(local.faults, ""), "job "+jid)
	f.minion.Start()
	f.AwaitConnected("web", true)
	queued := f.Async("web", "state.apply", "quick", "queue=True", "--deliver-within", "1h")
	f.AwaitState(queued, "web", jobs.Running)
	contains(t, strings.Join(f.apply("quick").faults, ""), "job "+jid)
	equal(t, f.log(), "wait")
	f.release()
	f.AwaitState(jid, "web", jobs.Interrupted)
	equal(t, f.outcome(queued, jobs.Succeeded).summary(), "quick+ 0")
}

func TestTheDaemonWaitsForALocalRun(t *testing.T) {
	f := newFleet(t)
	defer f.release()
	local := rig.Begin(t, "", localCall(f.minion.Dir, "state.apply", "held")...)
	f.awaitLog("wait")
	contains(t, strings.Join(f.apply("quick").faults, ""), fmt.Sprint("`minion call --local` in process ", local.PID()))
	queued := f.Async("web", "state.apply", "quick", "queue=True")
	local.Signal(syscall.SIGKILL)
	equal(t, f.outcome(queued, jobs.Succeeded).summary(), "quick+ 0")
}

func TestAnInterruptEndsARetry(t *testing.T) {
	h := newHost(t)
	h.serve("main.sls", "a: {cmd.run: [name: echo a >> log; exit 1, cwd: ROOT, retry: {attempts: 9, interval: 999}]}\nb: test.nop")
	local := rig.Begin(t, "", localCall(h.dir, "state.apply", "main")...)
	rig.Until(t, "the first attempt", func() bool { return h.log() == "a" })
	local.Signal(os.Interrupt)
	equal(t, decode(t, local.Wait(), "local").summary(), "a! b! 2")
}

func TestARecordedTreeThroughAMaster(t *testing.T) {
	f := newFleet(t)
	must(t, os.CopyFS(f.files, os.DirFS("testdata/include")))
	equal(t, f.apply("main", "test=True").summary(), "config-step? nightly-step? shop-step? base-step= top-level= 0")
	contains(t, f.MustCtl("web", "state.apply", "main"), "ID: nightly-step", "Succeeded: 5 (changed=3)")
	equal(t, f.apply("main").summary(), "config-step= nightly-step= shop-step= base-step= top-level= 0")
}
