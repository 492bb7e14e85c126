package dispatch

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// TestMastersAgreeAfterRandomFaults leaves the comparison of memory and store to onCluster.
func TestMastersAgreeAfterRandomFaults(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			onCluster(t, func(one, two *master) {
				s := &storm{Rand: rand.New(rand.NewPCG(seed, 0)), masters: []*master{one, two}, links: map[jobs.MinionID]*link{}}
				for range 80 {
					s.step()
					s.checkBatches()
				}
				s.checkEnd()
			})
		})
	}
}

const stormMinions, stormBatch = "a b c d", 2

type storm struct {
	*rand.Rand
	masters        []*master
	links          map[jobs.MinionID]*link
	jobs, rollouts []jobs.Key
}

func (s *storm) step() {
	m, id := s.masters[s.IntN(2)], ids(stormMinions)[s.IntN(4)]
	var job jobs.Key
	if len(s.jobs) > 0 {
		job = s.jobs[len(s.jobs)-1-s.IntN(min(len(s.jobs), 3))]
	}
	switch l, choice := s.links[id], s.IntN(16); {
	case choice < 3:
		s.attach(m, id)
	case choice < 5 || job.ID == "":
		s.submit(m)
	case choice == 5:
		_, _ = m.Cancel(job)
	case choice == 6:
		m.client.LoseAnswer.Store(true)
	case choice == 7:
		m.client.Down.Store(!m.client.Down.Load() && s.IntN(2) == 0)
	case choice == 8:
		m.client.Down.Store(false)
		m.restart()
	case choice == 9:
		pass([]time.Duration{time.Second, deathNoticed, lostAfter}[s.IntN(3)])
	case l == nil:
	case choice == 10:
		l.detach()
	case choice == 11:
		_ = outcome(func(done func(error)) { l.master.Started(id, job, done) })
	default:
		_ = l.tryReport(job, jobs.Succeeded, "")
	}
	synctest.Wait()
}

func (s *storm) attach(m *master, id jobs.MinionID) {
	if old := s.links[id]; old != nil {
		defer old.detach()
	}
	l, err := m.tryAttach(id, proto.Hello{Journal: jobs.JournalID(fmt.Sprint("journal", s.IntN(6)/5))})
	if s.links[id] = l; err != nil {
		l.detach()
	}
}

func (s *storm) submit(m *master) {
	job := newJob()
	if s.IntN(2) == 0 {
		job = rolloutJob(jobs.Rollout{Size: jobs.Amount(fmt.Sprint(stormBatch)), Wait: time.Duration(s.IntN(2)) * time.Second})
	}
	if stored, err := m.Submit(context.Background(), job, ids(stormMinions), store.Audit{}); err == nil {
		if s.jobs = append(s.jobs, stored.Key); job.Rollout != nil {
			s.rollouts = append(s.rollouts, stored.Key)
		}
	}
}

// checkBatches knows no lost target that comes back, since these minions hold no job when they attach.
func (s *storm) checkBatches() {
	for _, job := range s.rollouts {
		var progress jobs.Progress
		for _, target := range s.masters[0].targets(job) {
			progress.Count(target.Delivery, +1)
		}
		if progress.Active > stormBatch {
			s.masters[0].t.Errorf("%s has %d active targets", job, progress.Active)
		}
	}
}

// checkEnd lets every minion leave, after which no target may stay open and no lease held.
func (s *storm) checkEnd() {
	one := s.masters[0]
	for _, m := range s.masters {
		m.client.Down.Store(false)
	}
	for _, l := range s.links {
		l.detach()
	}
	pass(5 * lostAfter)
	for _, job := range s.jobs {
		if targets := one.targets(job); slices.ContainsFunc(targets, func(target store.Target) bool { return target.Delivery.State.Open() }) {
			one.t.Errorf("%s is still open: %v", job, targets)
		}
	}
	if leases, err := one.disk.Rows(store.Leases, ""); len(leases) > 0 || err != nil {
		one.t.Errorf("%d leases are left: %v", len(leases), err)
	}
}
