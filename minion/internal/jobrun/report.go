package jobrun

import (
	"errors"
	"fmt"

	"brine/jobs"
	"brine/minion/internal/journal"
	"brine/proto"
)

const (
	// keptInMemory is the largest journalled result that stays in memory while
	// the master is away.
	keptInMemory = 16 << 10

	whyInterrupted = "The minion stopped while the job was running. It will not be run again."
)

// finish gives a job its result, unless it has one.
func (p *Pool) finish(j *job, result jobs.Result) {
	p.mu.Lock()
	if j.phase >= ending {
		p.mu.Unlock()
		return
	}
	p.setPhase(j, ending)
	began := j.began
	if j.trigger != nil && len(result.Return) > keptInMemory {
		j.size = len(result.Return)
	}
	p.mu.Unlock()
	j.ticket.release()

	store := j.journalled && began
	if store && j.size > 0 {
		entry := j.entry()
		entry.Size = j.size
		p.Journal.Note(entry)
	}
	if store {
		if err := p.Journal.End(j.Key, p.forJournal(j, result)); err != nil {
			p.Log.Error().Err(err).Stringer("jid", j.Key).
				Msg("cannot write a result to the journal; it is kept in memory")
			store = false
		}
	}
	if j.answer != nil {
		j.answer <- result
	}
	p.mu.Lock()
	p.setPhase(j, ended)
	p.queue(j)
	p.mu.Unlock()
	p.Log.Debug().Stringer("jid", j.Key).Str("state", string(result.State)).Bool("journalled", store).Msg("job ended")

	// If the pool has given up on a function that is still running, its context and its processes are left alone.
	if result.State != jobs.Interrupted {
		j.cancel(nil)
	}
	switch {
	case j.silent:
		p.retire(j)
	case store && len(result.Return) > keptInMemory && !p.Master.Connected():
		go p.reportStored(j)
	default:
		go p.report(j, result)
	}
}

// reportStored is report for a result in the journal, which is in memory only while it is being sent.
func (p *Pool) reportStored(j *job) {
	for slots := p.loading; ; slots = p.uploading {
		select {
		case slots <- struct{}{}:
		case <-j.reporting.Done():
			p.reported(j, j.reporting.Err())
			return
		}
		result := p.storedResult(j)
		size, err := len(result.Return), p.ctx.Err()
		misplaced := size > proto.AskAbove && slots == p.loading
		if err == nil && !misplaced {
			err = p.send(j, result)
		}
		<-slots
		if proto.Refused(err, proto.CodeNoRoom) {
			if err = p.awaitRoom(j, size); err == nil {
				continue
			}
		}
		if err != nil || !misplaced {
			p.reported(j, err)
			return
		}
	}
}

func (p *Pool) storedResult(j *job) jobs.Result {
	result, err := p.fromJournal(j)
	switch {
	case p.ctx.Err() != nil:
	case errors.Is(err, journal.ErrNoResult):
		result = Verdict(jobs.Interrupted, whyInterrupted)
	case err != nil:
		p.Log.Error().Err(err).Stringer("jid", j.Key).Msg("cannot read a result from the journal")
		result = Verdict(jobs.Interrupted, fmt.Sprintf("The job ran, but the minion cannot read its result: %v", err))
	}
	return result
}

// report sends a result until the master has it on disk.
func (p *Pool) report(j *job, result jobs.Result) {
	err := p.send(j, result)
	for proto.Refused(err, proto.CodeNoRoom) {
		if err = p.awaitRoom(j, len(result.Return)); err == nil {
			err = p.send(j, result)
		}
	}
	p.reported(j, err)
}

// send asks for room first if the result is large, so that it is not sent in vain.
func (p *Pool) send(j *job, result jobs.Result) error {
	asks := len(result.Return) > proto.AskAbove
	if asks {
		if err := p.askForRoom(j, len(result.Return)); err != nil {
			return err
		}
	}
	_, err := p.Master.Call(j.reporting, &proto.Report{
		Job: j.Key, Call: j.entry().Call, Result: result, Trigger: j.trigger, Asked: asks, Claim: j.claim,
		Repeated:  j.repeated,
		Unhurried: !j.journalled && j.Key.Origin == "" && len(result.Return) <= keptInMemory,
	})
	return err
}

// reported handles the master's answer to a result.
func (p *Pool) reported(j *job, err error) {
	if proto.Refused(err, proto.CodeForbidden) {
		p.Log.Error().Err(err).Stringer("jid", j.Key).Msg("the master will never take this result, so it is dropped")
	} else if err != nil && !j.dropped() && !proto.Refused(err, proto.CodeNotFound) {
		// The journal still has it for the next process.
		return
	}
	p.retire(j)
}

// retire forgets a result that is not to be sent again.
func (p *Pool) retire(j *job) {
	entry := j.entry()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dequeue(j)
	if j.needsClaim() && j.began && p.Journal.Remember(j.Key.ID) {
		go p.recap()
	}
	if j.journalled {
		entry.Acked, entry.Call.Words, entry.Trigger = true, nil, nil
		p.Journal.Note(entry)
	}
	// Once a job is over, only what is needed to recognise a duplicate stays in memory.
	remains := &job{Job: &proto.Job{Key: j.Key, StartBy: j.StartBy}, journalled: j.journalled, phase: j.phase}
	p.jobs[j.Key] = remains
	p.setPhase(remains, acked)
}
