//go:build upgrade

package upgrade

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/internal/version"
	"brine/jobs"
	"brine/test/rig"
)

func hashOf(t *testing.T, path string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, path))))
}

func starts(minion *rig.Daemon) int { return strings.Count(minion.Log(), "minion is ready") }

// startReplaceable starts an old minion from a binary of its own, and returns the words that upgrade it.
func startReplaceable(t *testing.T, master string, config ...string) (*rig.Fleet, *rig.Daemon, []string) {
	fleet := rig.New(t, master, "file_roots: {base: ['"+today+"']}")
	fleet.Master.Start()
	own := t.TempDir()
	// A copy that this process wrote could be open in another test's child, and then would not run.
	expect(t, rig.Run(t, "cp", filepath.Join(last, "minion"), own), 0)
	minion := newMinion(fleet, own, "web1", config...)
	fleet.Enrol(minion)
	hash := hashOf(t, filepath.Join(today, "minion"))
	return fleet, minion, []string{"web1", "minion.upgrade", "source=salt://minion", "sha256=" + hash}
}

func TestMinionUpgradesItself(t *testing.T) {
	t.Parallel()
	for name, master := range map[string]string{"new master": today, "old master": last} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fleet, minion, upgrade := startReplaceable(t, master)
			running, arriving := newGate(t), newGate(t)
			runningJob := fleet.Async("web1", "cmd.run", running.command())
			fleet.AwaitState(runningJob, "web1", jobs.Running)
			jid := fleet.Async(upgrade...)
			minion.AwaitLog("letting the running jobs end")
			// The old process keeps this job for the new one.
			arrivingJob := fleet.Async("web1", "cmd.run", arriving.command(), "--deliver-within", "1h")
			running.finish(fleet, runningJob, "web1")

			contains(t, fleet.AwaitState(jid, "web1", jobs.Succeeded).Text(), lastVersion, version.Release)
			arriving.finish(fleet, arrivingJob, "web1")
			equal(t, "the version", fleet.Status("web1").Version, version.Release)
			equal(t, "the binary", hashOf(t, minion.Command[0]), hashOf(t, filepath.Join(today, "minion")))
			equal(t, "whether it is the same process", minion.Running(), true)
			expectTheJournalSeals(t, fleet, minion)
			// Nothing of the old version's upgrade is left that would trouble the next start.
			answer(fleet, "web1", "minion.restart")
			equal(t, "the version after a restart", fleet.Status("web1").Version, version.Release)
		})
	}
}

// expectTheJournalSeals looks at a result that has to wait in the journal, since the master is away.
func expectTheJournalSeals(t *testing.T, fleet *rig.Fleet, minion *rig.Daemon) {
	const inTheResult = "Added job"
	fleet.Master.Stop()
	contains(t, expect(t, command(t, minion, "call", "schedule.add", "a", "function=test.ping"), 0), inTheResult)
	journal := readFile(t, minion.State("journal.db"))
	contains(t, journal, "schedule.add")
	equal(t, "whether the result is in the clear", strings.Contains(journal, inTheResult), false)
	fleet.Master.Start()
}

// The old program swaps the binaries, and its guard takes back a new one that does not attach.
func TestOldMinionComesBackFromAnUpgradeThatCannotAttach(t *testing.T) {
	t.Parallel()
	fleet, minion, upgrade := startReplaceable(t, today)
	running := newGate(t)
	runningJob := fleet.Async("web1", "cmd.run", running.command())
	fleet.AwaitState(runningJob, "web1", jobs.Running)
	jid := fleet.Async(append(upgrade, "wait=15")...)
	minion.AwaitLog("letting the running jobs end")
	fleet.Master.Stop()
	running.open()
	rig.Until(t, "the new version runs", func() bool { return starts(minion) == 2 })
	// The old version has to deliver this result, which is of the kind that the new one stores encrypted.
	printed := expect(t, command(t, minion, "call", "schedule.add", "a", "function=test.ping", "--out=json"), 0)
	equal(t, "the starts before the call ended", starts(minion), 2)
	rig.Until(t, "the old version runs again", func() bool { return starts(minion) == 3 })
	fleet.Master.Start()

	contains(t, fleet.AwaitState(jid, "web1", jobs.Failed).Text(), "was put back")
	running.finish(fleet, runningJob, "web1")
	equal(t, "the version", fleet.Status("web1").Version, lastVersion)
	var own api.Job
	rig.Until(t, "the master has the job from the new version", func() bool {
		own = rig.Decode[[]api.Job](t, fleet.MustCtl("job", "list", "--out=json"))[0]
		return own.Function == "schedule.add"
	})
	delivered := fleet.Job(own.Key().String()).Targets["web1"]
	shown := rig.Answer{Return: rig.Decode[map[string]json.RawMessage](t, printed)["local"]}
	equal(t, "its result", compact(delivered), compact(shown))
}

func TestUpgradeNamesEachRefusedSettingAndLeavesTheOldMinion(t *testing.T) {
	t.Parallel()
	fleet, minion, upgrade := startReplaceable(t, today,
		"master_finger: ''", "join_token: ''", "verify_master_pubkey_sign: true", "disable_module: [cmd]")
	contains(t, expect(t, fleet.Ctl(upgrade...), 1),
		"keeps running", "master_finger", "join_token", "verify_master_pubkey_sign", "disable_module")
	equal(t, "the output", answer(fleet, "web1", "cmd.run", "echo still-here"), "still-here")
	equal(t, "the version", fleet.Status("web1").Version, lastVersion)
	equal(t, "the starts", starts(minion), 1)
	equal(t, "the binary", hashOf(t, minion.Command[0]), hashOf(t, filepath.Join(last, "minion")))

	minion.Configure()
	fleet.MustCtl(upgrade...)
	equal(t, "the version once they are gone", fleet.Status("web1").Version, version.Release)
}

func TestMasterCheckNamesEachRefusedSettingBesideTheOldMaster(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, last, "reactor: [{'shop/*': [shop.sls]}]", "publisher_acl: {ann: [test.ping]}",
		"autoreject_file: ''", "file_ignore_regex: ['(']")
	rig.WriteFile(t, filepath.Join(fleet.Master.Dir, "shop.sls"), "{}")
	fleet.Master.Start()
	fleet.Enrol(newMinion(fleet, last, "web1"))

	use(today, fleet.Master)
	contains(t, expect(t, command(t, fleet.Master, "check"), 78),
		"shop/*", "reactor_role", "publisher_acl", "autoreject_file", "file_ignore_regex")
	equal(t, "the ping through the old master", answer(fleet, "web1", "test.ping"), "true")

	fleet.Master.Configure("reactor: [{'shop/*': [shop.sls]}]", "reactor_role: admin")
	expect(t, command(t, fleet.Master, "check"), 0)
	upgradeMaster(t, fleet)
	equal(t, "the ping through the new master", answer(fleet, "web1", "test.ping"), "true")
}
