//go:build unix

package soak

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"

	// The test cache must see that these tests depend on the programs' source.
	_ "brine/internal/ctl"
	_ "brine/master"
	_ "brine/minion"
)

// binVariable passes the built programs to a test that runs in a process of its own.
const binVariable = "BRINE_SOAK_BIN"

var (
	long = flag.Bool("long", false, "run 10,000 jobs on 20 minions, and as root fill a real file system")
	seed = flag.Uint64("seed", 0, "the seed of the jobs and faults; 0 picks one")
	bin  string
)

func TestMain(m *testing.M) {
	if bin = os.Getenv(binVariable); bin != "" {
		os.Exit(m.Run())
	}
	os.Exit(rig.Main(&bin, m.Run))
}

// newMinion returns a minion whose commands find the path of its marks in $MARKS.
func newMinion(fleet *rig.Fleet, id string, config ...string) *rig.Daemon {
	minion := fleet.NewMinion(id, config...)
	minion.Env = []string{"MARKS=" + marksFile(minion)}
	fleet.T.Cleanup(func() {
		minion.Kill()
		endCommands(minion.Env[0])
	})
	return minion
}

// endCommands kills what one minion's jobs left. A minion that is killed in the
// middle of a cancel leaves that job's processes stopped.
func endCommands(marker string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		environment, _ := os.ReadFile(path)
		if pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path))); slices.Contains(strings.Split(string(environment), "\x00"), marker) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func marksFile(minion *rig.Daemon) string { return filepath.Join(minion.Dir, "marks") }

// marks counts how often each job has run on a minion.
func marks(minion *rig.Daemon) map[string]int {
	counts := map[string]int{}
	for _, mark := range rig.Lines(marksFile(minion)) {
		counts[mark]++
	}
	return counts
}

// marking is a job that leaves a mark, and then runs rest.
func marking(target, mark, rest string) api.Submission {
	return api.Submission{
		Selection: api.Selection{Target: target, TargetType: "list"},
		Function:  "cmd.run", Words: []string{"echo " + mark + ` >>"$MARKS"; ` + rest},
		IdempotencyKey: mark,
	}
}

// whileMinionLives keeps a job running, and leaves no process behind.
const whileMinionLives = "while kill -0 $PPID; do sleep 1; done"

// patient makes a job one that a minion would still start if it were sent again.
func patient(job api.Submission) api.Submission {
	job.DeliverWithin = 3600
	return job
}

func awaitMark(t *testing.T, minion *rig.Daemon, mark string) {
	t.Helper()
	rig.Until(t, mark+" has started", func() bool { return marks(minion)[mark] > 0 })
}

func wantEachRanOnce(t *testing.T, minion *rig.Daemon) {
	t.Helper()
	for mark, runs := range marks(minion) {
		if runs != 1 {
			t.Errorf("%s ran %d times", mark, runs)
		}
	}
}

func submit(ctx context.Context, client *api.Client, job api.Submission) (jobs.ID, error) {
	receipt, err := api.Post[api.Receipt](ctx, client, "/v1/jobs", job)
	return receipt.JID, err
}

func mustSubmit(t *testing.T, client *api.Client, job api.Submission) jobs.ID {
	t.Helper()
	jid, err := submit(t.Context(), client, job)
	if err != nil {
		t.Fatal(err)
	}
	return jid
}

// answers reads how a job stands on each of its targets.
func answers(ctx context.Context, client *api.Client, jid jobs.ID) (targets []api.Answer, err error) {
	err = api.Stream(ctx, client, "/v1/jobs/"+string(jid)+"/targets", func(update *api.Update, _ bool) (bool, error) {
		if update.Error != nil {
			return false, update.Error
		}
		if update.Target != nil {
			targets = append(targets, *update.Target)
		}
		return !update.End, nil
	})
	return targets, err
}
