package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

func TestAJobFromStartToEnd(t *testing.T) {
	onMaster(t, func(m *master) {
		a, other := m.attach("a"), m.attach("other")
		job := m.submit(newJob(), "a")
		m.want(job, "sent")
		a.want("Job")
		other.want("")
		a.started(job)
		// A job may run for as long as its minion is there.
		pass(10 * lostAfter)
		m.want(job, "running")
		a.report(job, jobs.Succeeded)
		a.started(job)
		m.want(job, "succeeded")
		m.wantEvents("new", "ret/a succeeded")
	})
}

func TestTargetsThatAreAway(t *testing.T) {
	onMaster(t, func(m *master) {
		m.standings.Store("b", "returning")
		m.standings.Store("c", "returning")
		m.standings.Store("d", "deleted")
		job := m.submit(newJob(), "a b c d")
		m.want(job, "expired queued queued expired")
		pass(timeout - time.Second)
		m.attach("b").want("Job")
		pass(time.Second)
		m.want(job, "expired sent expired expired")
		m.attach("a").want("")
		m.attach("c").want("")
	})
}

func TestDeliverWithinOutlastsARestart(t *testing.T) {
	onMaster(t, func(m *master) {
		patient := newJob()
		patient.DeliverWithin = time.Hour
		job := m.submit(patient, "a b")
		pass(time.Hour - time.Second)
		m.restart()
		m.attach("a").want("Job")
		// b has that long to show that the store has gone back in time.
		pass(jobs.ReturnWindow)
		m.want(job, "sent expired")
	})
}

func TestALinkThatHasEndedGetsNoJob(t *testing.T) {
	onMaster(t, func(m *master) {
		m.standings.Store("a", "returning")
		a := m.attach("a")
		a.cut()
		job := m.submit(newJob(), "a")
		m.want(job, "queued")
		pass(2 * timeout)
		a.detach()
		pass(sweepPause)
		m.want(job, "expired")
		a.want("")
	})
}

func TestIdempotencyKeyMakesOneJob(t *testing.T) {
	onMaster(t, func(m *master) {
		a, job := m.attach("a"), newJob()
		job.IdempotencyKey = "key"
		keys := make([]jobs.Key, 2)
		m.together(func() {
			for i := range keys {
				go func() { keys[i] = m.submit(job, "a") }()
			}
		})
		a.want("Job")
		m.restart()
		if keys = append(keys, m.submit(job, "a")); len(slices.Compact(keys)) != 1 {
			m.t.Errorf("got the jobs %v", keys)
		}
		job.Call.Words = []string{"false"}
		if _, err := m.Submit(context.Background(), job, ids("a"), store.Audit{}); !errors.Is(err, ErrKeyReused) {
			m.t.Errorf("another job under the key: %v", err)
		}
	})
}

func TestIDsIncreaseAcrossARestart(t *testing.T) {
	onMaster(t, func(m *master) {
		first := m.submit(newJob(), "a")
		m.restart()
		if second := m.submit(newJob(), "a"); second.ID <= first.ID {
			m.t.Errorf("%s came after %s", second, first)
		}
	})
}

func TestAMinionHasOnlySoManyOpenJobs(t *testing.T) {
	onMaster(t, func(m *master) {
		backlog, queued := &store.Batch{}, jobs.Delivery{State: jobs.Queued, StartBy: time.Now().Add(time.Hour)}
		for i := range proto.MaxOpenJobs {
			job := &jobs.Job{Key: jobs.Key{ID: jobs.NextID("", time.Unix(int64(i), 0))}}
			backlog.Jobs = append(backlog.Jobs, job)
			backlog.Targets = append(backlog.Targets, store.Target{Job: job.Key, Minion: "a", Delivery: queued})
		}
		m.must(m.disk.Commit(backlog))
		m.restart()
		m.standings.Store("a", "returning")
		m.wantReturn(m.submit(newJob(), "a"), fmt.Sprintf(whyBacklog, proto.MaxOpenJobs))
	})
}

func TestAStoppedDispatcherRefuses(t *testing.T) {
	onMaster(t, func(m *master) {
		m.stop()
		if _, err := m.Submit(context.Background(), newJob(), ids("a"), store.Audit{}); !errors.Is(err, ErrStopped) {
			m.t.Errorf("got %v", err)
		}
	})
}

func TestCancel(t *testing.T) {
	onMaster(t, func(m *master) {
		done, here, away, lost := m.attach("a"), m.attach("b"), m.attach("c"), m.attach("d")
		patient := newJob()
		patient.DeliverWithin = time.Hour
		job := m.submit(patient, "a b c d e")
		done.report(job, jobs.Succeeded)
		lost.detach()
		pass(lostAfter)
		away.detach()
		if targets, err := m.Cancel(job); targets != 4 || err != nil {
			m.t.Fatalf("cancelled %d targets: %v", targets, err)
		}
		m.want(job, "succeeded sent sent lost cancelled")
		done.want("Job")
		here.want("Job Cancel")

		m.restart()
		m.attach("e").want("")
		for _, l := range []*link{m.attach("b", proto.Held{Job: job, Started: true}), m.attach("c"), m.attach("d")} {
			l.want("Cancel")
			l.report(job, jobs.Cancelled)
		}
		m.want(job, "succeeded cancelled cancelled cancelled cancelled")
		if targets, err := m.Cancel(job); targets != 0 || err != nil {
			m.t.Errorf("cancelled %d targets again: %v", targets, err)
		}
	})
}

func TestWatcherLearnsOfChangesAndHoldsLittleOutput(t *testing.T) {
	onMaster(t, func(m *master) {
		a, b := m.attach("a"), m.attach("b")
		job := m.submit(newJob(), "a b")
		watcher := m.Watch(job)
		b.report(job, jobs.Succeeded)
		<-watcher.Wake()
		if changed := watcher.Take(); !slices.Equal(changed, ids("b")) {
			m.t.Errorf("changed: %v", changed)
		}
		m.Follow(watcher, ids("a b"))
		a.want("Job Follow")
		b.want("Job")
		a.detach()
		m.attach("a", proto.Held{Job: job}).want("Follow")

		output := &proto.Output{Job: job, Data: make([]byte, proto.MaxOutput)}
		for range 1000 {
			m.Output("a", output)
		}
		if kept := len(watcher.TakeOutput()) * proto.MaxOutput; kept == 0 || kept > maxBacklog {
			m.t.Errorf("a watcher that never read holds %d bytes", kept)
		}
		if m.Output("stranger", output) || !m.Output("a", output) {
			m.t.Error("output must be taken from targets, and only from them")
		}
		if watcher.Close(); m.Output("a", output) {
			m.t.Error("output is wanted with nobody watching")
		}
	})
}
