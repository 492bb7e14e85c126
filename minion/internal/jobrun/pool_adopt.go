package jobrun

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"brine/minion/internal/module"

	"brine/jobs"
	"brine/minion/internal/journal"
	"brine/minion/internal/proc"
	"brine/proto"
)

const (
	whyEndedUnseen = "The minion stopped while the job was running. Its command has ended since, " +
		"with an output and an exit status that are not known. It will not be run again."
	whyCancelledLater = "The job was cancelled. The minion had stopped while it was running, " +
		"so its output is not known."
	whyTimedOutLater = "The command timed out. The minion had stopped while it was running, " +
		"so its output is not known."
)

// record is stored with a job's commands, so that the next process can tell which job they belong to.
func (j *job) record() proc.Job {
	return proc.Job{Key: j.Key.String(), Function: j.Call.Function, Retries: string(j.Retries), Claim: uint32(j.claim)}
}

// Adopt takes over the commands that the previous process left running, and counts their jobs as running until they
// end. It is called before Recover, and returns the entries that remain for that.
func (p *Pool) Adopt(leftovers []*proc.Leftover, entries []journal.Entry) []journal.Entry {
	entries = slices.Clone(entries)
	for _, left := range leftovers {
		key, err := jobs.ParseKey(left.Key)
		if err != nil {
			continue
		}
		at := slices.IndexFunc(entries, func(entry journal.Entry) bool { return entry.Key == key })
		switch {
		case at < 0 && key.Origin == "":
			// The journal was lost or full, and the master still waits.
			entry := journal.Entry{Key: key, Call: jobs.Call{Function: left.Function}, Claim: jobs.Claim(left.Claim)}
			p.Journal.Note(entry)
			p.adopt(entry, left)
		case at >= 0 && p.isUnfinished(entries[at]):
			p.adopt(entries[at], left)
			entries = slices.Delete(entries, at, at+1)
		}
	}
	return entries
}

func (p *Pool) isUnfinished(entry journal.Entry) bool {
	_, err := p.Journal.Result(entry.Key)
	return !entry.Acked && entry.Handover == nil && errors.Is(err, journal.ErrNoResult)
}

func (p *Pool) adopt(entry journal.Entry, left *proc.Leftover) {
	j := p.jobOf(entry)
	j.adopted, j.admitted, j.Retries = true, true, jobs.ID(left.Retries)
	j.call, j.ticket = &module.Call{Tree: left.Tree, Job: j.Key}, p.slots.request()
	p.mu.Lock()
	p.insert(j, running)
	p.mu.Unlock()
	go func() {
		select {
		case <-left.Done:
		case <-j.ctx.Done():
			left.Tree.Stop(syscall.SIGTERM)
			<-left.Done
		}
		switch {
		case left.Ending == proc.Cancelled:
			p.finish(j, Verdict(jobs.Cancelled, whyCancelledLater))
		case left.Ending == proc.TimedOut && strings.HasPrefix(j.Call.Function, "cmd."):
			p.finish(j, Verdict(jobs.TimedOut, whyTimedOutLater))
		default:
			// A state run is interrupted even if its command timed out: the rest of it did not happen.
			p.finish(j, Verdict(jobs.Interrupted, whyEndedUnseen))
		}
	}()
}

// jobOf returns a job that the previous process began.
func (p *Pool) jobOf(entry journal.Entry) *job {
	j := p.newJob(&proto.Job{Key: entry.Key, Call: entry.Call, StartBy: entry.StartBy})
	j.journalled, j.began, j.trigger, j.size = true, true, entry.Trigger, entry.Size
	j.claim = entry.Claim
	return j
}

// leave marks jobs as ended in this process without giving them a result. The next process will adopt them, and this
// one is about to stop reading their output.
func (p *Pool) leave(left []*job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range left {
		if j.phase < ending {
			p.setPhase(j, ended)
		}
	}
}

// Inherited counts the running jobs that the previous process began for an entry of the schedule.
func (p *Pool) Inherited(schedule string) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.jobs {
		if j.adopted && j.phase < ending && j.trigger != nil && j.trigger.Schedule == schedule {
			count++
		}
	}
	return count
}
