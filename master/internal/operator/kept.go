package operator

import (
	"sync"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/audit"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// One account's share of stored results of runners and wheel functions.
const (
	maxKeptResults    = 2000
	maxKeptBytes      = 32 << 20
	maxAdminKeptBytes = 256 << 20
)

// KeptShare returns how many bytes of results Keep holds for p. Beyond that, their oldest make room.
func KeptShare(p gate.Principal) int {
	if p.IsAdmin() {
		return maxAdminKeptBytes
	}
	return maxKeptBytes
}

// shelf lists what this process has stored for one account, oldest first.
// What an earlier process stored is left to the retention of jobs.
type shelf struct {
	mu    sync.Mutex
	keys  []jobs.Key
	sizes []int
	bytes int
}

// Keep stores the result of work that the master did for p as a job, which only p and administrators can read.
func (s *Service) Keep(p gate.Principal, call jobs.Call, returned value.Value, succeeded bool) (jobs.ID, error) {
	id, err := s.NewID()
	if err != nil {
		return "", err
	}
	words := audit.ClipWords(call.Redacted(s.Config().SecretKeys...), maxShownWords)
	job := &jobs.Job{
		Key:    jobs.Key{ID: id},
		Call:   jobs.Call{Function: call.Function, Words: words},
		Target: string(MasterID), TargetType: targetMaster, User: p.Name(), Account: p.Account(), Created: time.Now(),
	}
	result := store.Target{Job: job.Key, Minion: MasterID, Delivery: jobs.Delivery{State: jobs.Succeeded}}
	if !succeeded {
		result.Delivery.State, result.Retcode = jobs.Failed, 1
	}
	if result.Return, err = value.Pack(returned); err != nil {
		return "", err
	}
	found, _ := s.shelves.LoadOrStore(p.Account(), &shelf{})
	own, size := found.(*shelf), len(result.Return)
	own.mu.Lock()
	defer own.mu.Unlock()
	if err := own.makeRoom(s.Store, KeptShare(p)-size); err != nil {
		return "", err
	}
	// It counts even if the commit fails, since it may have been made.
	own.keys, own.sizes, own.bytes = append(own.keys, job.Key), append(own.sizes, size), own.bytes+size
	return id, s.Store.Commit(&store.Batch{Jobs: []*jobs.Job{job}, Targets: []store.Target{result}})
}

// makeRoom deletes the oldest results until there is a place for one more, and the rest take at most limit bytes.
func (s *shelf) makeRoom(kept store.Store, limit int) error {
	count, left := 0, s.bytes
	for ; count < len(s.keys) && (left > limit || len(s.keys)-count >= maxKeptResults); count++ {
		left -= s.sizes[count]
	}
	if count == 0 {
		return nil
	}
	if err := kept.Forget(s.keys[:count]); err != nil {
		return err
	}
	s.keys, s.sizes, s.bytes = s.keys[count:], s.sizes[count:], left
	return nil
}
