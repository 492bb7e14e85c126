package jobrun

import (
	"context"
	"errors"
	"time"

	"brine/jobs"
	"brine/minion/internal/journal"
	"brine/proto"
)

const (
	// lastReports is how long a minion that is stopping waits for the master to acknowledge its last results.
	lastReports = 2 * time.Second
	// restartAllowance is how long a restart may take and still run the jobs that were waiting.
	restartAllowance = 2 * time.Minute
)

// Quiesce prepares the pool for the end of the process. It waits for the running jobs, except the one named, and then
// keeps new ones from starting. With pause, jobs that arrive during the wait are held back. Without it they run, and
// Quiesce waits for a moment when none is running. It reports whether the pool became idle before ctx ended. Thaw
// undoes it.
func (p *Pool) Quiesce(ctx context.Context, except jobs.Key, pause bool) (idle bool) {
	p.slots.change(func() { p.slots.paused = p.slots.paused || pause })
	p.mu.Lock()
	if j := p.jobs[except]; j != nil && j.phase == running {
		p.setPhase(j, restarting)
	}
	p.mu.Unlock()
	return p.await(ctx, func() bool {
		idle := p.counts[running]+p.counts[ending] == 0
		p.frozen = p.frozen || idle
		return idle
	})
}

// Thaw lets jobs start again, after a restart that did not happen.
func (p *Pool) Thaw() {
	p.slots.change(func() { p.slots.paused = false })
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frozen = false
	for _, j := range p.jobs {
		if j.phase == restarting {
			p.setPhase(j, running)
		}
	}
	p.announceChange()
}

// HandOver records in the journal that the next process is to finish the given job.
func (p *Pool) HandOver(key jobs.Key, handover journal.Handover) error {
	j := p.find(key)
	if j == nil {
		return errors.New("the job has already ended")
	}
	entry := j.entry()
	entry.Handover = &handover
	p.Journal.Note(entry)
	err := p.Journal.Flush()
	if err != nil {
		p.Journal.Note(j.entry())
	}
	return err
}

// TakeBack undoes HandOver, after a restart that did not happen.
func (p *Pool) TakeBack(key jobs.Key) {
	if j := p.find(key); j != nil {
		p.Journal.Note(j.entry())
		_ = p.Journal.Flush()
	}
}

// Close stops the pool, and kills no process. A job that is waiting for a command stays open for the next process to
// Adopt, and any other running job is interrupted. The master sends the jobs that have not started to the next process.
// With resume, the time that the restart takes does not make them expire.
func (p *Pool) Close(resume bool) {
	var cut, left, unstarted []*job
	p.mu.Lock()
	p.frozen = true
	for _, j := range p.jobs {
		switch {
		case j.phase == running && j.claiming:
			j.cancel(errClosing)
			unstarted = append(unstarted, j)
		case j.phase == running && j.call.Tree.Leave() && j.journalled:
			left = append(left, j)
		case j.phase == running:
			cut = append(cut, j)
		case j.phase == waiting && j.ctx.Err() == nil:
			j.cancel(errClosing)
			if resume && j.admitted && !j.Strict && j.journalled && j.Key.Origin == "" {
				p.Journal.Note(j.waitingEntry())
			}
		}
	}
	p.mu.Unlock()
	for _, j := range left {
		p.Log.Info().Stringer("jid", j.Key).Str("fun", j.Call.Function).
			Msg("leaving a running command to the next process")
	}
	for _, j := range unstarted {
		p.finish(j, Verdict(jobs.Expired, whyUnclaimed))
	}
	for _, j := range cut {
		p.Log.Warn().Stringer("jid", j.Key).Str("fun", j.Call.Function).Msg("leaving a job that has not ended")
		p.finish(j, Verdict(jobs.Interrupted, whyInterrupted))
	}
	ctx, cancel := context.WithTimeout(p.ctx, lastReports)
	defer cancel()
	p.mu.Lock()
	awaitsAcks := p.counts[ended] > 0
	p.mu.Unlock()
	if awaitsAcks && p.Master.Connected() {
		// Any reply brings the acknowledgements that the master has delayed.
		go func() { _, _ = p.Master.Call(ctx, &proto.Clock{}) }()
	}
	p.await(ctx, func() bool { return p.counts[ending] == 0 && (p.counts[ended] == 0 || !p.Master.Connected()) })
	p.leave(left)
	p.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tidier != nil {
		p.tidier.Stop()
	}
}

// waitingEntry extends the start-by time of a waiting job by the time that a restart may take.
func (j *job) waitingEntry() journal.Entry {
	entry := j.entry()
	entry.Waiting = true
	entry.StartBy += int64(time.Since(j.arrived) + restartAllowance)
	return entry
}
