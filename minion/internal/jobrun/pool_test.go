package jobrun

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/jobs"
	"brine/proto"
)

func TestACopyOfAJobNeverRuns(t *testing.T) {
	onHost(t, func(h *host) {
		spec := h.send(newSpec(1, "t.wait", "a"))
		h.send(spec)
		h.end("a")
		h.send(spec)
		pass(tidyInterval)
		h.crash()
		h.start()
		h.send(spec)
		h.wantResult(spec.Key, jobs.Succeeded, "done")

		// Once the id is forgotten, the time keeps a copy out.
		pass(startBy + tidyInterval)
		h.crash()
		if entries := h.open(); len(entries) > 0 {
			h.t.Fatalf("the journal still has %v", entries)
		}
		h.send(spec)
		h.wantRuns("a")
	})
}

func TestAnOlderIDIsNoCopy(t *testing.T) {
	onHost(t, func(h *host) {
		h.send(newSpec(2, "t.echo", "a"))
		h.send(newSpec(1, "t.echo", "b"))
		h.wantRuns("a", "b")
	})
}

func TestALateJobIsRefused(t *testing.T) {
	onHost(t, func(h *host) {
		spec := newSpec(1, "t.echo", "a")
		pass(startBy + 1)
		h.wantResult(h.send(spec).Key, jobs.Expired, "after its start-by time")
		h.wantRuns()
	})
}

func TestSlotsAreGivenInOrderUpToTheLimit(t *testing.T) {
	onHost(t, func(h *host) {
		for i, name := range []string{"a", "b", "c", "d", "e"} {
			h.send(newSpec(9-i, "t.wait", name))
		}
		h.wantRuns("a", "b")
		// A job that came in time may wait for longer than that.
		pass(time.Hour)
		h.end("b")
		h.wantRuns("a", "b", "c")
		h.SetMaxJobs(1)
		h.end("a")
		h.wantRuns("a", "b", "c")
		h.SetMaxJobs(2)
		pass(0)
		h.wantRuns("a", "b", "c", "d")
		if running := h.Running(); len(running) != 2 || running[0].Key != key(6) || running[1].Key != key(7) {
			h.t.Errorf("running: %v", running)
		}
	})
}

func TestSomeJobsNeedNoSlot(t *testing.T) {
	onHost(t, func(h *host) {
		h.occupy()
		h.send(newSpec(1, "t.read", "read"))
		h.send(newSpec(2, "t.urgent", "urgent"))
		h.RunOwn(h.t.Context(), h.NextOwnKey(), jobs.Call{Function: "t.echo", Words: []string{"own"}}, "root")
		h.wantRuns("x", "y", "read", "urgent", "own")
	})
}

func TestDeliverWithinAlsoBoundsTheWaitForASlot(t *testing.T) {
	onHost(t, func(h *host) {
		h.occupy()
		spec := newSpec(1, "t.echo", "a")
		spec.Strict = true
		h.send(spec)
		pass(startBy + time.Second)
		h.wantResult(spec.Key, jobs.Expired, "no free slot")
		h.end("x")
		h.wantRuns("x", "y")
	})
}

func TestAFaultFailsOnlyItsJob(t *testing.T) {
	onHost(t, func(h *host) {
		for i := range 3 {
			h.wantResult(h.send(newSpec(i, "t.panic", "p")).Key, jobs.Failed, "boom")
		}
		h.wantResult(h.send(newSpec(4, "t.eco", "a")).Key, jobs.Failed, "t.echo")
		unbound := newSpec(5, "t.echo", "")
		unbound.Call.Words = nil
		h.wantResult(h.send(unbound).Key, jobs.Failed, "name")
		h.wantResult(h.send(newSpec(6, "t.echo", "a")).Key, jobs.Succeeded, "a")
	})
}

func TestOnlyALongJobSaysThatItStarted(t *testing.T) {
	onHost(t, func(h *host) {
		h.send(newSpec(1, "t.echo", "a"))
		h.send(newSpec(2, "t.wait", "b"))
		pass(time.Second)
		if !slices.Equal(h.notices, []jobs.Key{key(2)}) {
			h.t.Errorf("notices: %v", h.notices)
		}
	})
}

func TestHeldListsWhatIsNotAcknowledged(t *testing.T) {
	onHost(t, func(h *host) {
		h.send(newSpec(1, "t.echo", "acknowledged"))
		h.disconnect()
		h.send(newSpec(2, "t.echo", "ended"))
		h.RunOwn(h.t.Context(), h.NextOwnKey(), jobs.Call{Function: "t.echo", Words: []string{"own"}}, "root")
		h.occupy()
		h.send(newSpec(103, "t.echo", "waiting"))
		held := h.Held()
		slices.SortFunc(held, func(a, b proto.Held) int { return strings.Compare(a.Job.String(), b.Job.String()) })
		want := []proto.Held{{Job: key(2), Started: true}, {Job: key(101), Started: true}, {Job: key(102), Started: true}, {Job: key(103)}}
		if !slices.Equal(held, want) {
			h.t.Errorf("held %v, want %v", held, want)
		}
	})
}

func TestAResultThatIsForbiddenIsDropped(t *testing.T) {
	onHost(t, func(h *host) {
		h.refusal = proto.Refuse(proto.CodeForbidden, "no")
		h.send(newSpec(1, "t.echo", "a"))
		if held := h.Held(); len(held) > 0 {
			h.t.Errorf("still holds %v", held)
		}
	})
}

func TestCancel(t *testing.T) {
	onHost(t, func(h *host) {
		running := h.send(newSpec(1, "t.wait", "running"))
		h.send(newSpec(2, "t.wait", "other"))
		waiting, unseen := h.send(newSpec(3, "t.echo", "waiting")), newSpec(4, "t.echo", "unseen")
		h.cancel(waiting)
		h.cancel(unseen)
		h.cancel(running)
		h.send(unseen)
		h.cancel(running)
		h.wantResult(running.Key, jobs.Cancelled, "so far")
		h.wantResult(waiting.Key, jobs.Cancelled, whyCancelledEarly)
		h.wantResult(unseen.Key, jobs.Cancelled, whyCancelledEarly)
		h.wantRuns("running", "other")
	})
}

func TestAFunctionThatIgnoresItsContextIsGivenUp(t *testing.T) {
	onHost(t, func(h *host) {
		h.SetMaxJobs(1)
		stuck := h.send(newSpec(1, "t.stuck", "stuck"))
		h.send(newSpec(2, "t.echo", "next"))
		h.cancel(stuck)
		pass(killGrace + abandonAfter - 1)
		h.wantRuns("stuck")
		pass(1)
		h.wantRuns("stuck", "next")
		h.end("stuck")
		h.wantResult(stuck.Key, jobs.Cancelled, whyAbandoned)
	})
}

func TestOwnJobIsReportedWithoutItsSecrets(t *testing.T) {
	onHost(t, func(h *host) {
		own := h.NextOwnKey()
		h.RunOwn(h.t.Context(), own, jobs.Call{Function: "t.echo", Words: []string{"password=hunter2"}}, "root")
		pass(0)
		if words := h.reports[0].Call.Words; h.reports[0].Job != own || !slices.Equal(words, []string{"password=<hidden>"}) {
			h.t.Errorf("reported %v", h.reports[0])
		}

		// Hiding makes these words longer than a call may be.
		own = h.NextOwnKey()
		h.RunOwn(h.t.Context(), own, jobs.Call{Function: "t.echo", Words: []string{"env=", strings.Repeat("x", jobs.MaxWordBytes-4)}}, "root")
		pass(0)
		h.wantResult(own, jobs.Failed, "")
	})
}

func TestOwnJobEndsWithItsCaller(t *testing.T) {
	onHost(t, func(h *host) {
		ctx, cancel := context.WithTimeout(h.t.Context(), time.Second)
		defer cancel()
		if result := h.RunOwn(ctx, h.NextOwnKey(), jobs.Call{Function: "t.wait", Words: []string{"a"}}, "root"); result.State != jobs.Cancelled {
			h.t.Errorf("got %v", result)
		}
	})
}

func TestEachFollowerGetsTheOutputSoFar(t *testing.T) {
	onHost(t, func(h *host) {
		spec := h.send(newSpec(1, "t.wait", "a"))
		for range 2 {
			h.Follow(spec.Key)
			pass(time.Second)
		}
		if len(h.output) != 2 || h.output[1].Offset != 0 || string(h.output[1].Data) != "waiting\n" {
			h.t.Errorf("output: %v", h.output)
		}
	})
}

func TestTailKeepsOnlyTheEnd(t *testing.T) {
	var live tail
	var written []byte
	for i := range 5 * tailSize / 1000 {
		piece := slices.Repeat([]byte{byte(i)}, 1000)
		_, _ = live.Write(piece)
		written = append(written, piece...)
	}
	piece, _ := live.take(key(1))
	if kept := len(written) - int(piece.Offset); kept < tailSize || kept > 2*tailSize || !slices.Equal(piece.Data, written[piece.Offset:][:proto.MaxOutput]) {
		t.Errorf("got %d bytes at %d of %d", len(piece.Data), piece.Offset, len(written))
	}
}
