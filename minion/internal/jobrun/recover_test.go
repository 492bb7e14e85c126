package jobrun

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"brine/jobs"
	"brine/minion/internal/journal"
)

func TestACrashKeepsResultsAndRunsNothingAgain(t *testing.T) {
	onHost(t, func(h *host) {
		h.disconnect()
		ended, large := h.send(newSpec(1, "t.echo", "ended")), h.send(newSpec(2, "t.large", "large"))
		running := h.send(newSpec(3, "t.wait", "running"))
		for range 2 {
			h.crash()
			h.start()
		}
		h.send(ended)
		h.send(running)
		h.reconnect()
		h.wantResult(ended.Key, jobs.Succeeded, "ended")
		h.wantResult(large.Key, jobs.Succeeded, strings.Repeat("x", 10*keptInMemory))
		h.wantResult(running.Key, jobs.Interrupted, whyInterrupted)
		h.wantRuns("ended", "large", "running")
	})
}

func TestLargeResultsWaitOnDiskForTheMaster(t *testing.T) {
	onHost(t, func(h *host) {
		h.disconnect()
		for i := range 5 {
			h.send(newSpec(i, "t.large", "a"))
		}
		h.reconnect()
		for i := range 5 {
			h.wantResult(key(i), jobs.Succeeded, strings.Repeat("x", 10*keptInMemory))
		}
	})
}

func TestOnAFullDiskAJobStartsOnceTheMasterKnows(t *testing.T) {
	onHost(t, func(h *host) {
		h.fillDisk()
		spec, cancelled := h.send(newSpec(1, "t.echo", "a")), h.send(newSpec(2, "t.echo", "cancelled"))
		h.cancel(cancelled)
		h.wantRuns()
		if h.reattaches == 0 {
			h.t.Fatal("the master was not told")
		}
		// The operator on the host need not wait for a master.
		h.RunOwn(h.t.Context(), h.NextOwnKey(), jobs.Call{Function: "t.echo", Words: []string{"own"}}, "root")
		h.welcome()
		h.send(spec)
		h.wantRuns("own", "a")
		h.wantResult(spec.Key, jobs.Succeeded, "a")
		h.wantResult(cancelled.Key, jobs.Cancelled, whyCancelledEarly)
	})
}

func TestAJobThatWasGivenUpDoesNotStartAfterwards(t *testing.T) {
	onHost(t, func(h *host) {
		h.fillDisk()
		spec := h.send(newSpec(1, "t.echo", "a"))
		h.Close(false)
		h.welcome()
		h.wantResult(spec.Key, jobs.Expired, whyUnclaimed)
		h.wantRuns()
	})
}

func TestStopInterruptsRunningJobsAndLeavesWaitingOnesToTheMaster(t *testing.T) {
	onHost(t, func(h *host) {
		h.occupy()
		waiting := h.send(newSpec(1, "t.echo", "waiting"))
		h.shutDown(false)
		h.wantResult(key(101), jobs.Interrupted, whyInterrupted)
		h.start()
		h.wantRuns("x", "y")
		h.wantResult(h.send(waiting).Key, jobs.Succeeded, "waiting")
	})
}

func TestQuiesceWaitsForTheOthersAndHoldsNewJobs(t *testing.T) {
	onHost(t, func(h *host) {
		h.occupy()
		ctx, cancel := context.WithTimeout(h.t.Context(), time.Second)
		defer cancel()
		if h.Quiesce(ctx, key(101), true) {
			h.t.Fatal("idle while a job runs")
		}
		h.send(newSpec(1, "t.echo", "paused"))
		h.end("y")
		if !h.Quiesce(h.t.Context(), key(101), true) {
			h.t.Fatal("not idle")
		}
		h.send(newSpec(2, "t.read", "frozen"))
		h.wantResult(key(2), jobs.Succeeded, "frozen")
		h.wantRuns("x", "y", "frozen")
		h.Thaw()
		pass(0)
		h.wantResult(key(1), jobs.Succeeded, "paused")
	})
}

// beginRestart leaves the job 100 about to restart the minion.
func (h *host) beginRestart() {
	h.send(newSpec(100, "t.stuck", "restart"))
	h.Quiesce(h.t.Context(), key(100), true)
	if err := h.HandOver(key(100), journal.Handover{Kind: "upgraded"}); err != nil {
		h.t.Fatal(err)
	}
}

func TestTheNextProcessEndsAJobThatWasHandedOver(t *testing.T) {
	onHost(t, func(h *host) {
		h.beginRestart()
		h.shutDown(true)
		h.start()
		h.wantResult(key(100), jobs.Succeeded, "upgraded")
		h.wantRuns("restart")
	})
}

func TestAHandOverCanBeTakenBack(t *testing.T) {
	onHost(t, func(h *host) {
		h.beginRestart()
		h.TakeBack(key(100))
		h.crash()
		h.start()
		h.wantResult(key(100), jobs.Interrupted, whyInterrupted)
	})
}

func TestAHandOverIsRefusedOnAFullDisk(t *testing.T) {
	onHost(t, func(h *host) {
		h.send(newSpec(1, "t.wait", "restart"))
		h.fillDisk()
		if h.HandOver(key(1), journal.Handover{}) == nil {
			h.t.Error("handed over without a record")
		}
	})
}

func TestAJobThatWaitedForARestartIsStillInTime(t *testing.T) {
	onHost(t, func(h *host) {
		h.beginRestart()
		waiting, strict := h.send(newSpec(1, "t.echo", "waiting")), newSpec(2, "t.echo", "strict")
		strict.Strict = true
		h.send(strict)
		h.shutDown(true)
		pass(restartAllowance - time.Second)
		h.start()
		h.wantResult(h.send(waiting).Key, jobs.Succeeded, "waiting")
		h.wantResult(h.send(strict).Key, jobs.Expired, "start-by")
		pass(time.Hour)
		h.send(waiting)
		h.wantRuns("restart", "waiting")
	})
}

func TestAJobThatWaitedForARestartCanBeCancelledMeanwhile(t *testing.T) {
	onHost(t, func(h *host) {
		h.beginRestart()
		waiting := h.send(newSpec(1, "t.echo", "secret-word"))
		h.shutDown(true)
		if data, _ := os.ReadFile(h.path); strings.Contains(string(data), "secret-word") {
			h.t.Error("the job's words are on disk")
		}
		h.start()
		h.cancel(waiting)
		h.wantRuns("restart")
		h.wantResult(waiting.Key, jobs.Cancelled, whyCancelledEarly)
	})
}

func TestAJobThatWaitedForARestartRunsOnceOnAFullDisk(t *testing.T) {
	onHost(t, func(h *host) {
		h.beginRestart()
		waiting := h.send(newSpec(1, "t.echo", "waiting"))
		h.shutDown(true)
		entries := h.open()
		h.fillDisk()
		h.takeUp(entries)
		h.send(waiting)
		h.welcome()
		h.wantRuns("restart", "waiting")
		// The file still says that the job is waiting.
		h.crash()
		h.start()
		h.wantRuns("restart", "waiting")
	})
}

// Otherwise one who waits for an idle moment freezes the pool just after the thaw.
func TestAJobWhoseRestartDidNotHappenIsRunningAgain(t *testing.T) {
	onHost(t, func(h *host) {
		h.beginRestart()
		h.Thaw()
		ctx, cancel := context.WithTimeout(h.t.Context(), time.Second)
		defer cancel()
		if h.Quiesce(ctx, jobs.Key{}, false) {
			h.t.Error("idle while the job runs")
		}
	})
}
