package jobrun

import (
	"testing"
	"testing/synctest"
	"time"

	"brine/jobs"
	"brine/proto"
)

func TestALargeResultIsSentOnlyOnceThereIsRoomAndHoldsUpNoOther(t *testing.T) {
	for answer, want := range map[proto.Code]int{"": 4, proto.CodeUnsupported: 4, proto.CodeNotFound: 1} {
		onHost(t, func(h *host) {
			sent := func() (count int) {
				time.Sleep(time.Minute)
				synctest.Wait()
				h.locked(func() { count = len(h.reports) })
				return count
			}
			h.locked(func() { h.roomRefusal = proto.Refuse(proto.CodeNoRoom, "full") })
			h.disconnect()
			for _, function := range []string{"t.large", "t.large", "t.large", "t.echo"} {
				h.RunTriggered(jobs.Call{Function: function, Words: []string{"a"}}, &jobs.Trigger{Schedule: "s"}, false)
			}
			h.crash()
			h.start()
			if h.reconnect(); sent() != 1 {
				t.Fatalf("while there was no room, %d results were sent", sent())
			}
			h.locked(func() {
				if h.roomRefusal = nil; answer != "" {
					h.roomRefusal = proto.Refuse(answer, "")
				}
			})
			if got := sent(); got != want || len(h.backlog) > 0 {
				t.Errorf("after %q, %d results were sent, and %d wait", answer, got, len(h.backlog))
			}
		})
	}
}
