//go:build cluster

package cluster

import (
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func aNoisyMinionLosesOnlyItsOwn(t *testing.T, url string) {
	p := startPair(t, url, "max_job_store_size: 1MiB")
	p.enrol()
	precious := p.a.Async("a1", "cmd.run", "echo precious")
	p.a.AwaitState(precious, "a1", jobs.Succeeded)
	const large = `head -c 1500000 /dev/zero | tr '\0' x`
	first := p.a.Async("b1", "cmd.run", large)
	p.a.AwaitState(first, "b1", jobs.Succeeded)
	for _, master := range []*rig.Fleet{p.a, p.b} {
		equal(t, "the size of a result", len(master.MustCtl("b1", "cmd.run", large, "--out=bytes")), 1500000)
	}
	// The oldest of the fresh results is spared for a minute, and the next is not.
	last := p.a.Async("b1", "cmd.run", large)
	rig.Until(t, "a large result is evicted", func() bool {
		return strings.Contains(p.b.AwaitState(last, "b1", jobs.Succeeded).Text(), "max_job_store_size")
	})
	equal(t, "the other minion's result", p.b.AwaitState(precious, "a1", jobs.Succeeded).Text(), "precious")
}
