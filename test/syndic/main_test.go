//go:build unix

// Package syndic tests an upper master, its syndics and their minions, as real processes.
package syndic

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

func startTop(t *testing.T, config ...string) *rig.Fleet {
	top := rig.New(t, bin, config...)
	top.Master.Start()
	return top
}

// startSite returns once the upper master sees each of the minions.
func startSite(top *rig.Fleet, id string, minions []string, config ...string) (*rig.Fleet, map[string]*rig.Daemon) {
	site := top.NewSite(id, append(config, "auto_accept: true")...)
	top.EnrolSite(site)
	started := map[string]*rig.Daemon{}
	for _, name := range minions {
		started[name] = site.NewMinion(name, "grains: {site: "+id+"}")
		started[name].Start()
	}
	for _, name := range minions {
		top.AwaitConnected(name, true)
	}
	return site, started
}

func reload(master *rig.Daemon, config ...string) {
	master.Configure(config...)
	master.Signal(syscall.SIGHUP)
}

type states = map[string]jobs.State

// expect runs a job, and checks its exit status and every target's state.
func expect(t *testing.T, fleet *rig.Fleet, status int, want states, args ...string) map[string]rig.Answer {
	t.Helper()
	result := fleet.Ctl(append([]string{"--out=json", "--full", "-t", "30"}, args...)...)
	answers, got := rig.Decode[map[string]rig.Answer](t, result.Stdout), states{}
	for id, answer := range answers {
		got[id] = answer.State
	}
	if result.Status != status || !maps.Equal(got, want) {
		t.Fatalf("ctl %q exited with %d, and should with %d and %v:\n%s%s", args, result.Status, status, want, result.Stdout, result.Stderr)
	}
	return answers
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// gate is a command that notes each run, says so, and then waits to be let through.
type gate struct {
	t   *testing.T
	dir string
}

func newGate(t *testing.T) gate { return gate{t, t.TempDir()} }

func (g gate) command() string {
	return "echo ran >> " + g.dir + "/runs; echo waiting; while [ -d " + g.dir + " -a ! -e " + g.dir + "/open ]; do sleep 0.02; done; echo through"
}

func (g gate) open()     { rig.WriteFile(g.t, filepath.Join(g.dir, "open"), "") }
func (g gate) runs() int { return len(rig.Lines(filepath.Join(g.dir, "runs"))) }

func (g gate) expectRuns(want int) {
	g.t.Helper()
	if got := g.runs(); got != want {
		g.t.Errorf("the command ran %d times, and should %d", got, want)
	}
}
