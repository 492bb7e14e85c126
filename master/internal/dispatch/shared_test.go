package dispatch

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/cluster/clustertest"
	"brine/master/internal/store"
	"brine/proto"
)

// deathNoticed is long enough for one master to find that another has died.
const deathNoticed = 12 * time.Second

func (m *master) joinCluster() *Cluster {
	if m.client == nil {
		return nil
	}
	node, err := cluster.Join(m.client, m.name, zerolog.Nop())
	m.must(err)
	return &Cluster{Node: node, Leased: func(jobs.MinionID, *store.Lease) {}, SyncFleet: func() error { return nil }}
}

func runNode(ctx context.Context, d *Dispatcher) {
	_ = d.Cluster.Node.Run(ctx, cluster.Hooks{Keys: func() []proto.Fingerprint { return nil }, Surveyed: d.Surveyed, Isolated: func() {}})
}

// onCluster runs a test on two masters, in fake time.
func onCluster(t *testing.T, test func(one, two *master)) {
	synctest.Test(t, func(t *testing.T) {
		bolt, err := store.OpenBolt(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer bolt.Close()
		database := clustertest.New(bolt)
		var masters []*master
		for _, name := range []string{"one", "two"} {
			m := &master{t: t, disk: &disk{Store: bolt}, client: database.Connect(), name: name}
			m.reader = m.bus.Follow()
			m.start()
			defer func() { m.stop() }()
			masters = append(masters, m)
		}
		test(masters[0], masters[1])
		for _, m := range masters {
			m.client.Down.Store(false)
		}
		pass(2 * time.Second)
		for _, m := range masters {
			m.wantNothingLeftOver()
		}
	})
}

func TestEitherMasterReachesEveryMinionAndSeesEveryEvent(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a, b := one.attach("a"), two.attach("b")
		first, second := one.submit(newJob(), "a b"), two.submit(newJob(), "b")
		a.want("Job")
		b.want("Job Job")
		if first.ID >= second.ID {
			t.Errorf("the ids are %s and then %s", first, second)
		}
		watcher := one.Watch(first)
		defer watcher.Close()
		b.report(first, jobs.Failed)
		b.report(first, jobs.Succeeded)
		if synctest.Wait(); len(watcher.Take()) != 1 {
			t.Error("a watcher missed a result that the other master took")
		}
		_, err := two.Cancel(first)
		two.must(err)
		a.want("Cancel")
		one.want(first, "sent failed")
		one.wantEvents("new", "new", "ret/b failed")
		two.wantEvents("new", "new", "ret/b failed")
	})
}

func TestLiveOutputCrossesMasters(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a, b := two.attach("a"), two.attach("b")
		job := one.submit(rolloutJob(jobs.Rollout{Size: "1"}), "a b")
		watcher := one.Watch(job)
		one.Follow(watcher, ids("a b"))
		a.want("Job Follow")
		pass(3 * followTime)
		a.report(job, jobs.Succeeded)
		b.want("Job Follow")
		followed := two.Output("b", &proto.Output{Job: job, Data: []byte("line")})
		synctest.Wait()
		if pieces := watcher.TakeOutput(); !followed || len(pieces) != 1 || string(pieces[0].Data) != "line" || pieces[0].Minion != "b" {
			t.Errorf("followed is %v, and the watcher has %v", followed, pieces)
		}
		watcher.Close()
		if pass(2 * followTime); two.Output("b", &proto.Output{Job: job}) {
			t.Error("output is still passed on after the watcher has gone")
		}
	})
}

func TestRolloutOutlivesItsMaster(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a, b, c := one.attach("a"), two.attach("b"), one.attach("c")
		job := one.submit(rolloutJob(jobs.Rollout{Size: "1", Wait: 5 * time.Second}), "a b c")
		a.report(job, jobs.Succeeded)
		one.client.Down.Store(true)
		pass(4 * time.Second)
		b.want("")
		pass(time.Second)
		b.want("Job")
		moved := two.attach("c")
		b.report(job, jobs.Succeeded)
		pass(5 * time.Second)
		moved.want("Job")
		one.client.Down.Store(false)
		pass(time.Second)
		if c.want(""); c.ctx.Err() == nil {
			t.Error("a master kept a link after it had lost the lease")
		}
	})
}

func TestMinionsOfADeadMasterAreLostInTime(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a := one.attach("a")
		job := two.submit(newJob(), "a")
		a.want("Job")
		one.client.Down.Store(true)
		pass(lostAfter)
		two.want(job, "sent")
		pass(deathNoticed)
		two.want(job, "lost")
		two.attach("a", proto.Held{Job: job}).report(job, jobs.Succeeded)
		two.want(job, "succeeded")
	})
}

func TestAnOutageOfTheDatabaseLosesNothing(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a, b := one.attach("a"), two.attach("b")
		job := one.submit(newJob(), "a b")
		b.want("Job")
		one.client.Down.Store(true)
		two.client.Down.Store(true)
		if _, err := one.Submit(context.Background(), newJob(), ids("a"), store.Audit{}); !errors.Is(err, store.ErrUnavailable) || a.tryReport(job, jobs.Succeeded, "") == nil {
			t.Errorf("work was taken without a database: %v", err)
		}
		b.detach()
		pass(3 * lostAfter)
		one.client.Down.Store(false)
		two.client.Down.Store(false)
		pass(lostAfter / 2)
		a.report(job, jobs.Succeeded)
		if one.want(job, "succeeded sent"); a.ctx.Err() != nil {
			t.Error("a master was taken for dead because the database was away")
		}
		pass(lostAfter)
		one.want(job, "succeeded lost")
	})
}

func TestACommitWhoseAnswerIsLostHappensOnce(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a, b := one.attach("a"), two.attach("b")
		job := newJob()
		job.IdempotencyKey = "again"
		one.client.LoseAnswer.Store(true)
		if _, err := one.Submit(context.Background(), job, ids("a b"), store.Audit{}); !errors.Is(err, store.ErrUncertain) {
			t.Fatal(err)
		}
		key := one.submit(job, "a b")
		a.want("Job")
		b.want("Job")
		one.client.LoseAnswer.Store(true)
		if a.tryReport(key, jobs.Succeeded, "") == nil {
			t.Error("a result was acknowledged without a sure commit")
		}
		a.report(key, jobs.Succeeded)
		one.wantEvents("new", "ret/a succeeded")

		one.client.LoseAnswer.Store(true)
		if _, err := one.tryAttach("c", proto.Hello{}); err == nil {
			t.Error("a minion was welcomed without a sure commit")
		}
		pass(2 * time.Second)
		two.want(two.submit(newJob(), "c"), "expired")
	})
}

func TestARestartedMasterKnowsTheOthersMinions(t *testing.T) {
	onCluster(t, func(one, two *master) {
		b := two.attach("b")
		one.attach("a")
		one.restart()
		pass(2 * time.Second)
		one.want(one.submit(newJob(), "a b"), "expired sent")
		b.want("Job")
	})
}

func TestOneMasterOwnsTheEventsOfACommitWhoseAnswerIsLost(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a := one.attach("a")
		one.client.LoseAnswer.Store(true)
		_, _ = one.Submit(context.Background(), newJob(), ids("a"), store.Audit{})
		pass(2 * time.Second)
		a.want("Job")
		for m, elsewhere := range map[*master]bool{one: false, two: true} {
			if published, _, _ := m.reader.Read(t.Context()); len(published) != 1 || published[0].Elsewhere != elsewhere {
				t.Errorf("master %s has the events %+v", m.name, published)
			}
		}
	})
}

func TestARolloutWaitsForTheMinionsOfADeadMaster(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a := two.attach("a")
		one.attach("b")
		one.attach("c")
		job := two.submit(rolloutJob(jobs.Rollout{Size: "1"}), "a b c")
		one.client.Down.Store(true)
		pass(deathNoticed)
		a.report(job, jobs.Succeeded)
		// A minion takes this long to miss the heartbeats of a host that has died.
		pass(25 * time.Second)
		two.want(job, "succeeded queued queued")
		b := two.attach("b")
		b.want("Job")
		b.report(job, jobs.Succeeded)
		pass(lostAfter)
		two.want(job, "succeeded succeeded expired")
	})
}

func TestAnOutageInWhichAMasterIsIdleLosesNoMinion(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a := one.attach("a")
		job := one.submit(newJob(), "a")
		a.detach()
		pass(time.Second)
		one.client.Down.Store(true)
		two.client.Down.Store(true)
		pass(lostAfter - 3*time.Second)
		one.client.Down.Store(false)
		two.client.Down.Store(false)
		pass(lostAfter / 2)
		one.want(job, "sent")
		pass(lostAfter)
		one.want(job, "lost")
	})
}

func TestNoJobEndsForAKeyThatAnotherMasterHasJustAccepted(t *testing.T) {
	onCluster(t, func(one, two *master) {
		a := two.attach("a")
		job := one.submit(rolloutJob(jobs.Rollout{Size: "1"}), "a b")
		two.standings.Store("b", "deleted")
		two.must(two.await(func(t *turn) error {
			t.shared.SyncFleet = func() error {
				two.standings.Store("b", "returning")
				return nil
			}
			return nil
		}))
		a.report(job, jobs.Succeeded)
		two.want(job, "succeeded queued")
	})
}

func TestStartByTimesAreOnTheDatabasesClock(t *testing.T) {
	for _, ahead := range []time.Duration{time.Hour, -time.Hour} {
		onCluster(t, func(one, two *master) {
			one.client.Database().ClockAhead.Store(int64(ahead))
			pass(2 * time.Second)
			a, job := two.attach("a"), newJob()
			job.DeliverWithin = time.Minute
			key := one.submit(job, "a b c")
			if got := time.Until(one.targets(key)[0].Delivery.StartBy); got != ahead+time.Minute {
				t.Errorf("with the database %v ahead, the job is to start within %v", ahead, got)
			}
			late, inTime := a.claim(key, 1, ahead-time.Second), a.claim(key, 1, ahead+time.Second)
			if late != proto.CodeLate || inTime != "" {
				t.Errorf("with the database %v ahead, a late claim got %q, and one in time %q", ahead, late, inTime)
			}
			pass(time.Minute - time.Second)
			two.attach("b").want("Job")
			one.want(key, "sent sent queued")
			pass(2 * time.Second)
			one.want(key, "sent sent expired")
		})
	}
}
