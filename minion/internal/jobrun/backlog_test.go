package jobrun

import (
	"strconv"
	"testing"
	"testing/synctest"

	"brine/jobs"
)

func (h *host) trigger(schedule, function, word string, silent bool) *jobs.Result {
	defer synctest.Wait()
	return h.RunTriggered(jobs.Call{Function: function, Words: []string{word}}, &jobs.Trigger{Schedule: schedule}, silent)
}

func TestATriggeredResultOutlastsACrashAndASilentOneIsNotSent(t *testing.T) {
	onHost(t, func(h *host) {
		h.occupy()
		h.disconnect()
		h.trigger("nightly", "t.read", "hunter2", false)
		h.trigger("big", "t.large", "b", false)
		if result := h.trigger("quiet", "t.echo", "c", true); result.State != jobs.Succeeded {
			t.Fatal(result)
		}
		h.crash()
		h.start()
		if len(h.backlog) != 2 || h.backlog[1].size < 10*keptInMemory {
			t.Fatalf("the next process has the backlog %v", h.backlog)
		}
		h.reconnect()
		sent := map[string]int{}
		for _, report := range h.reports {
			if report.Trigger != nil && report.Result.State == jobs.Succeeded {
				sent[report.Trigger.Schedule] = len(report.Call.Words)
			}
		}
		if _, quiet := sent["quiet"]; quiet || len(sent) != 2 || sent["nightly"] != 0 || h.backlog != nil {
			t.Fatalf("sent %v, and kept %v", sent, h.backlog)
		}
	})
}

func TestTheBacklogDropsTheOldestOfTheBusiestEntry(t *testing.T) {
	onHost(t, func(h *host) {
		// In memory, to be quick.
		h.fillDisk()
		h.disconnect()
		h.trigger("rare", "t.echo", "rare", false)
		for i := range maxBacklog + 9 {
			h.trigger("often", "t.echo", "n"+strconv.Itoa(i), false)
		}
		h.reconnect()
		sent := map[string]bool{}
		for _, report := range h.reports {
			sent[string(report.Result.Return[1:])] = true
		}
		if len(sent) != maxBacklog || !sent["rare"] || sent["n9"] || !sent["n10"] || h.counts[ended] != 0 {
			t.Fatalf("%d results were sent, and %d are still held", len(sent), h.counts[ended])
		}
	})
}

func TestTheBacklogIsBoundedInBytes(t *testing.T) {
	onHost(t, func(h *host) {
		h.disconnect()
		h.trigger("small", "t.echo", "a", false)
		for range 3 {
			h.trigger("big", "t.large", "b", false)
			h.Pool.mu.Lock()
			h.backlog[len(h.backlog)-1].size = maxBacklogBytes
			h.Pool.mu.Unlock()
		}
		pass(2 * tidyInterval)
		h.crash()
		h.start()
		h.reconnect()
		if len(h.reports) != 2 {
			t.Fatalf("%d results were sent, want the small one and the last", len(h.reports))
		}
	})
}
