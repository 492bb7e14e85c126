package syndic

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"brine/test/rig"
)

// limitFiles keeps a daemon from writing past that size in any file, as a disk with little room does.
func limitFiles(t *testing.T, daemon *rig.Daemon, size uint64) {
	var limit unix.Rlimit
	err := unix.Prlimit(daemon.PID(), unix.RLIMIT_FSIZE, nil, &limit)
	if limit.Cur = min(size, limit.Max); err == nil {
		err = unix.Prlimit(daemon.PID(), unix.RLIMIT_FSIZE, &limit, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheWaitingCtlLearnsOfAResultThatEitherMasterHasNoRoomFor(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"top", "site"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			top := startTop(t, rig.OrderMasters("paris")...)
			site, _ := startSite(top, "paris", []string{"paris-1"})
			full := map[string]*rig.Daemon{"top": top.Master, "site": site.Master}[where]
			limitFiles(t, full, 1<<20)
			waiting := top.BeginCtl("paris-1", "cmd.run", `head -c 2000000 /dev/zero | tr '\0' x`, "--out=bytes")
			rig.Until(t, "ctl is told", func() bool { return strings.Contains(waiting.Stderr(), "no room for its result") })
			limitFiles(t, full, unix.RLIM_INFINITY)
			if result := waiting.Wait(); result.Status != 0 || len(result.Stdout) != 2000000 {
				t.Fatalf("ctl exited with %d and %d bytes: %s", result.Status, len(result.Stdout), result.Stderr)
			}
		})
	}
}
