package jobrun

import (
	"testing"
	"time"

	"brine/jobs"
	"brine/proto"
)

func TestAJobStartsOnlyWithTheMastersPermission(t *testing.T) {
	for code, want := range map[proto.Code]struct {
		state jobs.State
		says  string
	}{
		// As on a machine that was frozen with all its clocks, by which the job is in time.
		proto.CodeLate:      {jobs.Expired, "after its start-by time"},
		proto.CodeConflict:  {jobs.Expired, "the reason"},
		proto.CodeCancelled: {jobs.Cancelled, "before it started"},
	} {
		onHost(t, func(h *host) {
			h.locked(func() { h.claimRefusal = proto.Refuse(code, "the reason") })
			job := h.send(newSpec(1, "t.echo", "a"))
			h.wantRuns()
			h.wantResult(job.Key, want.state, want.says)
		})
	}
}

func TestTheWaitForASlotOrAMasterDoesNotMakeAClaimLate(t *testing.T) {
	onHost(t, func(h *host) {
		h.occupy()
		h.send(newSpec(1, "t.echo", "a"))
		h.cutOff()
		h.end("x")
		pass(time.Hour)
		h.wantRuns("x", "y")
		h.reconnect()
		h.wantRuns("x", "y", "a")
		if left := time.Until(time.Unix(0, h.claims[2].By)); left < startBy || left > startBy+5*time.Second {
			t.Errorf("the claim had %v to reach the master", left)
		}
	})
}

func TestAStopWhileTheMasterIsSilentSaysThatTheJobDidNotRun(t *testing.T) {
	onHost(t, func(h *host) {
		h.cutOff()
		h.locked(func() { h.looksConnected = true })
		job := h.send(newSpec(1, "t.echo", "a"))
		h.shutDown(false)
		h.start()
		h.reconnect()
		h.wantRuns()
		h.wantResult(job.Key, jobs.Expired, whyUnclaimed)
	})
}

func TestAJobThatComesAgainLongAfterIsNotRun(t *testing.T) {
	onHost(t, func(h *host) {
		h.send(newSpec(1, "t.echo", "a"))
		pass(time.Hour)
		h.crash()
		h.start()
		h.send(newSpec(1, "t.echo", "a"))
		h.wantRuns("a")
		if last := h.reports[len(h.reports)-1]; !last.Repeated || last.Result.State == jobs.Expired {
			t.Errorf("the master was told %+v", last)
		}
	})
}

func TestAJobThatComesAgainAfterItsAcknowledgementIsAnswered(t *testing.T) {
	onHost(t, func(h *host) {
		h.send(h.send(newSpec(1, "t.read", "a")))
		if h.wantRuns("a"); len(h.reports) != 2 || !h.reports[1].Repeated {
			t.Errorf("the master was told %+v", h.reports)
		}
	})
}

func TestASubmissionThatMadeTwoJobsRunsOnce(t *testing.T) {
	onHost(t, func(h *host) {
		send := func(second int, name string, request jobs.Request) {
			spec := newSpec(second, "t.echo", name)
			spec.Request = request
			h.send(spec)
		}
		send(1, "first", 7)
		h.crash()
		h.start()
		send(2, "repeat", 7)
		send(3, "other", 8)
		send(1+int(jobs.RepeatWindow.Seconds()), "reused", 7)
		h.wantRuns("first", "other", "reused")
	})
}

func TestNoJobIsForgottenBeforeItIsBehindTheHorizon(t *testing.T) {
	onHost(t, func(h *host) {
		const count = 3 * jobs.MaxRecent
		for number := range count {
			h.locked(func() { h.horizon.Through = key(number).ID })
			h.send(newSpec(number, "t.echo", "a"))
		}
		pass(time.Hour)
		h.crash()
		h.start()
		past := h.Journal.Past()
		for number := range count + 1 {
			if ended := past.Ended(key(number).ID, jobs.Delivery{}); ended != (number < count) {
				t.Errorf("job %d has ended: %t", number, ended)
			}
		}
	})
}
