package store

import (
	"math"
	"time"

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
	check(s.prune(Retention{MaxBytes: 3*size + size/2}), nil)(s, jobKeys(1, 2, 3, 4, 5, 6))
	check(s.Targets(jobKey(7), []jobs.MinionID{"a"}))(s, []Target{result(7, "a", size)})
	// A result that is replaced stops counting.
	s.commit(&Batch{Targets: []Target{result(0, "a", 1)}})
	check(s.prune(Retention{MaxBytes: 2*size + size/2}), nil)(s, nil)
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
	check(notFound(s.Job(jobKey(1))) && notFound(s.JobByIdempotencyKey("key1")), nil)(s, true)
	s.add(1, result(1, "b", 1))
	check(s.Minions(jobKey(1)))(s, []jobs.MinionID{"b"})
	check(s.prune(Retention{MaxBytes: 2000}), nil)(s, nil)
}
