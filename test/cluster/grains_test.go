//go:build cluster

package cluster

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

func approvedGrainsAreShared(t *testing.T, url string) {
	dir := t.TempDir()
	rig.WriteFile(t, filepath.Join(dir, "top.sls"), "base: {'G@role:db': [db]}")
	rig.WriteFile(t, filepath.Join(dir, "db.sls"), "password: hunter")
	p := startPair(t, url, "pillar_roots: {base: ['"+dir+"']}")
	a1, _ := p.enrol()
	p.a.MustCtl("b1", "grains.setval", "role", "db")
	contains(t, p.a.MustCtl("b1", "pillar.items"), "hunter")

	expect(t, rig.Run(t, p.a.Program("minion"), "call", "-c", a1.Dir, "grains.setval", "role", "db"), 0)
	rig.Until(t, "the other master lists the change", func() bool {
		return strings.Contains(p.b.MustCtl("grains", "pending"), "a1")
	})
	contains(t, expect(t, p.b.Ctl("a1", "pillar.items"), 1).Stdout, "held")
	equal(t, "the target", strings.TrimSpace(p.b.MustCtl("-I", "password:hunter", "--preview-target")), "- b1")
	p.b.MustCtl("grains", "approve", "a1")
	contains(t, p.b.MustCtl("a1", "pillar.items"), "hunter")
}
