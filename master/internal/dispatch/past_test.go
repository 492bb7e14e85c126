package dispatch

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// snapshot copies the store, and returns what restarts the master on that copy.
func (m *master) snapshot() (putBack func()) {
	path := filepath.Join(m.t.TempDir(), "snapshot.db")
	m.must(m.disk.Store.(*store.Bolt).CopyTo(path, nil))
	return func() {
		m.stop()
		copied, err := store.OpenBolt(path)
		m.must(err)
		m.t.Cleanup(func() { _ = copied.Close() })
		m.disk.Store = copied
		m.start()
	}
}

// ran attaches a minion that remembers having run a job.
func (m *master) ran(id jobs.MinionID, job jobs.Key) *link {
	return m.greet(id, proto.Hello{Past: &jobs.Past{Recent: []jobs.ID{job.ID}}})
}

func (l *link) claim(job jobs.Key, claim jobs.Claim, by time.Duration) proto.Code {
	request := &proto.Started{Job: job, Claim: claim, By: time.Now().Add(by).UnixNano()}
	err := outcome(func(done func(error)) { l.master.Claim(l.id, request, done) })
	if refusal, refused := errors.AsType[*proto.Refusal](err); refused {
		return refusal.Code
	}
	l.master.must(err)
	return ""
}

func (l *link) wantClaim(job jobs.Key, claim jobs.Claim, want proto.Code) {
	l.master.t.Helper()
	if got := l.claim(job, claim, time.Second); got != want {
		l.master.t.Fatalf("claim %d got %q, want %q", claim, got, want)
	}
}

func oneAtATime() jobs.Job {
	job := newJob()
	job.Rollout = &jobs.Rollout{Size: "1"}
	return job
}

func TestARolloutFromASnapshotStopsAndRunsNothingAgain(t *testing.T) {
	onMaster(t, func(m *master) {
		a, b, c := m.attach("a"), m.attach("b"), m.attach("c")
		m.attach("d")
		job := m.submit(oneAtATime(), "a b c d")
		putBack := m.snapshot()
		a.report(job, jobs.Succeeded)
		b.report(job, jobs.Succeeded)
		c.report(job, jobs.Succeeded)
		// By now c has forgotten the job itself, and has only its horizon.
		past := &jobs.Past{Horizon: m.attach("c").horizon}
		putBack()

		m.attach("d").want("")
		m.want(job, "sent queued queued queued")
		m.greet("c", proto.Hello{Past: past}).want("")
		m.want(job, "sent lost lost skipped")
		m.ran("a", job).want("")
		m.ran("b", job).want("")
		m.want(job, "lost lost lost skipped")
		m.wantReturn(job, "gone back in time")
	})
}

func TestDidNotRunIsTakenBackWhenTheMinionShowsOtherwise(t *testing.T) {
	onMaster(t, func(m *master) {
		patient := newJob()
		patient.DeliverWithin = time.Minute
		job := m.submit(patient, "a b")
		putBack := m.snapshot()
		m.attach("a").report(job, jobs.Succeeded)
		pass(time.Hour)
		putBack()

		pass(jobs.ReturnWindow - time.Second)
		m.want(job, "queued queued")
		pass(2 * time.Second)
		m.want(job, "expired expired")
		m.restart()
		m.ran("a", job).want("")
		m.attach("b").want("")
		m.want(job, "lost expired")
		if b := m.targets(job)[1]; b.Delivery.Unsettled() || len(b.Return) == 0 {
			t.Errorf("b's verdict is %+v", b)
		}
	})
}

func TestAJobThatAMinionStillHoldsGoesOnAfterASnapshot(t *testing.T) {
	onMaster(t, func(m *master) {
		patient := newJob()
		patient.DeliverWithin = time.Minute
		job := m.submit(patient, "a")
		putBack := m.snapshot()
		m.attach("a").started(job)
		pass(time.Hour)
		putBack()
		a := m.attach("a", proto.Held{Job: job, Started: true})
		a.want("")
		a.report(job, jobs.Succeeded)
		m.want(job, "succeeded")
	})
}

func TestARestartIsNotTakenForGoingBack(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(oneAtATime(), "a b")
		past := &jobs.Past{Horizon: m.attach("b").horizon}
		m.restart()
		b := m.greet("b", proto.Hello{Past: past})
		a = m.greet("a", proto.Hello{Past: &jobs.Past{Horizon: a.horizon}})
		a.want("Job")
		a.report(job, jobs.Succeeded)
		b.want("Job")
	})
}

func TestAMinionCannotDecideARolloutBeforeItsTurn(t *testing.T) {
	onMaster(t, func(m *master) {
		a, canary := m.attach("a"), oneAtATime()
		canary.Rollout.Canary = 1
		m.attach("b")
		job := m.submit(canary, "a b c")
		m.attach("c", proto.Held{Job: job, Started: true}).report(job, jobs.Succeeded)
		m.want(job, "sent queued queued")
		a.report(job, jobs.Succeeded)
		m.attach("b").report(job, jobs.Succeeded)
		m.want(job, "succeeded succeeded lost")
	})
}

// relay takes a job for the minion a, from a top whose clock differs by skew.
func (m *master) relay(skew time.Duration) jobs.Key {
	job := newJob()
	job.Key.ID, job.IdempotencyKey, job.DeliverWithin = jobs.NextID("", time.Now().Add(skew)), "from the top", time.Minute
	key, err := m.Relay(RelayedJob{
		Job: job, Minions: ids("a"), StartBy: time.Now().Add(time.Minute),
		Mark: func(jobs.Key) store.Row { return store.Row{Table: store.Syndic, Key: "pending"} },
	})
	m.must(err)
	return key
}

func TestAJobAfterARestartIsPastEveryHorizonWhateverTheClock(t *testing.T) {
	onMaster(t, func(m *master) {
		m.attach("a").report(m.relay(time.Hour), jobs.Succeeded)
		past := &jobs.Past{Horizon: m.attach("a").horizon}
		m.restart()
		m.standings.Store("a", "returning")
		m.submit(newJob(), "a")
		m.greet("a", proto.Hello{Past: past}).want("Job")
	})
}

func TestARelayedJobThatExpiredUnheardStaysExpired(t *testing.T) {
	onMaster(t, func(m *master) {
		m.submit(newJob(), "other")
		a := m.attach("a")
		a.detach()
		key := m.relay(-time.Hour)
		m.restart()
		pass(2 * time.Minute)
		m.greet("a", proto.Hello{Past: &jobs.Past{Horizon: a.horizon}})
		m.want(key, "expired")
	})
}

func TestAResultThatAWatcherKeepsIsNotPruned(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		watcher := m.Watch(job)
		defer watcher.Close()
		m.must(a.tryReport(job, jobs.Succeeded, strings.Repeat("x", 2<<20)))
		watcher.Take()
		watcher.Keep("a", 2<<20)
		watcher.Take()
		m.SetPolicy(Policy{LostAfter: lostAfter, MaxStoreSize: 1 << 20})
		pass(3 * time.Minute)
		m.wantReturn(job, "xxx")
		watcher.Keep("a", 0)
		pass(time.Minute)
		m.wantReturn(job, "deleted")
	})
}

func TestAJobThatWasFoundAgainWithoutItsJournalCanBeCancelled(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		a.wantClaim(job, 7, "")
		m.greet("a", proto.Hello{Journal: "new", Held: []proto.Held{{Job: job, Started: true}}}).report(job, jobs.Cancelled)
		m.want(job, "cancelled")
	})
}

func TestAProcessFromBeforeItsClaimGetsNoPermission(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		a.wantClaim(job, 7, "")
		a = m.attach("a", proto.Held{Job: job})
		a.wantClaim(job, 7, proto.CodeNotFound)
		a.report(job, jobs.Cancelled)
		m.want(job, "lost")
	})
}

func TestARelayedJobWithAnOldIDIsNotBehindTheHorizon(t *testing.T) {
	onMaster(t, func(m *master) {
		m.submit(newJob(), "other")
		a := m.attach("a")
		key := m.relay(-time.Hour)
		m.restart()
		a = m.greet("a", proto.Hello{Past: &jobs.Past{Horizon: a.horizon}})
		a.want("Job")

		putBack := m.snapshot()
		a.report(key, jobs.Succeeded)
		m.submit(newJob(), "other")
		past := &jobs.Past{Horizon: m.attach("a").horizon}
		putBack()
		m.greet("a", proto.Hello{Past: past}).want("")
		m.want(key, "lost")
	})
}

func TestOnlyOneProcessGetsPermissionToStart(t *testing.T) {
	onCluster(t, func(one, two *master) {
		one.attach("a")
		job := one.submit(newJob(), "a")
		clone := two.attach("a")
		clone.wantClaim(job, 2, "")
		// Its answer may have been lost.
		clone.wantClaim(job, 2, "")
		original := one.attach("a", proto.Held{Job: job, Started: true})
		original.wantClaim(job, 1, proto.CodeConflict)
		original.report(job, jobs.Expired)
		one.want(job, "lost")
		two.attach("a").report(job, jobs.Succeeded)
		one.want(job, "succeeded")
	})
}

func TestAJournalThatLacksAClaimedJobIsNotSentItAgain(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		a.wantClaim(job, 1, "")
		m.restart()
		m.attach("a").want("")
		m.want(job, "lost")
		m.wantReturn(job, "journal has gone back in time")
	})
}

func TestNoPermissionForAJobThatIsLateCancelledOrNotSent(t *testing.T) {
	onMaster(t, func(m *master) {
		a, b := m.attach("a"), m.attach("b")
		job := m.submit(oneAtATime(), "a b")
		b.wantClaim(job, 1, proto.CodeNotFound)
		if got := a.claim(job, 1, -time.Nanosecond); got != proto.CodeLate {
			t.Errorf("a late claim got %q", got)
		}
		_, err := m.Cancel(job)
		m.must(err)
		a.wantClaim(job, 1, proto.CodeCancelled)
		a.report(job, jobs.Cancelled)
		m.want(job, "cancelled skipped")
	})
}
