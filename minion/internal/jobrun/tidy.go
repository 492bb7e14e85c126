package jobrun

import (
	"time"

	"brine/jobs"
)

const (
	// tidyInterval lets many acknowledgements share one write to the journal.
	tidyInterval = 2 * time.Second
	// idleTidyInterval is for when there is nothing to write, only ids to forget.
	idleTidyInterval = 30 * time.Second
)

// tidySoon arranges for a call of tidy. The caller holds mu.
func (p *Pool) tidySoon(journalled bool) {
	delay := idleTidyInterval
	if journalled {
		delay = tidyInterval
	}
	switch due := time.Now().Add(delay); {
	case p.ctx.Err() != nil:
	case p.tidier == nil:
		p.tidier, p.tidyAt = time.AfterFunc(delay, p.tidy), due
	case p.tidyAt.IsZero() || due.Before(p.tidyAt):
		p.tidier.Reset(delay)
		p.tidyAt = due
	}
}

// tidy forgets the finished jobs whose start-by time has passed, since no duplicate of one could start any more.
func (p *Pool) tidy() {
	p.mu.Lock()
	p.tidyAt = time.Time{}
	// A new map, since one that a burst has grown never shrinks.
	kept := map[jobs.Key]*job{}
	for key, j := range p.jobs {
		if j.phase != acked || key.Origin == "" && !p.Master.Passed(j.StartBy) {
			if kept[key] = j; j.phase == acked {
				p.tidySoon(j.journalled && p.Master.Passed(j.StartBy-int64(idleTidyInterval)))
			}
			continue
		}
		p.counts[acked]--
		if j.journalled {
			p.Journal.Forget(key)
		}
	}
	p.jobs = kept
	p.mu.Unlock()
	// After a crash, an acknowledgement that was not written costs only a second report.
	if p.ctx.Err() == nil {
		_ = p.Journal.Flush()
	}
}
