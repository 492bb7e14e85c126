//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

func states(answers map[string]rig.Answer) string {
	var list []string
	for _, id := range slices.Sorted(maps.Keys(answers)) {
		list = append(list, string(answers[id].State))
	}
	return strings.Join(list, " ")
}

func newestJob(fleet *rig.Fleet) string {
	return string(rig.Decode[[]api.Job](fleet.T, fleet.MustCtl("job", "list", "--out=json"))[0].JID)
}

func TestRolloutStopsWhereItsFlagsSay(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "a", "b", "c", "d")
	for _, c := range []struct{ flags, failing, want string }{
		{"-b 1", "a", "failed succeeded succeeded succeeded"},
		{"-b 1 --failhard", "b", "succeeded failed skipped skipped"},
		{"-b 25% --max-failures 1", "a|c", "failed succeeded failed skipped"},
		{"--batch 1 --max-failures 50%", "*", "failed failed failed skipped"},
		{"--canary 1", "a", "failed skipped skipped skipped"},
		{"--canary 2", "c", "succeeded succeeded failed succeeded"},
	} {
		ran := filepath.Join(t.TempDir(), "ran")
		command := fmt.Sprintf("echo $HOST_ID >>%s; case $HOST_ID in %s) exit 1;; esac", ran, c.failing)
		answers := rig.Decode[map[string]rig.Answer](t, expect(t,
			fleet.Ctl(append(strings.Fields(c.flags), "*", "cmd.run", command, "--full", "--out=json")...), 1).Stdout)
		equal(t, "the states with "+c.flags, states(answers), c.want)
		equal(t, "runs with "+c.flags, len(rig.Lines(ran)), 4-strings.Count(c.want, "skipped"))
	}
	for _, flags := range [][]string{{"-b", "0"}, {"-b", ""}, {"-b", "150%"}, {"--failhard"}, {"--canary", "0"}, {"-b", "1", "--max-failures", "few"}} {
		expect(t, fleet.Ctl(append(flags, "*", "test.ping")...), 64)
	}
}

func TestRolloutGoesOnWithoutCtlAndThroughAMasterRestart(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "a", "b", "c", "d")
	held := newGate(t)
	terminal := fleet.BeginCtl("*", "cmd.run", held.command(), "-b", "2", "-t", "30")
	held.awaitRuns(2)
	terminal.Signal(os.Kill)
	fleet.Master.Kill()
	fleet.Master.Start()
	jid := newestJob(fleet)
	fleet.AwaitState(jid, "a", jobs.Running)
	fleet.AwaitState(jid, "b", jobs.Running)
	equal(t, "the states", states(fleet.Job(jid).Targets), "running running queued queued")
	held.open()
	fleet.MustCtl("job", "wait", jid)
	equal(t, "runs", held.runs(), 4)
}

func TestRolloutWaitsForMinionsThatAreSlowToReturnToARestartedMaster(t *testing.T) {
	fleet := startMaster(t)
	minions, held := enrol(fleet, "a", "b"), newGate(t)
	jid := fleet.Async("*", "cmd.run", held.command(), "-b", "1", "-t", "2")
	held.awaitRuns(1)
	minions[1].Signal(syscall.SIGSTOP)
	fleet.Master.Kill()
	fleet.Master.Start()
	held.open()
	fleet.AwaitState(jid, "a", jobs.Succeeded)
	timeout := time.Now().Add(2 * time.Second)
	rig.Until(t, "the timeout has passed", func() bool { return time.Now().After(timeout) })
	minions[1].Signal(syscall.SIGCONT)
	fleet.AwaitState(jid, "b", jobs.Succeeded)
}

func TestRolloutNamesDeadHostsAndGoesOn(t *testing.T) {
	fleet := startMaster(t, quickLoss...)
	minions, held := enrol(fleet, "a", "b", "c"), newGate(t)
	minions[0].Stop()
	fleet.AwaitConnected("a", false)
	terminal := fleet.BeginCtl("*", "cmd.run", held.command(), "-b", "1", "-t", "2")
	held.awaitRuns(1)
	minions[1].Kill()
	held.open()
	expect(t, terminal.Wait(), 1, "expired: a", "lost: b")

	jid := newestJob(fleet)
	equal(t, "the states", states(fleet.Job(jid).Targets), "expired lost succeeded")
	fleet.Enrol(minions[0])
	contains(t, expect(t, fleet.Ctl("job", "retry", jid), 0, "Leaving out b").Stdout, "a:")
	equal(t, "the forced targets", len(full(fleet, "job", "retry", jid, "--force")), 1)
	equal(t, "runs", held.runs(), 3)
}

func TestBatchWaitKeepsAPlaceEmptyAndCancelSkipsTheRest(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "a", "b")
	begun := time.Now()
	fleet.MustCtl("*", "test.ping", "-b", "1", "--batch-wait", "700ms")
	if took := time.Since(begun); took < 700*time.Millisecond {
		t.Errorf("the rollout took only %v", took)
	}
	jid := fleet.Async("*", "test.ping", "-b", "1", "--batch-wait", "1h")
	fleet.AwaitState(jid, "a", jobs.Succeeded)
	fleet.MustCtl("job", "cancel", jid)
	equal(t, "the states", states(fleet.Job(jid).Targets), "succeeded skipped")
}

func TestRetryRunsOnlyWhereTheJobDidNotSucceed(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "a", "b")
	dir := t.TempDir()
	rig.WriteFile(t, dir+"/a", "")
	expect(t, fleet.Ctl("*", "cmd.run", "test -e $DIR/$HOST_ID && echo ok", "env={DIR: "+dir+"}"), 1)
	rig.WriteFile(t, dir+"/b", "")
	first := newestJob(fleet)
	equal(t, "the output", fleet.MustCtl("job", "retry", first), "b:\n    ok\n")
	expect(t, fleet.Ctl("job", "retry", first), 2, "counting its retries")
	expect(t, fleet.Ctl("job", "retry", newestJob(fleet)), 2, "has succeeded")
}
