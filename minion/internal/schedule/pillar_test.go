package schedule

import (
	"testing"
	"time"
)

const pillarsTick = "{tick: {function: t.t, hours: 1}}"

func TestAWithdrawnMinionRunsOnlyItsOwnEntriesUntilItIsBack(t *testing.T) {
	onHost(t, "{own: {function: t.t, minutes: 100}}", func(h *host) {
		h.SetPillar(yaml(t, pillarsTick))
		pass(time.Hour)
		h.want("tick@1h0m0s")

		h.Withdrawn()
		// One that was on its way.
		h.SetPillar(yaml(t, pillarsTick))
		pass(90 * time.Minute)
		h.want("own@1h40m0s")
		h.restart(0)
		pass(90 * time.Minute)
		h.want("own@3h20m0s")

		h.Withdrawn()
		h.with(func() { h.served = pillarsTick })
		h.Attached(time.Second)
		pass(61 * time.Minute)
		if runs := h.takeRuns(); len(runs) != 2 {
			t.Errorf("back with the master it ran %q, want each entry once", runs)
		}
	})
}

func TestAWithdrawalStartsNothingThatThePillarHadDisabled(t *testing.T) {
	onHost(t, "{own: {function: t.t, hours: 1}}", func(h *host) {
		h.SetPillar(yaml(t, "{enabled: false, tick: {function: t.t, hours: 1}}"))
		h.Withdrawn()
		pass(2 * time.Hour)
		h.want()
	})
}
