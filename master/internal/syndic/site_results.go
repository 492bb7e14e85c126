package syndic

import (
	"context"
	"errors"
	"maps"
	"slices"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/store"
	"brine/proto"
)

// forwardedJob is a job of the upper master that has results which the upper master has not acknowledged. Its watcher
// keeps the job from being pruned meanwhile.
type forwardedJob struct {
	pendingMark
	watcher *dispatch.Watcher
	added   signal
	// ended is closed when no result is pending any more.
	ended chan struct{}

	// The rest is guarded by Site.mu.
	// pending has the minions whose results the upper master lacks, with true for those that have started.
	pending map[jobs.MinionID]bool
	// unread has the minions that may have changed before the watcher knew of them.
	unread     map[jobs.MinionID]struct{}
	liveOutput *liveOutput
}

// addPending marks the results of some minions as pending, and creates the forwardedJob if there is none.
func (s *Site) addPending(mark pendingMark, minions []jobs.MinionID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	job := s.forwarded[mark.Upper]
	if job == nil {
		job = &forwardedJob{
			pendingMark: mark, watcher: s.Dispatcher.Watch(mark.Local), added: newSignal(), ended: make(chan struct{}),
			pending: map[jobs.MinionID]bool{}, unread: map[jobs.MinionID]struct{}{},
		}
		s.forwarded[mark.Upper], s.newJobs = job, append(s.newJobs, job)
		s.jobNews.raise()
	}
	for _, id := range minions {
		if _, known := job.pending[id]; !known {
			job.pending[id] = false
		}
		job.unread[id] = struct{}{}
	}
	job.added.raise()
}

// startForwarding gives each new forwarded job a goroutine, until ctx ends.
func (s *Site) startForwarding(ctx context.Context) {
	for s.jobNews.await(ctx) {
		s.mu.Lock()
		for _, job := range s.newJobs {
			s.tasks.Go(func() { s.forwardResults(ctx, job) })
		}
		s.newJobs = nil
		s.mu.Unlock()
	}
}

func (s *Site) forwardResults(ctx context.Context, job *forwardedJob) {
	defer job.watcher.Close()
	defer close(job.ended)
	for {
		select {
		case <-job.added:
		case <-job.watcher.Wake():
		case <-ctx.Done():
			return
		}
		for minions := s.takeChanged(job); len(minions) > 0; {
			if !s.retry(ctx, "pass results to the upper master", func() error {
				sent, err := s.sendResultPage(ctx, job, minions)
				minions = minions[sent:]
				return err
			}) {
				return
			}
		}
		if s.finishIfAcknowledged(job) {
			return
		}
	}
}

func (s *Site) takeChanged(job *forwardedJob) []jobs.MinionID {
	changed := job.watcher.Take()
	s.mu.Lock()
	defer s.mu.Unlock()
	changed = slices.DeleteFunc(slices.AppendSeq(changed, maps.Keys(job.unread)), func(id jobs.MinionID) bool {
		_, pending := job.pending[id]
		return !pending
	})
	clear(job.unread)
	slices.Sort(changed)
	return slices.Compact(changed)
}

// sendResultPage sends the results or states of the first of the minions, and returns how many it has dealt with. It
// leaves out a lost target that may still answer: the upper master has seen the minion leave, and marks it lost
// itself.
func (s *Site) sendResultPage(ctx context.Context, job *forwardedJob, minions []jobs.MinionID) (sent int, err error) {
	release, err := s.acquireLoad(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	function, targets, err := s.readPage(job.Local, minions)
	if err != nil {
		return 0, err
	}
	var started []jobs.MinionID
	var ended proto.SiteReports
	for i := range targets {
		switch target := &targets[i]; {
		case !target.Delivery.Unsettled():
			ended.Reports = append(ended.Reports, reportOf(job.Upper, jobs.Call{Function: function}, target))
		case target.Delivery.Started:
			started = append(started, target.Minion)
		}
	}
	s.sendStarted(ctx, job, started)
	s.sendHeld(ctx, job, targets)
	if ended.Reports = s.withRoom(ctx, job, ended.Reports); len(ended.Reports) > 0 {
		if _, err := s.Uplink.Call(ctx, &ended); err != nil {
			return 0, err
		}
	}
	for _, report := range ended.Reports {
		job.watcher.Keep(report.Minion, 0)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, report := range ended.Reports {
		delete(job.pending, report.Minion)
	}
	return len(targets), nil
}

// acquireLoad waits until a page of results may be read into memory. It also waits for a link to the upper master.
func (s *Site) acquireLoad(ctx context.Context) (release func(), err error) {
	if err := s.Uplink.Attached(ctx); err != nil {
		return nil, err
	}
	select {
	case s.loads <- struct{}{}:
		return func() { <-s.loads }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *Site) readPage(key jobs.Key, minions []jobs.MinionID) (function string, targets []store.Target, err error) {
	summary, err := s.Store.Job(key)
	if errors.Is(err, store.ErrNotFound) {
		forgotten := store.Target{
			Minion: minions[0], Delivery: jobs.Delivery{State: jobs.Lost}, Retcode: 1, Return: value.PackText(whyForgotten),
		}
		return "unknown", []store.Target{forgotten}, nil
	} else if err != nil {
		return "", nil, err
	}
	targets, err = s.Store.Targets(key, minions)
	return summary.Job.Call.Function, targets, err
}

func reportOf(key jobs.Key, call jobs.Call, target *store.Target) proto.SiteReport {
	return proto.SiteReport{Minion: target.Minion, Report: proto.Report{Job: key, Call: call, Result: jobs.Result{
		State: target.Delivery.State, Retcode: target.Retcode, Return: target.Return, Truncated: target.Truncated,
	}}}
}

func (s *Site) sendStarted(ctx context.Context, job *forwardedJob, minions []jobs.MinionID) {
	if len(minions) == 0 {
		return
	}
	s.mu.Lock()
	for _, id := range minions {
		job.pending[id] = true
	}
	s.mu.Unlock()
	s.rosterMu.RLock()
	defer s.rosterMu.RUnlock()
	// If this message is lost, the next minion list or the result says the same.
	_, _ = s.Uplink.CallOnce(ctx, &proto.SiteStarted{Job: job.Upper, Minions: minions})
}

func (s *Site) finishIfAcknowledged(job *forwardedJob) bool {
	if !s.isAcknowledged(job) {
		return false
	}
	s.marksMu.Lock()
	defer s.marksMu.Unlock()
	if !s.isAcknowledged(job) {
		return false
	}
	// If the mark cannot be deleted, the results are only sent a second time after the next start.
	_ = s.Store.Commit(&store.Batch{Rows: []store.Row{s.marks.Delete(forwardedPrefix + job.Upper.String())}})
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.forwarded, job.Upper)
	return true
}

func (s *Site) isAcknowledged(job *forwardedJob) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(job.pending) == 0
}
