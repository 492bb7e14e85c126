package store

import "brine/jobs"

func forgettingSparesOpenJobs(s *subject) {
	s.add(1, result(1, "a", 1<<20))
	s.add(2, inState(2, "a", jobs.Running))
	s.add(3, result(3, "a", 1))
	check(0, s.Forget(jobKeys(1, 2, 9)))(s, 0)
	check(s.list(Query{Limit: 9}), nil)(s, jobKeys(3, 2))
	check(s.prune(Retention{MaxBytes: 1 << 19}), nil)(s, nil)
}
