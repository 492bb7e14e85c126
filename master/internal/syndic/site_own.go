package syndic

import (
	"context"
	"errors"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// sendOwnJobs passes on the results of the jobs that minions began by themselves. Nobody
// waits for those, and there is no end to them, so retention may take one before the top has it.
func (s *Site) sendOwnJobs(ctx context.Context) {
	for s.Changes.localJobs.raise(); s.Changes.localJobs.await(ctx) && s.Uplink.Attached(ctx) == nil; {
		s.persist(ctx, "pass the minions' own jobs to the upper master", func() error {
			debts, err := s.debts.All(ownPrefix)
			for len(debts) > 0 && err == nil && s.Changes.awaitSent(ctx) {
				debts, err = s.sendOwnPage(ctx, debts)
			}
			return err
		})
	}
}

func (s *Site) sendOwnPage(ctx context.Context, debts []debt) (rest []debt, err error) {
	var page proto.SiteReports
	var paid store.Batch
	for size := 0; len(debts) > 0 && size < pageBytes; debts = debts[1:] {
		key := debts[0].Local
		paid.Rows, size = append(paid.Rows, s.debts.Delete(ownPrefix+key.String())), size+entryBytes
		summary, err := s.Store.Job(key)
		var targets []store.Target
		if err == nil {
			targets, err = s.Store.Targets(key, []jobs.MinionID{key.Origin})
		}
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		const wordBytes = 8
		call := summary.Job.Call
		page.Reports = append(page.Reports, reportOf(key, call, &targets[0]))
		size += len(targets[0].Return) + call.Size() + wordBytes*len(call.Words)
	}
	if _, err := s.Uplink.Call(ctx, &page); err != nil {
		return nil, err
	}
	return debts, s.Store.Commit(&paid)
}
