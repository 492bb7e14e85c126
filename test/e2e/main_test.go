//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	// The test cache must see that these tests depend on the programs' source.
	_ "brine/internal/ctl"
	_ "brine/master"
	_ "brine/minion"
	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) {
	// These tests mostly wait, so more run at once than there are processors.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	os.Exit(rig.Main(&bin, m.Run))
}

// quickLoss makes a master give up on a minion within seconds.
var quickLoss = []string{"heartbeat_interval: 1s", "lost_after: 3s"}

// startMaster starts a master, and lets the test run beside others.
func startMaster(t *testing.T, config ...string) *rig.Fleet {
	t.Helper()
	t.Parallel()
	fleet := rig.New(t, bin, config...)
	fleet.Master.Start()
	return fleet
}

// enrol returns connected minions that have the default configuration. Their
// commands find the id in $HOST_ID.
func enrol(fleet *rig.Fleet, ids ...string) []*rig.Daemon {
	fleet.T.Helper()
	minions := make([]*rig.Daemon, len(ids))
	for i, id := range ids {
		minions[i] = fleet.NewMinion(id)
		minions[i].Env = []string{"HOST_ID=" + id}
	}
	fleet.Enrol(minions...)
	return minions
}

// startPair starts a master and the minion web1.
func startPair(t *testing.T, masterConfig ...string) (*rig.Fleet, *rig.Daemon) {
	t.Helper()
	fleet := startMaster(t, masterConfig...)
	return fleet, enrol(fleet, "web1")[0]
}

func newRelay(t *testing.T, fleet *rig.Fleet) *rig.Relay {
	t.Helper()
	relay, err := fleet.NewRelay("127.0.0.2")
	if err != nil {
		t.Skipf("this system has no second loopback address: %v", err)
	}
	return relay
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %#v, want %#v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.3000s", part, text)
		}
	}
}

// expect checks an exit status, and texts that stderr must have.
func expect(t *testing.T, result rig.Result, status int, inStderr ...string) rig.Result {
	t.Helper()
	if result.Status != status {
		t.Fatalf("the exit status is %d, want %d\n%.2000s\n%.2000s", result.Status, status, result.Stdout, result.Stderr)
	}
	contains(t, result.Stderr, inStderr...)
	return result
}

// full runs a job and returns its answers, whatever they are.
func full(fleet *rig.Fleet, args ...string) map[string]rig.Answer {
	fleet.T.Helper()
	return rig.Decode[map[string]rig.Answer](fleet.T, fleet.Ctl(append([]string{"--full", "--out=json"}, args...)...).Stdout)
}

func ping(t *testing.T, fleet *rig.Fleet, id string) {
	t.Helper()
	equal(t, "the answer to a ping", fleet.MustCtl("-L", id, "test.ping"), id+":\n    True\n")
}

// gate is a shell command that notes each of its runs, and ends when the test lets it.
type gate struct {
	t   *testing.T
	dir string
}

func newGate(t *testing.T) *gate {
	g := &gate{t, t.TempDir()}
	t.Cleanup(g.open)
	return g
}

// command also ends if the test's folder has gone, so that it is never left behind.
func (g *gate) command() string {
	return fmt.Sprintf("echo $$ >>%[1]s/runs; echo begun; while [ -d %[1]s ] && [ ! -e %[1]s/open ]; do sleep 0.05; done; echo ended", g.dir)
}

func (g *gate) open()     { rig.WriteFile(g.t, filepath.Join(g.dir, "open"), "") }
func (g *gate) runs() int { return len(rig.Lines(filepath.Join(g.dir, "runs"))) }

func (g *gate) awaitRuns(count int) {
	g.t.Helper()
	rig.Until(g.t, fmt.Sprintf("the command has begun %d times", count), func() bool { return g.runs() >= count })
}

// awaitPID waits for a process to write its id to a file, and kills it at the end of the test.
func awaitPID(t *testing.T, path string) (pid int) {
	t.Helper()
	rig.Until(t, path+" has a process id", func() bool {
		pid, _ = strconv.Atoi(strings.Join(rig.Lines(path), ""))
		return pid > 0
	})
	if process, err := os.FindProcess(pid); err == nil {
		t.Cleanup(func() { _ = process.Kill() })
	}
	return pid
}

// alive is false for a zombie too, which an orphan stays where nothing reaps.
func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

func call(fleet *rig.Fleet, minion *rig.Daemon, args ...string) rig.Result {
	fleet.T.Helper()
	return rig.Run(fleet.T, append([]string{fleet.Program("minion"), "call", "-c", minion.Dir}, args...)...)
}

func listen(t *testing.T, fleet *rig.Fleet) *rig.Command {
	t.Helper()
	events := fleet.BeginCtl("events", "--out=jsonl")
	rig.Until(t, "ctl listens for events", func() bool { return strings.Contains(events.Stderr(), "Listening") })
	return events
}

func awaitOutput(t *testing.T, command *rig.Command, text string) {
	t.Helper()
	rig.Until(t, "ctl prints "+text, func() bool { return strings.Contains(command.Stdout(), text) })
}
