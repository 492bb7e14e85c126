//go:build cluster

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

// TestWithOneServer gives each of its tests a database, since a server is slow to make.
func TestWithOneServer(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	for name, test := range map[string]func(t *testing.T, url string){
		"jobs":     jobsAreShared,
		"accounts": accountsAreShared,
		"runners":  aRunnersJobIsShared,
		"keys":     keysAreShared,
		"shares":   aNoisyMinionLosesOnlyItsOwn,
		"mine":     theMineIsShared,
		"grains":   approvedGrainsAreShared,
		"identity": mastersShareOneKeyFile,
		"killed":   aKilledMastersWorkIsFinished,
		"frozen":   aFrozenMasterIsFenced,
		"cut off":  func(t *testing.T, url string) { aCutOffMasterServesNothingOnWhatItLastKnew(t, server, url) },
		"restore":  func(t *testing.T, url string) { revocationsOutlastARestore(t, server, url) },
		"rollback": func(t *testing.T, url string) { revocationsOutlastARollback(t, server, url) },
		"loop":     aLoopBetweenMastersIsStopped,
		"events":   aDeadMastersEventsGetTheirReactions,
		"secrets":  func(t *testing.T, url string) { theDatabaseHasNoSecret(t, server, url) },
		"migrate":  func(t *testing.T, url string) { aStoreIsMovedAndRestored(t, url, server.NewDatabase()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server.NewDatabase())
		})
	}
}

// pair is two masters.
type pair struct {
	*rig.Cluster
	a, b *rig.Fleet
}

func startPair(t *testing.T, url string, config ...string) pair {
	t.Helper()
	cluster := rig.NewCluster(t, bin, url, 2, config...)
	cluster.Start()
	return pair{cluster, cluster.Masters[0], cluster.Masters[1]}
}

// enrol starts the minion a1, which knows only a, and b1, which knows only b.
func (p pair) enrol() (a1, b1 *rig.Daemon) {
	p.T.Helper()
	a1, b1 = p.a.NewMinion("a1"), p.b.NewMinion("b1")
	p.a.Enrol(a1, b1)
	p.b.AwaitConnected("a1", true)
	p.b.AwaitConnected("b1", true)
	return a1, b1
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

// ping checks that exactly these minions answer a ping of all.
func ping(t *testing.T, master *rig.Fleet, ids ...string) {
	t.Helper()
	answers := rig.Decode[map[string]bool](t, master.MustCtl("*", "test.ping", "-t", "30", "--out=json"))
	equal(t, "the number of answers", len(answers), len(ids))
	for _, id := range ids {
		equal(t, "the answer of "+id, answers[id], true)
	}
}

func masterCommand(master *rig.Fleet, args ...string) rig.Result {
	master.T.Helper()
	return rig.Run(master.T, append([]string{master.Program("master"), "-c", master.Master.Dir}, args...)...)
}

func awaitOutput(t *testing.T, command *rig.Command, text string) {
	t.Helper()
	rig.Until(t, "ctl prints "+text, func() bool { return strings.Contains(command.Stdout(), text) })
}

// gate is a shell command that notes each of its runs, and ends when the test lets it.
type gate struct {
	t   *testing.T
	dir string
}

func newGate(t *testing.T) *gate { return &gate{t, t.TempDir()} }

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
