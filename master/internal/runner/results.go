package runner

import (
	"slices"
	"sync"

	"brine/jobs"
	"brine/master/internal/gate"
)

// One account's share of the stored results. Beyond it, that account's oldest are deleted.
const (
	maxResults          = 2000
	maxResultBytes      = 32 << 20
	maxAdminResultBytes = 256 << 20
)

// storedResults lists what this process has stored for one account, oldest first.
// What an earlier process stored is left to the retention of jobs.
type storedResults struct {
	mu    sync.Mutex
	keys  []jobs.Key
	sizes []int
	bytes int
}

// makeRoom counts a result that is about to be stored for p, and deletes their oldest until it fits.
// It counts even if storing it then fails, since such a commit may have been made.
func (e *Executor) makeRoom(p gate.Principal, key jobs.Key, size int) error {
	limit := maxResultBytes
	if p.IsAdmin() {
		limit = maxAdminResultBytes
	}
	found, _ := e.results.LoadOrStore(p.Account(), &storedResults{})
	own := found.(*storedResults)
	own.mu.Lock()
	defer own.mu.Unlock()
	if slices.Contains(own.keys, key) {
		return nil
	}
	oldest, total := 0, own.bytes+size
	for ; oldest < len(own.keys) && (total > limit || len(own.keys)-oldest >= maxResults); oldest++ {
		total -= own.sizes[oldest]
	}
	if oldest > 0 {
		if err := e.calls.Store.Forget(own.keys[:oldest]); err != nil {
			return err
		}
	}
	own.keys, own.sizes = append(own.keys[oldest:], key), append(own.sizes[oldest:], size)
	own.bytes = total
	return nil
}
