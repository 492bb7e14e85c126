//go:build upgrade

package upgrade

import (
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestProgramsOfBothVersionsWorkTogether(t *testing.T) {
	t.Parallel()
	for name, programs := range map[string]struct{ master, minion, ctl string }{
		"old minion and old ctl": {today, last, last},
		"old minion":             {today, last, today},
		"old ctl":                {today, today, last},
		"old master and old ctl": {last, today, last},
		"old master":             {last, today, today},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fleet := rig.New(t, programs.ctl, newTree(t)...)
			use(programs.master, fleet.Master)
			fleet.Master.Start()
			fleet.Enrol(newMinion(fleet, programs.minion, "web1"))
			equal(t, "whether the minion is old", fleet.Status("web1").Version == lastVersion, programs.minion == last)
			doEverydayWork(t, fleet, "web1")
			copyBothWays(t, fleet, "web1")
			contains(t, fleet.MustCtl("-I", "motto:steady", "test.ping"), "web1")

			// An operator's change of a grain reaches the pillar, whichever of them knows of approval.
			answer(fleet, "web1", "grains.setval", "role", "db")
			contains(t, answer(fleet, "web1", "pillar.items"), `"tier":"db-tier"`)
		})
	}
}

func TestClusterIsUpgradedOneMasterAtATime(t *testing.T) {
	t.Parallel()
	cluster := rig.NewCluster(t, last, rig.NewPostgres(t).NewDatabase(), 2, newTree(t)...)
	cluster.Start()
	first, second := cluster.Masters[0], cluster.Masters[1]
	// Two minions have one master each, so that a job from the other has to cross. The third moves.
	roaming := cluster.NewMinion("c")
	roaming.Env = []string{"HOST_ID=c"}
	first.Enrol(newMinion(first, last, "a"), roaming)
	second.Enrol(newMinion(second, today, "b"))
	first.AwaitConnected("b", true)

	for _, step := range []struct{ upgraded, other *rig.Fleet }{{first, second}, {second, first}} {
		running, rolling, meanwhile := newGate(t), newGate(t), newGate(t)
		// The env makes these jobs of the kind that today's masters store encrypted.
		all := []string{"-L", "a,b,c", "--deliver-within", "1h", "cmd.run", "env={WORD: given}"}
		job := step.upgraded.Async(append(all, running.command())...)
		rollout := step.upgraded.Async(append(all, rolling.command(), "-b", "1")...)
		rolling.openFor("a")
		step.other.AwaitState(rollout, "b", jobs.Running)
		for _, id := range []string{"a", "b", "c"} {
			step.other.AwaitState(job, id, jobs.Running)
		}

		equal(t, "the old master's exit status", step.upgraded.Master.Stop(), 0)
		duringTheGap := step.other.Async(append(all, meanwhile.command())...)
		startTodaysMaster(t, step.upgraded)
		for _, master := range cluster.Masters {
			running.finish(master, job, "a", "b", "c")
			rolling.finish(master, rollout, "a", "b", "c")
			meanwhile.finish(master, duringTheGap, "a", "b", "c")
		}
		doEverydayWork(t, first, "b")
		doEverydayWork(t, second, "a")
		copyBothWays(t, first, "b")
		copyBothWays(t, second, "a")
	}
}

func TestSyndicAndTopAreUpgradedInEitherOrder(t *testing.T) {
	t.Parallel()
	for name, topFirst := range map[string]bool{"top first": true, "syndic first": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const id = "paris-1"
			top := rig.New(t, last, rig.OrderMasters("paris")...)
			top.Master.Start()
			site := top.NewSite("paris", newTree(t)...)
			top.EnrolSite(site)
			site.Enrol(newMinion(site, last, id))
			top.AwaitConnected(id, true)

			order := []*rig.Fleet{site, top}
			if topFirst {
				order = []*rig.Fleet{top, site}
			}
			for _, upgraded := range order {
				running, owed := newGate(t), newGate(t)
				runningJob := top.Async(id, "cmd.run", running.command())
				owedJob := top.Async(id, "cmd.run", owed.command())
				top.AwaitState(runningJob, id, jobs.Running)
				top.AwaitState(owedJob, id, jobs.Running)
				keys := list(top, "key list")

				// With the top away, the site's store has a result that it still owes.
				top.Master.Stop()
				owed.finish(site, owedJob, id)
				if upgraded == site {
					upgradeMaster(t, site)
					top.Master.Start()
				} else {
					startTodaysMaster(t, top)
				}
				owed.finish(top, owedJob, id)
				running.finish(top, runningJob, id)
				keys.expectAt(t, top)
				doEverydayWork(t, top, id)
			}
		})
	}
}
