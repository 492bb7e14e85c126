//go:build unix

package syndic

import (
	"strings"
	"testing"

	"brine/test/rig"
)

func TestTheTopsEditOfGrainsIsApprovedAtTheSite(t *testing.T) {
	t.Parallel()
	top := startTop(t, rig.OrderMasters("paris")...)
	site, minions := startSite(top, "paris", []string{"paris-1"})
	top.MustCtl("paris-1", "grains.setval", "asked", "1")
	rig.Run(t, site.Program("minion"), "call", "-c", minions["paris-1"].Dir, "grains.setval", "own", "1")
	pending := site.MustCtl("grains", "pending")
	if strings.Contains(pending, "asked") || !strings.Contains(pending, "own") {
		t.Errorf("at the site: %s", pending)
	}
	if pending := top.MustCtl("grains", "pending"); strings.Contains(pending, "paris") {
		t.Errorf("at the top: %s", pending)
	}
}
