package httpapi

import (
	"slices"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/store"
)

const partSize = 48 << 10

// targetStream sends the targets of one job, each when its state changes.
type targetStream struct {
	*stream[api.Update]
	store  store.Store
	job    jobs.Key
	sent   map[jobs.MinionID]jobs.State
	open   int
	window time.Duration
	// endedOnly leaves out the targets that are open.
	endedOnly bool
}

func (s *Server) streamTargets(c *call) error {
	summary, err := s.findJob(c.PathValue("jid"))
	if err != nil {
		return err
	}
	// Watching begins before reading, so that no change falls between the two.
	watcher := s.Dispatcher.Watch(summary.Job.Key)
	defer watcher.Close()
	minions, err := s.Store.Minions(summary.Job.Key)
	if err != nil {
		return err
	}
	out := &targetStream{stream: openStream[api.Update](c), store: s.Store, job: summary.Job.Key, sent: make(map[jobs.MinionID]jobs.State, len(minions))}
	defer out.close()
	out.window, out.endedOnly = summary.Job.Window(), c.URL.Query().Get("ended") == "true"
	out.send(&api.Update{Job: describe(summary), Minions: minions})

	wait := c.URL.Query().Get("wait") == "true"
	if c.URL.Query().Get("follow") == "true" {
		s.Dispatcher.Follow(watcher, minions)
	}
	heartbeat := time.NewTicker(api.StreamHeartbeat)
	defer heartbeat.Stop()
	for changed := minions; ; changed = watcher.Take() {
		for _, piece := range watcher.TakeOutput() {
			out.send(&api.Update{Output: &api.Output{ID: piece.Minion, Offset: piece.Offset, Data: piece.Data}})
		}
		if err := out.sendTargets(changed); err != nil {
			s.Log.Error().Err(err).Stringer("jid", out.job).Msg("cannot read a job")
			out.send(&api.Update{Error: classify(err)})
			return nil
		}
		if !wait || out.open == 0 {
			out.send(&api.Update{End: true})
			return nil
		}
		if !out.flush() {
			return nil
		}
		select {
		case <-watcher.Wake():
		case <-heartbeat.C:
			out.send(&api.Update{})
		case <-c.Context().Done():
			return nil
		}
	}
}

func (t *targetStream) sendTargets(minions []jobs.MinionID) error {
	for len(minions) > 0 && !t.failed {
		targets, err := t.store.Targets(t.job, minions)
		if err != nil {
			return err
		}
		minions = minions[len(targets):]
		t.extend()
		for _, target := range targets {
			if err := t.sendTarget(target); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *targetStream) sendTarget(target store.Target) error {
	state, last := target.Delivery.State, t.sent[target.Minion]
	if state == last {
		return nil
	}
	t.sent[target.Minion] = state
	if last.Open() {
		t.open--
	}
	answer := &api.Answer{ID: target.Minion, State: state}
	if state.Open() {
		if t.open++; t.endedOnly {
			return nil
		}
		if target.Delivery.InFlight() {
			answer.Age = api.SecondsOf(max(t.window-time.Until(target.Delivery.StartBy), 0))
		}
	} else if err := answer.SetResult(target.Retcode, target.Return, target.Truncated); err != nil {
		return err
	}
	if len(answer.Exact) > api.MaxInline {
		for part := range slices.Chunk(answer.Exact, partSize) {
			t.extend()
			t.send(&api.Update{Part: part})
		}
		answer.Exact = nil
	}
	t.send(&api.Update{Target: answer})
	return nil
}
