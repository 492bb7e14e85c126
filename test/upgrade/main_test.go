//go:build upgrade

package upgrade

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

// lastRelease is the commit that users upgrade from.
const lastRelease = "bf7ff6b"

// lastVersion is what its programs call themselves here, so that a test can tell them from today's.
const lastVersion = "0.0.0-" + lastRelease

// The folders with the programs of the last release, and with today's.
var last, today string

func TestMain(m *testing.M) {
	// These tests mostly wait, so more run at once than there are processors.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	os.Exit(rig.Main(&today, func() int {
		last = filepath.Join(today, lastRelease)
		if err := buildLastRelease(last); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return m.Run()
	}))
}

func buildLastRelease(output string) error {
	source, err := os.MkdirTemp("", "brine-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	archive := filepath.Join(source, "source.tar")
	if err := runIn("../..", "git", "archive", "--output", archive, lastRelease); err != nil {
		return fmt.Errorf("these tests build the last release, commit %s, from this repository's history. "+
			"Run them in a git clone, and in a shallow one run `git fetch --unshallow` first.\n%w", lastRelease, err)
	}
	if err := runIn(source, "tar", "-xf", archive); err != nil {
		return err
	}
	// With -trimpath the build cache serves a source folder of any name.
	return runIn(source, "go", "build", "-trimpath", "-buildvcs=false", "-o", output+"/",
		"-ldflags", "-s -w -X brine/internal/version.Release="+lastVersion, "./cmd/...")
}

func runIn(dir string, argv ...string) error {
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = dir
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, printed)
	}
	return nil
}

// use makes daemons run the programs of a folder from their next start.
func use(programs string, daemons ...*rig.Daemon) {
	for _, daemon := range daemons {
		daemon.Command[0] = filepath.Join(programs, filepath.Base(daemon.Command[0]))
	}
}

// upgradeMaster stops a fleet's master and starts today's in its place. Its ctl and its new minions are today's too.
func upgradeMaster(t *testing.T, fleet *rig.Fleet) {
	t.Helper()
	equal(t, "the old master's exit status", fleet.Master.Stop(), 0)
	startTodaysMaster(t, fleet)
}

func startTodaysMaster(t *testing.T, fleet *rig.Fleet) {
	t.Helper()
	fleet.Bin = today
	use(today, fleet.Master)
	expect(t, command(t, fleet.Master, "check"), 0)
	fleet.Master.Start()
}

// command runs a command of a daemon's program, such as check, on its configuration.
func command(t *testing.T, daemon *rig.Daemon, name string, args ...string) rig.Result {
	t.Helper()
	return rig.Run(t, append([]string{daemon.Command[0], name, "-c", daemon.Dir}, args...)...)
}

// newMinion returns a minion that runs the programs of a folder. Its commands find its id in $HOST_ID.
func newMinion(fleet *rig.Fleet, programs, id string, config ...string) *rig.Daemon {
	minion := fleet.NewMinion(id, config...)
	minion.Env = []string{"HOST_ID=" + id}
	use(programs, minion)
	return minion
}

// answer runs a function that has to succeed on one minion, which may still be on its way back.
func answer(fleet *rig.Fleet, id string, words ...string) string {
	fleet.T.Helper()
	printed := fleet.MustCtl(append([]string{"--full", "--out=json", "--deliver-within", "1m", "-L", id}, words...)...)
	return compact(rig.Decode[map[string]rig.Answer](fleet.T, printed)[id])
}
