//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

// chatterer returns a command that starts a daemon which keeps stdout and writes
// to it, and a function that waits until it has written some more.
func chatterer(t *testing.T) (command string, awaitMore func()) {
	dir := t.TempDir()
	command = fmt.Sprintf(`sh -c 'echo $$ >%[1]s/pid; while [ -d %[1]s ]; do head -c 70000 /dev/zero >&2 && echo >>%[1]s/ticks -; sleep 0.02; done' & echo started`, dir)
	return command, func() {
		t.Helper()
		awaitPID(t, dir+"/pid")
		ticks := len(rig.Lines(dir + "/ticks"))
		rig.Until(t, "the daemon goes on writing", func() bool { return len(rig.Lines(dir+"/ticks")) > ticks+5 })
	}
}

func TestDaemonThatKeepsThePipeHoldsNoJobAndOutlivesTheMinion(t *testing.T) {
	fleet, minion := startPair(t)
	command, awaitMore := chatterer(t)
	answer := full(fleet, "web1", "cmd.run_stdout", command+"; exit 4")["web1"]
	equal(t, "the output", answer.Text(), "started")
	equal(t, "the return code", *answer.Retcode, 4)
	awaitMore()
	fleet.MustCtl("web1", "minion.restart")
	awaitMore()
	minion.Kill()
	awaitMore()
}

func TestDaemonOutlivesMinionCall(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	command, awaitMore := chatterer(t)
	equal(t, "the output", expect(t, call(fleet, fleet.NewMinion("web1"), "--local", "cmd.run_stdout", command), 0).Stdout, "local:\n    started\n")
	awaitMore()
}

// stubborn returns a command with children that ignore TERM, one in a session of its own.
func stubborn(t *testing.T) (command string, awaitPIDs func() []int) {
	dir := t.TempDir()
	detach := "setsid"
	if _, err := exec.LookPath(detach); err != nil {
		detach = ""
	}
	child := `sh -c 'trap "" TERM; echo $$ >` + dir + `/%s; exec sleep 600'`
	command = fmt.Sprintf("echo so far; (%s "+child+" &); "+child+"; echo never", detach, "detached", "child")
	return command, func() []int { return []int{awaitPID(t, dir+"/detached"), awaitPID(t, dir+"/child")} }
}

func TestEveryWayToStopAJobReachesItsWholeTreeAndNothingElse(t *testing.T) {
	fleet := startMaster(t)
	fleet.Enrol(fleet.NewMinion("web1", "kill_grace: 300ms"))
	bystander := newGate(t)
	other := fleet.Async("web1", "cmd.run", bystander.command())
	for _, way := range [][]string{
		{"job", "cancel", "JID"},
		{"web1", "saltutil.term_job", "JID"},
		{"web1", "saltutil.kill_job", "JID"},
		{"web1", "saltutil.signal_job", "JID", "2"},
	} {
		command, awaitPIDs := stubborn(t)
		jid := fleet.Async("web1", "cmd.run", command)
		pids := awaitPIDs()
		way[2] = jid
		fleet.MustCtl(way...)
		output := fleet.AwaitState(jid, "web1", jobs.Cancelled).Text()
		if !strings.HasPrefix(output, "so far") || strings.Contains(output, "never") || alive(pids[0]) || alive(pids[1]) {
			t.Errorf("after %q the output is %q, and the children live: %v %v", way, output, alive(pids[0]), alive(pids[1]))
		}
	}
	bystander.open()
	fleet.AwaitState(other, "web1", jobs.Succeeded)
}

func TestTimeoutStopsTheTreeAndKeepsTheOutput(t *testing.T) {
	fleet := startMaster(t)
	fleet.Enrol(fleet.NewMinion("web1", "kill_grace: 300ms"))
	command, awaitPIDs := stubborn(t)
	jid := fleet.Async("web1", "cmd.run", command, "timeout=3")
	pids := awaitPIDs()
	contains(t, fleet.AwaitState(jid, "web1", jobs.TimedOut).Text(), "so far")
	equal(t, "whether a child lives", alive(pids[0]) || alive(pids[1]), false)
	expect(t, fleet.Ctl("job", "wait", jid), 1, "timed_out: web1")
}

func TestCancelStopsAFunctionInGoAndAJobThatWaitsForASlot(t *testing.T) {
	fleet := startMaster(t)
	fleet.Enrol(fleet.NewMinion("web1", "process_count_max: 1"))
	sleeping, never := fleet.Async("web1", "test.sleep", "600"), newGate(t)
	fleet.AwaitState(sleeping, "web1", jobs.Running)
	waiting := fleet.Async("web1", "cmd.run", never.command())

	found := rig.Decode[map[string]struct{ Fun, JID string }](t, fleet.MustCtl("web1", "saltutil.find_job", sleeping, "--out=json"))["web1"]
	equal(t, "the job that was found", found.Fun+found.JID, "test.sleep"+sleeping)
	for _, jid := range []string{waiting, sleeping} {
		fleet.MustCtl("job", "cancel", jid)
		fleet.AwaitState(jid, "web1", jobs.Cancelled)
	}
	equal(t, "runs", never.runs(), 0)
	equal(t, "the job after its end", full(fleet, "web1", "saltutil.find_job", sleeping)["web1"].Text(), "{}")
	contains(t, expect(t, fleet.Ctl("web1", "saltutil.kill_job", sleeping), 1).Stdout, "is not running")
}

func TestCancelReachesAMinionThatWasAway(t *testing.T) {
	fleet := startMaster(t)
	relay, minion, held, never := newRelay(t, fleet), fleet.NewMinion("web1"), newGate(t), newGate(t)
	minion.Configure(relay.Config())
	fleet.Enrol(minion)
	running := fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	relay.Silence()
	unseen := fleet.Async("web1", "cmd.run", never.command(), "--deliver-within", "1h")
	fleet.MustCtl("job", "cancel", running)
	fleet.MustCtl("job", "cancel", unseen)
	fleet.Master.Kill()
	relay.Cut()
	relay.Resume()
	fleet.Master.Start()
	equal(t, "the output", fleet.AwaitState(running, "web1", jobs.Cancelled).Text(), "begun")
	fleet.AwaitState(unseen, "web1", jobs.Cancelled)
	equal(t, "runs", never.runs(), 0)
}

func TestOtherSignalsAreOnlyDelivered(t *testing.T) {
	fleet, _ := startPair(t)
	ready := filepath.Join(t.TempDir(), "pid")
	jid := fleet.Async("web1", "cmd.run", "trap 'echo got it; exit 0' HUP; echo $$ >"+ready+"; while :; do sleep 0.05; done 2>/dev/null")
	awaitPID(t, ready)
	fleet.MustCtl("web1", "saltutil.signal_job", jid, "1")
	contains(t, fleet.AwaitState(jid, "web1", jobs.Succeeded).Text(), "got it")
}

func TestJobsLeaveNoZombiesAlsoUnderPID1(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1")
	namespace := []string{"unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if exec.Command(namespace[0], append(namespace[1:], "true")...).Run() != nil {
		t.Skip("this system gives no PID namespace")
	}
	minion.Command = append(namespace, minion.Command...)
	fleet.Enrol(minion)
	equal(t, "the minion's pid", full(fleet, "web1", "cmd.run", "echo $PPID")["web1"].Text(), "1")
	fleet.MustCtl("web1", "cmd.run", "for i in $(seq 50); do (sleep 0.2 &); done")
	flood(t, fleet, 20, func(started int64) bool { return started <= 1000 })
	fleet.MustCtl("web1", "cmd.run", "(sleep 1 &)")
	fleet.MustCtl("web1", "minion.restart")

	first := strings.Fields(strings.Join(rig.Lines(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", minion.PID())), ""))
	if len(first) != 1 {
		t.Skip("this kernel does not list children")
	}
	// The restart may lose the signal by which unshare would end the minion.
	pid, _ := strconv.Atoi(first[0])
	if process, err := os.FindProcess(pid); err == nil {
		t.Cleanup(func() { _ = process.Kill() })
	}
	rig.Until(t, "the minion is alone in its namespace", func() bool {
		entries, _ := os.ReadDir("/proc/" + first[0] + "/root/proc")
		processes := 0
		for _, entry := range entries {
			if strings.Trim(entry.Name(), "0123456789") == "" {
				processes++
			}
		}
		return processes == 1
	})
}
