package syndic

import (
	"context"
	"errors"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// sendLocalJobs sends the results of the jobs that minions started themselves. Nobody waits for those, and their
// number has no limit, so one may be pruned before it is sent.
func (s *Site) sendLocalJobs(ctx context.Context) {
	for s.Changes.localJobs.raise(); s.Changes.localJobs.await(ctx) && s.Uplink.Attached(ctx) == nil; {
		s.retry(ctx, "pass the minions' own jobs to the upper master", func() error {
			marks, err := s.marks.All(localPrefix)
			for len(marks) > 0 && err == nil && s.Changes.awaitSent(ctx) {
				marks, err = s.sendLocalPage(ctx, marks)
			}
			return err
		})
	}
}

func (s *Site) sendLocalPage(ctx context.Context, marks []pendingMark) (rest []pendingMark, err error) {
	var page proto.SiteReports
	var acknowledged store.Batch
	for size := 0; len(marks) > 0 && size < pageBytes; marks = marks[1:] {
		key := marks[0].Local
		acknowledged.Rows, size = append(acknowledged.Rows, s.marks.Delete(localPrefix+key.String())), size+entryBytes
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
	return marks, s.Store.Commit(&acknowledged)
}
