package dispatch

import (
	"testing"
	"time"

	"brine/jobs"
	"brine/proto"
)

func rolloutJob(plan jobs.Rollout) jobs.Job {
	job := newJob()
	job.Rollout = &plan
	return job
}

// roll begins a rollout on the connected minions a to e.
func (m *master) roll(plan jobs.Rollout) (jobs.Key, []*link) {
	var links []*link
	for _, id := range ids("a b c d e") {
		links = append(links, m.attach(id))
	}
	return m.submit(rolloutJob(plan), "a b c d e"), links
}

func TestRolloutKeepsItsSize(t *testing.T) {
	for _, size := range []jobs.Amount{"2", "25%"} {
		onMaster(t, func(m *master) {
			job, links := m.roll(jobs.Rollout{Size: size})
			// Waiting for a turn does not use up a target's time.
			pass(10 * timeout)
			m.want(job, "sent sent queued queued queued")
			links[2].want("")
			links[1].report(job, jobs.Failed)
			m.want(job, "sent failed sent queued queued")
			links[2].want("Job")
		})
	}
}

func TestRolloutWaitsAfterEachTarget(t *testing.T) {
	onMaster(t, func(m *master) {
		job, links := m.roll(jobs.Rollout{Size: "2", Wait: 10 * time.Second})
		links[0].report(job, jobs.Succeeded)
		pass(4 * time.Second)
		links[1].report(job, jobs.Succeeded)
		pass(5 * time.Second)
		m.want(job, "succeeded succeeded queued queued queued")
		pass(time.Second)
		m.want(job, "succeeded succeeded sent queued queued")
		pass(4 * time.Second)
		m.want(job, "succeeded succeeded sent sent queued")
	})
}

func TestCanariesGoFirst(t *testing.T) {
	for state, want := range map[jobs.State]string{
		jobs.Succeeded: "succeeded succeeded sent sent sent",
		jobs.Failed:    "succeeded failed skipped skipped skipped",
		jobs.Expired:   "succeeded expired sent queued queued",
	} {
		onMaster(t, func(m *master) {
			job, links := m.roll(jobs.Rollout{Canary: 2})
			links[0].report(job, jobs.Succeeded)
			m.want(job, "succeeded sent queued queued queued")
			links[1].report(job, state)
			m.want(job, want)
		})
	}
}

func TestRolloutStopsPastItsFailures(t *testing.T) {
	onMaster(t, func(m *master) {
		job, links := m.roll(jobs.Rollout{Size: "2", MaxFailures: "1"})
		links[0].report(job, jobs.Failed)
		links[1].detach()
		pass(lostAfter)
		m.want(job, "failed lost sent skipped skipped")
		// The late success does not bring back those that were called skipped.
		m.attach("b", proto.Held{Job: job, Started: true}).report(job, jobs.Succeeded)
		m.restart()
		m.attach("d").want("")
		m.want(job, "failed succeeded sent skipped skipped")
		links[3].want("")
	})
}

func TestRolloutPassesDeadHosts(t *testing.T) {
	onMaster(t, func(m *master) {
		m.standings.Store("b", "returning")
		m.attach("c")
		job := m.submit(rolloutJob(jobs.Rollout{Size: "1", MaxFailures: "0"}), "a b c")
		m.want(job, "expired queued queued")
		pass(timeout)
		m.want(job, "expired expired sent")
	})
}

func TestRolloutCarriesOnAfterARestart(t *testing.T) {
	onMaster(t, func(m *master) {
		job, links := m.roll(jobs.Rollout{Size: "1", Wait: 10 * time.Second, MaxFailures: "1"})
		links[0].report(job, jobs.Failed)
		m.restart()
		a, b := m.attach("a"), m.attach("b")
		pass(9 * time.Second)
		m.want(job, "failed queued queued queued queued")
		pass(time.Second)
		a.want("")
		b.want("Job")
		m.restart()
		m.attach("b", proto.Held{Job: job, Started: true}).report(job, jobs.Failed)
		m.want(job, "failed failed skipped skipped skipped")
	})
}

func TestCancelSkipsTheRestOfARollout(t *testing.T) {
	onMaster(t, func(m *master) {
		job, links := m.roll(jobs.Rollout{Size: "1"})
		_, err := m.Cancel(job)
		m.must(err)
		links[0].want("Job Cancel")
		links[0].report(job, jobs.Cancelled)
		m.want(job, "cancelled skipped skipped skipped skipped")
		links[1].want("")
	})
}
