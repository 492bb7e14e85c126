package httpapi

import (
	"errors"
	"slices"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/operator"
	"brine/master/internal/store"
)

const partSize = 48 << 10

var errClientGone = errors.New("the client has gone")

// targetStream sends the targets of one job, each when its state changes.
type targetStream struct {
	*stream[api.Update]
	// endedOnly leaves out the targets that are open.
	endedOnly bool
}

func (s *Server) streamTargets(c *call) error {
	parameters := c.URL.Query()
	out := &targetStream{endedOnly: parameters.Get("ended") == "true"}
	viewer := operator.Viewer{Wait: parameters.Get("wait") == "true", Target: out.sendTarget, Pause: out.pause}
	viewer.Begin = func(job *api.Job, minions []jobs.MinionID) {
		out.stream = openStream[api.Update](c)
		out.send(&api.Update{Job: job, Minions: minions})
	}
	if parameters.Get("follow") == "true" {
		viewer.Output = func(piece dispatch.Piece) {
			out.send(&api.Update{Output: &api.Output{ID: piece.Minion, Offset: piece.Offset, Data: piece.Data}})
		}
	}
	err := s.Calls.Watch(c.Context(), c.operator, c.PathValue("jid"), viewer)
	if out.stream == nil {
		return err
	}
	defer out.close()
	if err == nil {
		out.send(&api.Update{End: true})
	} else if !out.failed && c.Context().Err() == nil {
		s.Log.Error().Err(err).Str("jid", c.PathValue("jid")).Msg("cannot read a job")
		out.send(&api.Update{Error: operator.Classify(err)})
	}
	return nil
}

func (t *targetStream) pause(quiet bool) error {
	if quiet {
		t.send(&api.Update{})
	}
	if !t.flush() {
		return errClientGone
	}
	return nil
}

func (t *targetStream) sendTarget(target store.Target, age time.Duration) error {
	answer := &api.Answer{ID: target.Minion, State: target.Delivery.State, Age: api.SecondsOf(age), Held: target.Held}
	switch {
	case t.failed:
		return errClientGone
	case !answer.State.Open():
		if err := answer.SetResult(target.Retcode, target.Return, target.Truncated); err != nil {
			return err
		}
	case t.endedOnly && answer.Held == "":
		return nil
	}
	if len(answer.Exact) > api.MaxInline {
		for part := range slices.Chunk(answer.Exact, partSize) {
			t.send(&api.Update{Part: part})
		}
		answer.Exact = nil
	}
	t.send(&api.Update{Target: answer})
	return nil
}
