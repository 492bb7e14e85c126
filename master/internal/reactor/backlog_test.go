package reactor

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

// rowStore has one table in memory, since these tests make thousands of commits.
type rowStore struct {
	store.Store
	mu      sync.Mutex
	rows    map[string][]byte
	commits int
	away    bool
}

func (s *rowStore) with(use func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use()
}

func (s *rowStore) Commit(batch *store.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.away {
		return store.ErrUnavailable
	}
	if s.commits++; s.rows == nil {
		s.rows = map[string][]byte{}
	}
	for _, row := range batch.Rows {
		if s.rows[row.Key] = row.Data; row.Data == nil {
			delete(s.rows, row.Key)
		}
	}
	return nil
}

func (s *rowStore) Row(_ store.TableName, key string) (data []byte, err error) {
	if s.with(func() { data = s.rows[key] }); data == nil {
		err = store.ErrNotFound
	}
	return data, err
}

func (s *rowStore) Rows(table store.TableName, _ string) (rows []store.Row, err error) {
	s.with(func() {
		for key, data := range s.rows {
			rows = append(rows, store.Row{Table: table, Key: key, Data: data})
		}
	})
	return rows, nil
}

func TestTheNextStartGoesOnWhereACrashLeftOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, oneRule, "r/main.sls", "a: runner.m.first\nb: {local.m.f: [tgt: {{ data.data.x }}]}\nc: runner.m.last")
		var atCrash map[string][]byte
		b.onJob = func(jobs.ID, *api.Submission) {
			time.Sleep(10 * time.Millisecond)
			b.store.with(func() {
				if atCrash == nil {
					atCrash = maps.Clone(b.store.rows)
				}
			})
		}
		for n := range 3 {
			b.publish("t", value.Text(fmt.Sprint("m", n)))
			time.Sleep(time.Millisecond)
		}
		b.stop()
		if b.take(); len(b.store.rows) != 0 {
			t.Fatalf("%d events stay in the store", len(b.store.rows))
		}

		b.store.rows = atCrash
		b.start()
		time.Sleep(time.Second)
		b.expect("m0 m.f", "runner m.last",
			"runner m.first", "m1 m.f", "runner m.last", "runner m.first", "m2 m.f", "runner m.last")
		var keys []string
		for _, job := range b.submitted {
			keys = append(keys, job.IdempotencyKey)
		}
		if !slices.Equal(keys[:3], keys[3:]) || len(slices.Compact(keys[:3])) != 3 {
			t.Errorf("the keys of the jobs are %q", keys)
		}
	})
}

func TestReactionsWaitForAStoreThatIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, oneRule, "r/main.sls", "a: {local.m.f: [tgt: lb]}\nb: runner.m.last")
		away := func(is bool) { b.store.with(func() { b.store.away = is }) }
		away(true)
		b.publish("t", value.None{})
		time.Sleep(time.Minute)
		b.expect()

		// It goes away again between the two reactions.
		b.onJob = func(jobs.ID, *api.Submission) { away(len(b.submitted) == 1) }
		away(false)
		time.Sleep(time.Second)
		away(false)
		time.Sleep(time.Hour)
		if calls, _ := b.take(); !slices.Equal(calls, []string{"lb m.f", "lb m.f", "runner m.last"}) ||
			b.submitted[0].IdempotencyKey != b.submitted[1].IdempotencyKey {
			t.Errorf("the calls are %q, with the jobs %+v", calls, b.submitted)
		}
	})
}

func TestAnEventThatNoRuleTakesIsNotStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, "reactor: [{'salt/minion/*/start': r.sls}, {salt: r.sls}]", "r.sls", "")
		b.publish("other", value.None{})
		time.Sleep(time.Hour)
		if b.stop(); b.store.commits != 0 || b.bus.Awaits("salt/job/") {
			t.Errorf("there were %d commits, or the events of jobs are awaited", b.store.commits)
		}
		for _, tag := range []string{"*", "salt/*/ret/*", "salt/job/*/new", "salt/job/1/new"} {
			if b.configure("reactor: [{'" + tag + "': r.sls}]"); !b.bus.Awaits("salt/job/") {
				t.Errorf("%s awaits no event of a job", tag)
			}
		}
	})
}
