package dispatch

import (
	"context"
	"errors"
	"testing"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

func (m *master) wantRefused(err error) {
	m.t.Helper()
	if !errors.As(err, new(*StoreError)) || !errors.Is(err, errDiskFull) {
		m.t.Fatalf("got %v, want the store's error", err)
	}
}

func TestAJobThatCannotBeStoredIsNeverSent(t *testing.T) {
	for _, job := range []jobs.Job{newJob(), rolloutJob(jobs.Rollout{Size: "1"})} {
		onMaster(t, func(m *master) {
			a := m.attach("a")
			job.IdempotencyKey = "key"
			m.disk.full.Store(true)
			_, err := m.Submit(context.Background(), job, ids("a b"), store.Audit{})
			m.wantRefused(err)
			m.disk.full.Store(false)
			pass(time.Minute)
			a.want("")
			m.wantEvents()
			m.submit(job, "a b")
			a.want("Job")
		})
	}
}

func TestAResultThatCannotBeStoredIsNotAcknowledged(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		job := m.submit(newJob(), "a")
		own := jobs.Key{ID: job.ID, Origin: "a"}
		m.disk.full.Store(true)
		// A second copy changes nothing, and yet must not be acknowledged.
		var errs []error
		m.together(func() {
			for _, key := range []jobs.Key{job, job, own, own} {
				m.Report("a", a, newReport(key, jobs.Succeeded, ""), func(err error) { errs = append(errs, err) })
			}
		})
		for _, err := range errs[:4] {
			m.wantRefused(err)
		}
		m.wantEvents("new")
		m.disk.full.Store(false)
		a.report(job, jobs.Succeeded)
		a.report(own, jobs.Succeeded)
		m.want(job, "succeeded")
		m.want(own, "succeeded")
	})
}

func TestALateAnswerThatCannotBeStoredLeavesNothingInMemory(t *testing.T) {
	onMaster(t, func(m *master) {
		m.attach("a")
		job := m.submit(newJob(), "a")
		a := m.greet("a", proto.Hello{Journal: "second"})
		m.disk.full.Store(true)
		m.wantRefused(a.tryReport(job, jobs.Succeeded, ""))
		m.want(job, "lost")
	})
}

func TestAnAttachThatCannotBeStoredSendsNothing(t *testing.T) {
	onMaster(t, func(m *master) {
		m.standings.Store("a", "returning")
		job := m.submit(newJob(), "a")
		m.disk.full.Store(true)
		a, err := m.tryAttach("a", proto.Hello{})
		m.wantRefused(err)
		m.disk.full.Store(false)
		pass(timeout)
		m.want(job, "expired")
		a.want("")
	})
}

func TestACancelThatCannotBeStoredDidNotHappen(t *testing.T) {
	onMaster(t, func(m *master) {
		job, links := m.roll(jobs.Rollout{Size: "1"})
		m.disk.full.Store(true)
		_, err := m.Cancel(job)
		m.wantRefused(err)
		m.disk.full.Store(false)
		links[0].want("Job")
		links[0].report(job, jobs.Succeeded)
		m.want(job, "succeeded sent queued queued queued")
	})
}

func TestDeadlinesAreTriedAgainWithoutHammering(t *testing.T) {
	onMaster(t, func(m *master) {
		a := m.attach("a")
		m.attach("b")
		job := m.submit(rolloutJob(jobs.Rollout{Size: "1"}), "a b")
		a.detach()
		m.disk.full.Store(true)
		before := m.disk.commits.Load()
		pass(lostAfter + 10*retryAfterFailure)
		if tries := m.disk.commits.Load() - before; tries < 5 || tries > 15 {
			m.t.Errorf("%d tries in 10 pauses", tries)
		}
		m.want(job, "sent queued")
		m.disk.full.Store(false)
		pass(retryAfterFailure)
		m.want(job, "lost sent")
	})
}

func TestAResultThatWasNotStoredBeginsNoWait(t *testing.T) {
	onMaster(t, func(m *master) {
		job, links := m.roll(jobs.Rollout{Size: "3", Wait: time.Hour})
		links[0].report(job, jobs.Succeeded)
		pass(time.Hour - time.Second)
		m.disk.full.Store(true)
		m.wantRefused(links[1].tryReport(job, jobs.Succeeded, ""))
		m.disk.full.Store(false)
		pass(time.Second)
		m.want(job, "succeeded sent sent sent queued")
	})
}
