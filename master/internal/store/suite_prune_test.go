package store

import (
	"fmt"
	"math"
	"time"

	"brine/internal/value"
	"brine/jobs"
)

// tick returns a time after everything so far, and before everything that follows.
func tick() time.Time {
	advance := func() time.Time {
		for start := time.Now().UnixMicro(); ; {
			if now := time.Now(); now.UnixMicro() > start {
				return now
			}
		}
	}
	defer advance()
	return advance()
}

func retentionByAge(s *subject) {
	s.add(1, inState(1, "a", jobs.Running))
	for number := 2; number <= 5; number++ {
		s.add(number, inState(number, "a", jobs.Lost))
	}
	cutoff := tick()
	s.commit(&Batch{Targets: []Target{result(3, "a", 1)}})
	s.add(6, result(6, "a", 1))
	check(s.prune(Retention{MaxBytes: math.MaxInt64}), nil)(s, nil)
	spare := func(job Summary) bool { return job.Job.Key == jobKey(4) }
	check(s.prune(Retention{Cutoff: cutoff, MaxBytes: math.MaxInt64, Keep: spare}), nil)(s, jobKeys(2, 5))
	check(s.list(Query{Limit: 9}), nil)(s, jobKeys(6, 4, 3, 1))
}

func retentionBySize(s *subject) {
	const size = 1 << 20
	s.add(0, result(0, "a", size), inState(0, "b", jobs.Queued))
	for number := 1; number <= 8; number++ {
		s.add(number, result(number, "a", size))
	}
	s.reopen()
	changed := s.summary(6).Changed
	check(s.prune(Retention{MaxBytes: 2*size + size/2}), nil)(s, nil)
	check(s.Targets(jobKey(7), []jobs.MinionID{"a"}))(s, []Target{result(7, "a", size)})
	for _, number := range []int{0, 6} {
		evicted := result(number, "a", 0)
		evicted.Return, evicted.Truncated = value.PackText(fmt.Sprintf(whyEvicted, size)), evicted.Truncated+size
		check(s.Targets(jobKey(number), []jobs.MinionID{"a"}))(s, []Target{evicted})
	}
	check(s.summary(6).Changed.Equal(changed), nil)(s, true)
	// A result that comes late counts, once the job is said to have changed.
	s.commit(&Batch{Targets: []Target{result(0, "b", 3*size)}})
	s.prune(Retention{MaxBytes: 2*size + size/2, Changed: jobKeys(0)})
	check([]bool{s.summary(0).Bytes > size, s.summary(7).Bytes > size}, nil)(s, []bool{false, true})
	check(s.prune(Retention{MaxBytes: 1}), nil)(s, jobKeys(0, 1, 2, 3, 4, 5, 6, 7, 8))
}

// addAs stores a job of a user, or for "@ID" one of that minion's own, with one result.
func (s *subject) addAs(owner string, number int, minion jobs.MinionID, size int) jobs.Key {
	job, target := newJob(number), result(number, minion, size)
	if job.Account = owner; owner[0] == '@' {
		job.Key.Origin, job.Account, job.IdempotencyKey = minion, "", ""
	}
	target.Job = job.Key
	s.commit(&Batch{Jobs: []*jobs.Job{job}, Targets: []Target{target}})
	return job.Key
}

func (s *subject) wantWhole(key jobs.Key, minion jobs.MinionID, size int) {
	s.t.Helper()
	if targets, err := s.Targets(key, []jobs.MinionID{minion}); err != nil || len(targets[0].Return) != size {
		s.t.Errorf("job %s has lost its result: %v", key, err)
	}
}

func (s *subject) bytes() (total int64) {
	must(s.t, s.Jobs(Query{Limit: math.MaxInt, Visit: func(job Summary) bool {
		total += job.Bytes
		return true
	}}))
	return total
}

func theLargestShareGoesFirst(s *subject) {
	const limit = 200_000
	small, large, own := s.addAs("ann", 1, "db", 100), s.addAs("ann", 2, "db", 10_000), s.addAs("@db", 3, "db", 10_000)
	number := 10
	for owner, size := range map[string]int{"@web": 30_000, "ann": 30_000, "eve": LargeResult} {
		var last jobs.Key
		for range 30 {
			number++
			last = s.addAs(owner, number, "web", size)
			s.prune(Retention{MaxBytes: limit})
		}
		s.wantWhole(last, "web", size)
		if total := s.bytes(); total > limit || total < limit/2 {
			s.t.Errorf("after the jobs of %s, all take %d bytes", owner, total)
		}
	}
	s.wantWhole(small, "db", 100)
	s.wantWhole(large, "db", 10_000)
	s.wantWhole(own, "db", 10_000)
}

func manyMinionsLeaveHalfToTheUsers(s *subject) {
	kept := s.addAs("ann", 1, "db", 40_000)
	for number := 2; number < 50; number++ {
		s.addAs("@", number, minionNumber(number), 5000)
	}
	s.prune(Retention{MaxBytes: 100_000})
	s.wantWhole(kept, "db", 40_000)
	check(s.bytes() <= 100_000, nil)(s, true)
}

func whatIsSparedCostsOthersNothing(s *subject) {
	const limit, size = 100_000, 300_000
	other, fresh := s.addAs("bob", 1, "db", 20_000), tick()
	for number := 2; number <= 5; number++ {
		s.addAs("ann", number, "web", size)
	}
	own := s.addAs("@web", 6, "web", size)
	awaited := func(job Summary, _ jobs.MinionID) bool { return job.Job.Key == jobKey(4) }
	check(s.prune(Retention{MaxBytes: limit, Fresh: fresh, Awaited: awaited}), nil)(s, []jobs.Key{own})
	s.wantWhole(other, "db", 20_000)
	s.wantWhole(jobKey(2), "web", size)
	s.wantWhole(jobKey(4), "web", size)
	check(s.bytes() < 2*size+limit, nil)(s, true)
	s.prune(Retention{MaxBytes: limit})
	s.wantWhole(other, "db", 20_000)
	check(s.bytes() < limit, nil)(s, true)
}

func prunedJobsLeaveTombstones(s *subject) {
	relayed := Retention{MaxBytes: 1, Relayed: func(*jobs.Job) bool { return true }}
	s.add(1, result(1, "a", 1), inState(1, "b", jobs.Lost))
	own := s.addAs("@a", 2, "a", 1)
	s.prune(relayed)
	retry := newJob(1)
	retry.Retries = jobKey(0).ID
	s.commit(&Batch{Jobs: []*jobs.Job{retry}, Targets: []Target{result(1, "c", 1)}})
	s.prune(relayed)
	s.reopen()
	check(HadResult(s, jobKey(1), "a"))(s, true)
	check(HadResult(s, jobKey(1), "b"))(s, false)
	check(HadResult(s, own, "a"))(s, true)
	check(HadResult(s, jobs.Key{ID: jobKey(3).ID, Origin: "a"}, "a"))(s, false)
	check(PrunedRetry(s, jobKey(0).ID))(s, jobKey(1).ID)
	tombstone, err := TombstoneOf(s, "key1")
	check([]bool{tombstone.Had("a"), tombstone.Had("c"), tombstone.Had("d")}, err)(s, []bool{true, true, false})

	s.prune(Retention{})
	check(notFound(s.JobByIdempotencyKey("key1")), nil)(s, false)
	tombstone.Until = time.Now().Add(-time.Second)
	s.commit(&Batch{Rows: []Row{tombstonesIn(s).Put(string(tombstone.Job), tombstone)}})
	s.prune(Retention{})
	check(notFound(s.JobByIdempotencyKey("key1")), nil)(s, true)
	check(s.Rows(prunedKeys, ""))(s, nil)
}

func pruningForgetsAllButTheLastID(s *subject) {
	lost := result(1, "a", 5000)
	lost.Delivery = jobs.Delivery{State: jobs.Lost, Journal: "j"}
	s.add(1, lost)
	check(s.prune(Retention{MaxBytes: 1}), nil)(s, jobKeys(1))
	s.reopen()
	check(s.LastJobID())(s, jobKey(1).ID)
	check(s.Unsettled())(s, nil)
	check(s.Origins(jobKey(1).ID))(s, nil)
	check(notFound(s.Job(jobKey(1))), nil)(s, true)
	check(s.JobByIdempotencyKey("key1"))(s, Summary{Job: &jobs.Job{Key: jobKey(1), IdempotencyKey: "key1"}, Pruned: true})
	s.add(1, result(1, "b", 1))
	check(s.Minions(jobKey(1)))(s, []jobs.MinionID{"b"})
	check(s.prune(Retention{MaxBytes: 2000}), nil)(s, nil)
}
