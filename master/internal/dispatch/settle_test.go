package dispatch

import (
	"errors"
	"testing"
	"time"

	"brine/jobs"
	"brine/proto"
)

func TestAttachSettlesAJobThatWasSent(t *testing.T) {
	for _, c := range []struct {
		name            string
		running         bool
		hello           proto.Hello
		held            []proto.Held
		state, received string
	}{
		{name: "it never arrived", state: "sent", received: "Job"},
		{name: "it waits for a slot", held: []proto.Held{{}}, state: "sent"},
		{name: "it has started", held: []proto.Held{{Started: true}}, state: "running"},
		{name: "it still runs", running: true, held: []proto.Held{{Started: true}}, state: "running"},
		{name: "it left no trace", running: true, state: "interrupted"},
		{name: "the journal was wiped", hello: proto.Hello{Journal: "second"}, state: "lost"},
		{name: "the journal was wiped as it ran", running: true, hello: proto.Hello{Journal: "second"}, state: "lost"},
		{name: "the journal moved to memory", hello: proto.Hello{Journal: "second", Continues: []jobs.JournalID{"first"}}, state: "sent", received: "Job"},
	} {
		for absence, suffer := range map[string]func(*master){
			"a break":   func(*master) {},
			"a restart": (*master).restart,
			"a loss":    func(m *master) { pass(lostAfter); m.restart() },
		} {
			t.Run(c.name+" after "+absence, func(t *testing.T) {
				onMaster(t, func(m *master) {
					a := m.attach("a")
					job, hello := m.submit(newJob(), "a"), c.hello
					if c.running {
						a.started(job)
					}
					a.detach()
					suffer(m)
					for _, held := range c.held {
						hello.Held = append(hello.Held, proto.Held{Job: job, Started: held.Started})
					}
					m.greet("a", hello).want(c.received)
					m.want(job, c.state)
				})
			})
		}
	}
}

func TestAJobIsNotSentToTheFileOfAJournalThatMovedToMemory(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		a.detach()
		m.greet("a", proto.Hello{Journal: "memory", Continues: []jobs.JournalID{"first"}, Held: []proto.Held{{Job: job}}}).detach()
		m.restart()
		m.attach("a").want("")
		m.want(job, "lost")
	})
}

func TestALateAnswerReplacesLostAndNothingElse(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		pass(time.Hour)
		a.detach()
		pass(lostAfter - time.Second)
		m.want(job, "sent")
		pass(time.Second)
		m.want(job, "lost")
		a = m.attach("a", proto.Held{Job: job, Started: true})
		a.report(job, jobs.Failed)
		m.must(a.tryReport(job, jobs.Expired, "a copy"))
		m.restart()
		m.must(m.attach("a").tryReport(job, jobs.Succeeded, "a copy"))
		m.want(job, "failed")
		m.wantReturn(job, "the answer")
		m.wantEvents("new", "noret/a lost", "ret/a failed")
	})
}

func TestALateAnswerReplacesTheLossOfAJournal(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		a.detach()
		m.greet("a", proto.Hello{Journal: "second"}).report(job, jobs.Succeeded)
		m.want(job, "succeeded")
	})
}

func TestAMinionThatNeverReturnsAfterARestartIsLost(t *testing.T) {
	onMaster(t, func(m *master) {
		m.attach("a")
		job := m.submit(newJob(), "a")
		pass(time.Hour)
		m.restart()
		pass(lostAfter - time.Second)
		m.want(job, "sent")
		pass(time.Second)
		m.want(job, "lost")
	})
}

func TestTheEndOfAnOldLinkLeavesTheNewOne(t *testing.T) {
	onMaster(t, func(m *master) {
		old := m.attach("a")
		old.cut()
		current := m.attach("a")
		old.detach()
		if outcome(func(done func(error)) {
			m.Attach("a", old, &proto.Hello{Journal: "stale"}, func(_ jobs.Horizon, err error) { done(err) })
		}) == nil {
			m.t.Error("a link that has ended was attached")
		}
		m.submit(newJob(), "a")
		current.want("Job")
	})
}

func TestARefusalFromAnOldLinkIsNotBelieved(t *testing.T) {
	for _, state := range []jobs.State{jobs.Expired, jobs.Cancelled} {
		t.Run(string(state), func(t *testing.T) {
			onMaster(t, func(m *master) {
				old := m.attach("a")
				job := m.submit(newJob(), "a")
				old.detach()
				current := m.attach("a")
				current.want("Job")
				if old.tryReport(job, state, "it never started") == nil {
					m.t.Error("the refusal was stored, though the next process has the job")
				}
				current.report(job, jobs.Succeeded)
				m.want(job, "succeeded")
			})
		})
	}
}

func TestTwoCopiesInOneTurnAreStoredOnce(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		own := jobs.Key{ID: job.ID, Origin: "a"}
		before := m.disk.commits.Load()
		m.together(func() {
			for _, text := range []string{"first", "second"} {
				m.Report("a", a, newReport(job, jobs.Succeeded, text), nil)
				m.Report("a", a, newReport(own, jobs.Failed, text), nil)
			}
		})
		m.wantReturn(job, "first")
		m.wantReturn(own, "first")
		m.wantEvents("new", "ret/a succeeded", "ret/a failed")
		if commits := m.disk.commits.Load() - before; commits != 1 {
			m.t.Errorf("one turn took %d commits", commits)
		}
	})
}

func TestAMinionSpeaksOnlyOfItsOwnTargets(t *testing.T) {
	onMaster(t, func(m *master) {
		a, waiting, stranger := m.attach("a"), m.attach("b"), m.attach("c")
		job := m.submit(rolloutJob(jobs.Rollout{Size: "1"}), "a b")
		stranger.started(job)
		for _, err := range []error{
			stranger.tryReport(job, jobs.Succeeded, ""),
			waiting.tryReport(job, jobs.Succeeded, ""),
			a.tryReport(jobs.Key{ID: job.ID, Origin: "b"}, jobs.Succeeded, ""),
		} {
			if !errors.Is(err, ErrNotTarget) {
				m.t.Errorf("got %v", err)
			}
		}
		m.want(job, "sent queued")
	})
}

func TestTheResultOfAPrunedJobIsKeptUnderItsMinion(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		m.attach("b")
		lost, open := m.submit(newJob(), "a"), m.submit(newJob(), "b")
		a.detach()
		m.SetPolicy(Policy{LostAfter: lostAfter, KeepJobs: time.Minute, MaxStoreSize: 1 << 30})
		pass(lostAfter + time.Minute + 2*pruneInterval)
		m.want(open, "sent")
		a = m.attach("a")
		a.want("")
		a.report(lost, jobs.Succeeded)
		a.report(lost, jobs.Failed)
		m.want(jobs.Key{ID: lost.ID, Origin: "a"}, "succeeded")
	})
}

func TestAHostThatTakesOverAnIDGetsNoneOfItsJobs(t *testing.T) {
	onMaster(t, func(m *master) {
		a, patient := m.attach("a"), newJob()
		patient.DeliverWithin = time.Hour
		job := m.submit(patient, "a b c")
		a.detach()
		m.must(m.Withdraw(ids("a b")))
		m.want(job, "lost expired queued")
		m.attach("a").want("")
		m.attach("b").want("")
		// As when the master dies between the deletion of a key and the withdrawal.
		m.standings.Store("c", "deleted")
		m.restart()
		m.want(job, "lost expired expired")
	})
}
