package dispatch

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

const storeLimit = 1 << 20

func (m *master) limitStore(bytes int64) {
	m.SetPolicy(Policy{LostAfter: lostAfter, MaxStoreSize: bytes})
}

func (m *master) storedBytes() (total int64) {
	m.must(m.disk.Jobs(store.Query{Limit: 1000, Visit: func(job store.Summary) bool {
		total += job.Bytes
		return true
	}}))
	return total
}

func (m *master) wantPruned(job jobs.Key) {
	m.t.Helper()
	if _, err := m.disk.Job(job); !errors.Is(err, store.ErrNotFound) {
		m.t.Fatalf("job %s is not pruned: %v", job, err)
	}
}

func TestTheLimitHoldsAtOnceAndAWatcherStillGetsItsResult(t *testing.T) {
	onMaster(t, func(m *master) {
		m.limitStore(storeLimit)
		a, b, large := m.attach("a"), m.attach("b"), strings.Repeat("x", storeLimit/4)
		precious := m.submit(newJob(), "b")
		b.report(precious, jobs.Succeeded)
		for i := range 20 {
			m.must(a.tryReport(m.submit(newJob(), "a"), jobs.Succeeded, large))
			own := jobs.Key{ID: jobs.NextID("", time.Unix(int64(i), 0)), Origin: "a"}
			m.must(a.tryReport(own, jobs.Succeeded, large))
			if pass(0); m.storedBytes() > storeLimit*3/2 {
				t.Fatalf("the jobs take %d bytes", m.storedBytes())
			}
		}
		watched := m.submit(newJob(), "a b")
		watcher := m.Watch(watched)
		defer watcher.Close()
		m.must(a.tryReport(watched, jobs.Succeeded, strings.Repeat(large, 8)))
		watcher.Take()
		if pass(2 * pruneGrace); len(m.targets(watched)[0].Return) < 2*storeLimit {
			t.Fatal("a result was evicted before its watcher had read it")
		}
		watcher.Take()
		if pass(pruneInterval); m.storedBytes() > storeLimit {
			t.Errorf("once it is read, the jobs take %d bytes", m.storedBytes())
		}
		m.want(watched, "succeeded sent")
		m.wantReturn(precious, "the answer")
	})
}

func TestAJobThatIsWatchedOnAnotherMasterIsSpared(t *testing.T) {
	onCluster(t, func(one, two *master) {
		one.limitStore(1)
		a := one.attach("a")
		job := one.submit(newJob(), "a")
		watcher := two.Watch(job)
		a.report(job, jobs.Succeeded)
		pass(3 * pinLife)
		one.want(job, "succeeded")
		watcher.Close()
		pass(2 * pruneInterval)
		one.wantPruned(job)
	})
}

func TestAPrunedJobIsNeitherRunNorStoredAgain(t *testing.T) {
	onMaster(t, func(m *master) {
		m.limitStore(1)
		a, job := m.attach("a"), newJob()
		job.IdempotencyKey = "key"
		first, own := m.submit(job, "a"), jobs.Key{ID: jobs.NextID("", time.Unix(1, 0)), Origin: "a"}
		a.want("Job")
		a.report(first, jobs.Succeeded)
		a.report(own, jobs.Succeeded)
		pass(pruneInterval)
		m.wantPruned(first)
		m.limitStore(storeLimit)
		pass(store.KeepTombstones - time.Minute)

		a.report(first, jobs.Succeeded)
		a.report(own, jobs.Succeeded)
		if m.storedBytes() > 0 {
			t.Error("a result was stored a second time")
		}
		_, err := m.Submit(context.Background(), job, ids("a"), store.Audit{})
		if pruned, _ := errors.AsType[*PrunedError](err); pruned == nil || pruned.Job != first.ID {
			t.Errorf("the repeat got %v", err)
		}
		a.want("")
		pass(2 * time.Minute)
		m.submit(job, "a")
		a.want("Job")
	})
}

func TestARelayedJobThatWasPrunedRunsOnlyWhereItHasNot(t *testing.T) {
	onMaster(t, func(m *master) {
		m.LocalJob = func(jobs.Key) (store.Row, func()) { return store.Row{}, nil }
		m.limitStore(1)
		a, b := m.attach("a"), m.attach("b")
		relay := func(minions string) jobs.Key {
			order := RelayedJob{Job: newJob(), Minions: ids(minions), StartBy: time.Now().Add(timeout)}
			order.Job.Key, order.Job.IdempotencyKey = jobs.Key{ID: jobs.NextID("", time.Unix(1, 0))}, "top/1"
			order.Mark = func(jobs.Key) store.Row { return store.Row{Table: store.Syndic, Key: "pending"} }
			key, err := m.Relay(order)
			m.must(err)
			return key
		}
		job := relay("a")
		a.want("Job")
		a.report(job, jobs.Succeeded)
		pass(pruneInterval)
		m.wantPruned(job)
		m.want(relay("a b"), "lost sent")
		a.want("")
		b.want("Job")
	})
}

func TestOneUsersOpenJobsCannotFillTheStore(t *testing.T) {
	onMaster(t, func(m *master) {
		m.limitStore(storeLimit)
		job := newJob()
		job.DeliverWithin, job.Call.Words = time.Hour, []string{strings.Repeat("x", minAllowance/5+1)}
		for range 4 {
			m.submit(job, "away")
		}
		if _, err := m.Submit(t.Context(), job, ids("away"), store.Audit{}); err == nil {
			t.Error("a job past the allowance was stored")
		}
		job.Account = "another"
		m.submit(job, "away")
	})
}

func TestLargeResultsWaitForAWatcherThatIsBehindButNotForOneThatHasStalled(t *testing.T) {
	onMaster(t, func(m *master) {
		m.limitStore(storeLimit)
		a, b := m.attach("a"), m.attach("b")
		m.attach("c")
		job, large := m.submit(newJob(), "a b c"), strings.Repeat("x", storeLimit)
		watcher := m.Watch(job)
		defer watcher.Close()
		watcher.Take()
		m.must(a.tryReport(job, jobs.Succeeded, large))
		m.wantRoom("b", job, storeLimit, proto.CodeNoRoom)
		if m.Held(job, "b") != "" {
			t.Error("the operator is told of a full disk")
		}
		watcher.Take()
		watcher.Take()
		m.wantRoom("b", job, storeLimit, "")
		m.must(b.tryReport(job, jobs.Succeeded, large))
		m.wantRoom("c", job, storeLimit, proto.CodeNoRoom)
		pass(readerTimeout)
		m.wantRoom("c", job, storeLimit, "")
	})
}
