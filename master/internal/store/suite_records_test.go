package store

import (
	"maps"
	"slices"
	"sync"
	"time"

	"pgregory.net/rapid"

	"brine/jobs"
)

func aBatchIsAtomic(s *subject) {
	s.add(1, inState(1, "a", jobs.Sent))
	before := s.summary(1)
	for name, spoil := range map[string]func(*Batch){
		"a job that is stored": func(b *Batch) { b.Jobs = append(b.Jobs, newJob(1)) },
		"a target of no job":   func(b *Batch) { b.Targets = append(b.Targets, inState(9, "a", jobs.Sent)) },
		"an unknown token":     func(b *Batch) { b.SpendTokens = []TokenHash{{1}} },
	} {
		batch := &Batch{Keys: []Key{{ID: "a"}}, Jobs: []*jobs.Job{newJob(2)}, Targets: []Target{result(1, "a", 5000)}}
		if spoil(batch); s.Commit(batch) == nil {
			s.t.Fatalf("a batch with %s was taken", name)
		}
		check(s.Fleet())(s, Fleet{})
		check(s.Job(jobKey(1)))(s, before)
		check(s.LastJobID())(s, jobKey(1).ID)
		check(s.Delivery(jobKey(1), "a"))(s, jobs.Delivery{State: jobs.Sent})
		check(notFound(s.JobByIdempotencyKey("key2")), nil)(s, true)
	}
}

func theFleetIsKept(s *subject) {
	claim := Claim{Address: "127.0.0.1", Since: time.Unix(5, 6)}
	claim.Key[0], claim.MasterKey[0] = 1, 2
	want := Fleet{
		Keys:    []Key{{ID: "a", State: Accepted, Claim: claim, Rival: &claim}, {ID: "b", State: Pending, Claim: claim}},
		Minions: []Minion{{ID: "a", Version: "1", LastSeen: claim.Since}, {ID: "b", LastSeen: claim.Since}},
		Grains:  []Grains{{ID: "a", Packed: []byte{0x80}}, {ID: "b", Packed: []byte{0x80}}},
		Tokens:  []Token{{Hash: TokenHash{1}, Pattern: "*", Expires: claim.Since, UsesLeft: 3}, {Hash: TokenHash{2}, Expires: claim.Since}},
	}
	s.commit(&Batch{Keys: want.Keys, Minions: want.Minions, Grains: want.Grains, Tokens: want.Tokens})
	s.reopen()
	check(s.Fleet())(s, want)
	// A key that replaces another inherits nothing.
	s.commit(&Batch{DeleteKeys: []jobs.MinionID{"b"}, Keys: want.Keys[1:], SpendTokens: []TokenHash{{1}, {1}}, DeleteTokens: []TokenHash{{2}}})
	want.Tokens[0].UsesLeft = 1
	check(s.Fleet())(s, Fleet{Keys: want.Keys, Minions: want.Minions[:1], Grains: want.Grains[:1], Tokens: want.Tokens[:1]})
}

func jobsAreKept(s *subject) {
	job := newJob(2)
	job.Rollout, job.DeliverWithin, job.User = &jobs.Rollout{Size: "10%", Wait: time.Second, Canary: 1, MaxFailures: "0"}, time.Hour, "root"
	deliveries := map[jobs.MinionID]jobs.Delivery{
		"a": {State: jobs.Queued},
		"b": {State: jobs.Lost, StartBy: time.Unix(7, 8), Journal: "j", Started: true, Cancel: true},
		"c": {State: jobs.Succeeded},
	}
	batch := &Batch{Jobs: []*jobs.Job{job}}
	for id, delivery := range deliveries {
		batch.Targets = append(batch.Targets, Target{Job: job.Key, Minion: id, Delivery: delivery})
	}
	s.commit(batch)
	s.add(1, inState(1, "a", jobs.Lost))
	s.reopen()
	check(s.Unsettled())(s, []OpenJob{{Job: job, Deliveries: deliveries}})
	check(s.Deliveries(job.Key))(s, deliveries)
	check(s.Minions(job.Key))(s, []jobs.MinionID{"a", "b", "c"})
	check(s.JobByIdempotencyKey("key2"))(s, s.summary(2))
	check(s.LastJobID())(s, job.Key.ID)
}

func whatIsMissing(s *subject) {
	check(s.LastJobID())(s, "")
	check(s.list(Query{Limit: 1}), nil)(s, nil)
	s.add(1, inState(1, "ab", jobs.Sent))
	for i, missing := range []bool{
		notFound(s.Job(jobKey(2))), notFound(s.Minions(jobKey(2))), notFound(s.Deliveries(jobKey(2))),
		notFound(s.JobByIdempotencyKey("key")), notFound(s.JobByIdempotencyKey("")),
		notFound(s.Delivery(jobKey(2), "ab")), notFound(s.Delivery(jobKey(1), "a")),
		notFound(s.Targets(jobKey(2), []jobs.MinionID{"ab"})), notFound(s.Targets(jobKey(1), []jobs.MinionID{"a"})),
		notFound(0, s.Jobs(Query{Limit: 1, Before: jobKey(2)})),
	} {
		if !missing {
			s.t.Errorf("look-up %d did not give ErrNotFound", i)
		}
	}
}

func jobsAreKeyedByOrigin(s *subject) {
	own, future := jobs.Key{ID: jobKey(1).ID, Origin: "a"}, jobs.Key{ID: jobKey(9).ID, Origin: "a"}
	s.commit(&Batch{Jobs: []*jobs.Job{{Key: own}, {Key: future}}, Targets: []Target{{Job: own, Minion: "a", Delivery: jobs.Delivery{State: jobs.Failed}}}})
	s.add(1, inState(1, "a", jobs.Sent))
	check(s.Origins(own.ID))(s, []jobs.Key{jobKey(1), own})
	check(s.Delivery(own, "a"))(s, jobs.Delivery{State: jobs.Failed})
	// A minion's clock moves neither the master's ids nor the order of the listing.
	check(s.LastJobID())(s, own.ID)
	check(s.list(Query{Limit: 9}), nil)(s, []jobs.Key{jobKey(1), future, own})
}

func talliesFollowTheTargets(s *subject) {
	number := 0
	rapid.Check(s.t, func(t *rapid.T) {
		number++
		model := map[jobs.MinionID]Target{}
		change := rapid.Custom(func(t *rapid.T) Target {
			target := result(number, minionNumber(rapid.SampledFrom([]int{1, 10, 2}).Draw(t, "minion")), rapid.SampledFrom([]int{1, 2000, 70_000}).Draw(t, "size"))
			target.Delivery.State = rapid.SampledFrom([]jobs.State{jobs.Sent, jobs.Lost, jobs.Succeeded}).Draw(t, "state")
			target.Delivery.Journal = rapid.SampledFrom([]jobs.JournalID{"", "j"}).Draw(t, "journal")
			return target
		})
		for _, batch := range []*Batch{{Jobs: []*jobs.Job{newJob(number)}}, {}} {
			batch.Targets = rapid.SliceOfN(change, 1, 5).Draw(t, "changes")
			s.commit(batch)
			for _, target := range batch.Targets {
				model[target.Minion] = target
			}
		}
		states, unsettled, size := map[jobs.State]int{}, 0, int64(0)
		for id, target := range model {
			check(s.Targets(jobKey(number), []jobs.MinionID{id}))(s, []Target{target})
			states[target.Delivery.State]++
			if size += int64(len(target.Return)); target.Delivery.Unsettled() {
				unsettled++
			}
		}
		got, listed := s.summary(number), slices.Contains(s.list(Query{Limit: 1, Unsettled: true}), jobKey(number))
		if !maps.Equal(got.States, states) || got.Unsettled != unsettled || listed != (unsettled > 0) ||
			got.Done() != (states[jobs.Sent] == 0) || got.Bytes < size || got.Bytes > size+1500 {
			t.Fatalf("the tally is %+v, listed %t; want %v, %d unsettled and about %d bytes", got.Tally, listed, states, unsettled, size)
		}
	})
}

func listingPages(s *subject) {
	const count = 5000
	batch := &Batch{}
	var newestFirst []jobs.Key
	for number := range count {
		state := jobs.Succeeded
		if number%2000 == 0 {
			state = jobs.Running
		}
		batch.Jobs, batch.Targets = append(batch.Jobs, newJob(number)), append(batch.Targets, inState(number, "a", state))
		newestFirst = append(newestFirst, jobKey(count-1-number))
	}
	s.commit(batch)
	var paged []jobs.Key
	for page := s.list(Query{Limit: 2300}); len(page) > 0; page = s.list(Query{Limit: 2300, Before: page[len(page)-1]}) {
		paged = append(paged, page...)
	}
	check(paged, nil)(s, newestFirst)
	check(s.list(Query{Limit: 9, Unsettled: true}), nil)(s, jobKeys(4000, 2000, 0))
	check(s.list(Query{Limit: 1, Unsettled: true, Before: jobKey(4500)}), nil)(s, jobKeys(4000))
	check(s.list(Query{Limit: 9, Unsettled: true, Before: jobKey(2000)}), nil)(s, jobKeys(0))
	visited := 0
	must(s.t, s.Jobs(Query{Limit: 2, Visit: func(job Summary) bool {
		visited++
		return !job.Done()
	}}))
	check(visited, nil)(s, 3000)
}

func manyAndLargeResults(s *subject) {
	want, minions := []Target{result(1, "large", 24<<20)}, []jobs.MinionID{"large"}
	for i := range 5000 {
		want, minions = append(want, result(1, minionNumber(i), 1+i%1100)), append(minions, minionNumber(i))
	}
	s.add(1, want...)
	s.reopen()
	for len(want) > 0 {
		page, err := s.Targets(jobKey(1), minions)
		if must(s.t, err); len(page) == 0 || len(page) > 1 && page[0].Minion == "large" {
			s.t.Fatalf("a page from %s has %d targets", minions[0], len(page))
		}
		check(page, nil)(s, want[:len(page)])
		want, minions = want[len(page):], minions[len(page):]
	}
}

func concurrentCommitsAllCount(s *subject) {
	s.add(1, inState(1, "a", jobs.Sent))
	var writers sync.WaitGroup
	for i := range 50 {
		writers.Go(func() {
			batch, bad := &Batch{Targets: []Target{result(1, minionNumber(i), 2000)}}, i%10 == 0
			if bad {
				batch.Targets = append(batch.Targets, result(2, "a", 1))
			}
			check(s.Commit(batch) != nil, nil)(s, bad)
		})
	}
	writers.Wait()
	check(s.summary(1).States, nil)(s, map[jobs.State]int{jobs.Sent: 1, jobs.Failed: 45})
}
