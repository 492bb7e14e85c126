package store

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"brine/jobs"
)

// runSuite tests what every Store must do. create makes an empty one, and returns how to open it.
func runSuite(t *testing.T, create func(*testing.T) (open func() (Store, error))) {
	for name, test := range map[string]func(*subject){
		"a batch is atomic":            aBatchIsAtomic,
		"the fleet is kept":            theFleetIsKept,
		"jobs are kept":                jobsAreKept,
		"what is missing":              whatIsMissing,
		"rows":                         rowsAreKept,
		"audit":                        auditIsAppendedAndPrunedFromTheOldest,
		"any bytes":                    anyBytesAreKeptAndSortedAsBytes,
		"exclusively":                  exclusionHolds,
		"origins":                      jobsAreKeyedByOrigin,
		"tallies":                      talliesFollowTheTargets,
		"listing":                      listingPages,
		"many and large results":       manyAndLargeResults,
		"concurrent commits":           concurrentCommitsAllCount,
		"retention by age":             retentionByAge,
		"retention by size":            retentionBySize,
		"pruning forgets all but ids":  pruningForgetsAllButTheLastID,
		"the largest share goes first": theLargestShareGoesFirst,
		"minions leave half":           manyMinionsLeaveHalfToTheUsers,
		"what is spared":               whatIsSparedCostsOthersNothing,
		"forgetting spares open jobs":  forgettingSparesOpenJobs,
		"tombstones":                   prunedJobsLeaveTombstones,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(openSubject(t, create(t)))
		})
	}
}

// subject is the store under test.
type subject struct {
	Store
	t    *testing.T
	open func() (Store, error)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openSubject(t *testing.T, open func() (Store, error)) *subject {
	opened, err := open()
	must(t, err)
	s := &subject{Store: opened, t: t, open: open}
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func (s *subject) reopen() {
	must(s.t, s.Close())
	opened, err := s.open()
	must(s.t, err)
	s.Store = opened
}

func (s *subject) commit(batch *Batch) {
	s.t.Helper()
	must(s.t, s.Commit(batch))
}

func (s *subject) summary(number int) Summary {
	s.t.Helper()
	summary, err := s.Job(jobKey(number))
	must(s.t, err)
	return summary
}

func (s *subject) list(query Query) (keys []jobs.Key) {
	s.t.Helper()
	query.Visit = func(job Summary) bool {
		keys = append(keys, job.Job.Key)
		return true
	}
	must(s.t, s.Jobs(query))
	return keys
}

func (s *subject) prune(retention Retention) (all []jobs.Key) {
	s.t.Helper()
	for {
		pruned, err := s.Prune(retention)
		must(s.t, err)
		if all = append(all, pruned.Jobs...); !pruned.More {
			return all
		}
	}
}

// check takes the result of a read, and returns what compares it.
func check[T any](got T, err error) func(s *subject, want T) {
	return func(s *subject, want T) {
		s.t.Helper()
		if err != nil || !reflect.DeepEqual(got, want) {
			s.t.Errorf("got %.500s (%v), want %.500s", fmt.Sprintf("%+v", got), err, fmt.Sprintf("%+v", want))
		}
	}
}

func notFound[T any](_ T, err error) bool { return errors.Is(err, ErrNotFound) }

func jobKey(number int) jobs.Key { return jobs.Key{ID: jobs.NextID("", time.Unix(int64(number), 0))} }

func jobKeys(numbers ...int) (keys []jobs.Key) {
	for _, number := range numbers {
		keys = append(keys, jobKey(number))
	}
	return keys
}

func minionNumber(number int) jobs.MinionID { return jobs.MinionID(fmt.Sprint("web", number)) }

func newJob(number int) *jobs.Job {
	return &jobs.Job{
		Key: jobKey(number), Call: jobs.Call{Function: "cmd.run", Words: []string{"true", "\xff"}},
		Created: time.Unix(int64(number), 0), IdempotencyKey: fmt.Sprint("key", number),
	}
}

func inState(number int, minion jobs.MinionID, state jobs.State) Target {
	return Target{Job: jobKey(number), Minion: minion, Delivery: jobs.Delivery{State: state}}
}

func result(number int, minion jobs.MinionID, size int) Target {
	target := inState(number, minion, jobs.Failed)
	target.Retcode, target.Truncated, target.Return = -1, 1<<40, make([]byte, size)
	for i := range target.Return {
		target.Return[i] = byte(i%251 + size)
	}
	return target
}

// add stores a job with the given targets.
func (s *subject) add(number int, targets ...Target) {
	s.t.Helper()
	s.commit(&Batch{Jobs: []*jobs.Job{newJob(number)}, Targets: targets})
}
