package dispatch

import (
	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/store"
)

// minAllowance lets a user have a few of the largest jobs open, however small the store's limit is.
const minAllowance = 4 * jobs.MaxWordBytes

// checkAllowance refuses a large job if the arguments of its user's open jobs already take too much room. Open jobs
// cannot be pruned.
func (t *turn) checkAllowance(job *jobs.Job) error {
	size := int64(job.Call.Size())
	if size <= store.LargeResult {
		return nil
	}
	for _, open := range t.open {
		if open.Account == job.Account && open.User == job.User {
			size += int64(open.Call.Size())
		}
	}
	if allowance := max(t.policy.MaxStoreSize/4, minAllowance); size > allowance {
		return api.Errorf(api.CodeTooMany, "nothing was sent: the arguments of your open jobs may take "+
			"%d bytes in all: wait for some to end, cancel some, or raise max_job_store_size", allowance)
	}
	return nil
}
