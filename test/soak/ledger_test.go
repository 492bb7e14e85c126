//go:build unix

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/api"
	"brine/jobs"
)

// target is one job on one minion.
type target struct {
	jid    jobs.ID
	minion jobs.MinionID
}

// outcome is what must never change once it has been seen.
type outcome struct {
	state    jobs.State
	returned string
}

func (o outcome) deniesRunning() bool {
	return o.state == jobs.Expired || o.state == jobs.Skipped || o.state == jobs.Cancelled && strings.Contains(o.returned, "cancelled before")
}

// ledger is all that the master has said while the faults went on.
type ledger struct {
	mu   sync.Mutex
	jobs map[jobs.ID]api.Submission
	// unsettled has the jobs with a target that was last seen open or lost.
	unsettled map[jobs.ID]struct{}
	outcomes  map[target]outcome
	settledAt map[target]time.Time
	everLost  map[target]struct{}
	announced map[target]struct{}
	seen      map[jobs.State]bool
	breaches  []string
}

func newLedger() *ledger {
	return &ledger{
		jobs: map[jobs.ID]api.Submission{}, unsettled: map[jobs.ID]struct{}{}, outcomes: map[target]outcome{},
		settledAt: map[target]time.Time{}, everLost: map[target]struct{}{}, announced: map[target]struct{}{}, seen: map[jobs.State]bool{},
	}
}

func (l *ledger) change(apply func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	apply()
}

func (l *ledger) breach(format string, args ...any) {
	l.change(func() { l.breaches = append(l.breaches, fmt.Sprintf(format, args...)) })
}

func (l *ledger) submitted(jid jobs.ID, job api.Submission) {
	l.change(func() { l.jobs[jid], l.unsettled[jid] = job, struct{}{} })
}

// observe notes a state that was asked for at the given time, and reports whether it has to last.
func (l *ledger) observe(at target, now outcome, asked time.Time) (settled bool) {
	settled = !now.state.Open() && now.state != jobs.Lost
	first := now
	l.change(func() {
		l.seen[now.state] = true
		switch earlier, known := l.outcomes[at]; {
		// An event can overtake the answer to an earlier question.
		case known && (settled || asked.After(l.settledAt[at])):
			first = earlier
		case settled:
			l.outcomes[at], l.settledAt[at] = now, time.Now()
		case now.state == jobs.Lost:
			l.everLost[at] = struct{}{}
		}
	})
	if first != now {
		l.breach("%v was stored as %v, and later as %v", at, first, now)
	}
	return settled
}

// missingStates lists what the faults should have brought about, and have not.
func (l *ledger) missingStates() []jobs.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc([]jobs.State{
		jobs.Queued, jobs.Sent, jobs.Running, jobs.Succeeded, jobs.Failed,
		jobs.Cancelled, jobs.Interrupted, jobs.Lost, jobs.Expired, jobs.Skipped,
	}, func(state jobs.State) bool { return l.seen[state] })
}

func (l *ledger) unsettledJobs() (jids []jobs.ID) {
	l.change(func() { jids = slices.Sorted(maps.Keys(l.unsettled)) })
	return jids
}

// read observes every target of the given jobs.
func (l *ledger) read(ctx context.Context, client *api.Client, jids []jobs.ID) {
	for _, jid := range jids {
		var targets []api.Answer
		asked := time.Now()
		err := persist(ctx, func() (err error) {
			targets, err = answers(ctx, client, jid)
			return err
		})
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			l.breach("read job %s: %v", jid, err)
		}
		settled := true
		for _, answer := range targets {
			settled = l.observe(target{jid, answer.ID}, outcome{answer.State, text(answer.Return)}, asked) && settled
		}
		if settled {
			l.change(func() { delete(l.unsettled, jid) })
		}
	}
}

func (l *ledger) poll(ctx context.Context, client *api.Client) {
	for ctx.Err() == nil {
		l.read(ctx, client, l.unsettledJobs())
		time.Sleep(200 * time.Millisecond)
	}
}

// listen sees each result at its commit, so it catches one that is replaced between two polls.
func (l *ledger) listen(ctx context.Context, client *api.Client) {
	err := persist(ctx, func() error {
		return api.Stream(ctx, client, "/v1/events", func(event *api.Event, _ bool) (bool, error) {
			if !strings.Contains(event.Tag, "ret/") {
				return true, nil
			}
			var data struct {
				JID    jobs.ID
				ID     jobs.MinionID
				State  jobs.State
				Return json.RawMessage
			}
			if err := json.Unmarshal(event.Data, &data); err != nil {
				return false, err
			}
			l.announce(target{data.JID, data.ID}, outcome{data.State, text(data.Return)})
			return true, nil
		})
	})
	if ctx.Err() == nil {
		l.breach("read events: %v", err)
	}
}

func (l *ledger) announce(at target, now outcome) {
	if now.state == jobs.Lost {
		// A poll may already have seen what replaced it.
		l.change(func() { l.everLost[at], l.seen[jobs.Lost] = struct{}{}, true })
		return
	}
	l.observe(at, now, time.Now())
	var again bool
	l.change(func() {
		_, again = l.announced[at]
		l.announced[at] = struct{}{}
	})
	if again {
		l.breach("the end of %v was announced twice", at)
	}
}

func text(returned json.RawMessage) (decoded string) {
	if json.Unmarshal(returned, &decoded) != nil {
		return string(returned)
	}
	return decoded
}
