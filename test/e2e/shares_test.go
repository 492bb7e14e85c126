//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func printing(bytes int) string { return fmt.Sprintf(`head -c %d /dev/zero | tr '\0' x`, bytes) }

// arrived returns how much the master has of the one result that is on its way.
func arrived(fleet *rig.Fleet) int64 {
	parts, _ := filepath.Glob(filepath.Join(fleet.Master.State("arriving"), "*"))
	for _, part := range parts {
		if info, err := os.Stat(part); err == nil {
			return info.Size()
		}
	}
	return 0
}

func TestASlowUploadLetsJobsPassAndResumesAfterRestarts(t *testing.T) {
	const size = 2_000_000
	fleet := startMaster(t)
	relay := newRelay(t, fleet)
	minion := fleet.NewMinion("web1", relay.Config())
	fleet.Enrol(minion)
	relay.Throttle(32_000)
	jid := fleet.Async("web1", "cmd.run", printing(size))
	rig.Until(t, "the upload is under way", func() bool { return arrived(fleet) > 20_000 })
	if got := fleet.MustCtl("web1", "cmd.run", "echo hi", "--out=txt"); !strings.Contains(got, "hi") {
		t.Errorf("the next job gave %q", got)
	}

	minion.Kill()
	fleet.Master.Kill()
	before := arrived(fleet)
	fleet.Master.Start()
	minion.Start()
	rig.Until(t, "the upload goes on", func() bool { return arrived(fleet) != before })
	if parts, _ := os.ReadDir(fleet.Master.State("arriving")); len(parts) != 1 || arrived(fleet) < before {
		t.Errorf("after %d bytes, there are %d in %d files", before, arrived(fleet), len(parts))
	}
	relay.Throttle(0)
	if answer := fleet.AwaitState(jid, "web1", jobs.Succeeded); answer.Text() != strings.Repeat("x", size) {
		t.Errorf("the result has %d bytes", len(answer.Text()))
	}
}

func TestANoisyMinionNeitherWipesHistoryNorFillsTheStore(t *testing.T) {
	const limit, size = 2 << 20, 1 << 20
	fleet := startMaster(t, "max_job_store_size: 2MiB")
	enrol(fleet, "quiet", "noisy")
	precious := fleet.Async("quiet", "cmd.run", "echo precious")
	fleet.AwaitState(precious, "quiet", jobs.Succeeded)
	for range 24 {
		if got := fleet.MustCtl("noisy", "cmd.run", printing(size), "--out=bytes"); len(got) != size {
			t.Fatalf("the waiting ctl got %d bytes", len(got))
		}
	}
	// bbolt doubles a small file as it grows.
	if info, err := os.Stat(fleet.Master.State("store.db")); err != nil || info.Size() > 8*limit {
		t.Errorf("the store has %d bytes: %v", info.Size(), err)
	}
	if got := fleet.MustCtl("noisy", "cmd.run", printing(2*limit), "--out=bytes"); len(got) != 2*limit {
		t.Errorf("of a result over the limit, the waiting ctl got %d bytes", len(got))
	}
	if answer := fleet.AwaitState(precious, "quiet", jobs.Succeeded); answer.Text() != "precious" {
		t.Errorf("the quiet minion's job has %s", answer.Return)
	}
}
