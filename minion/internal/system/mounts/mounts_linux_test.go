package mounts

import (
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestMountsAreDescribedAsInProcMounts(t *testing.T) {
	table, err := mountinfo.GetMountsFromReader(strings.NewReader(`1 0 8:1 / / rw,relatime - ext4 /dev/a ro,errors=remount-ro
2 1 0:4 / /proc ro,nosuid shared:2 - proc proc rw
3 1 0:5 / /a\040b rw - nfs4 server:/x rw,vers=4.2
`), nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []Mount{
		{Device: "/dev/a", Path: "/", Kind: "ext4", Options: "ro,relatime,errors=remount-ro"},
		{Device: "proc", Path: "/proc", Kind: "proc", Options: "ro,nosuid", Virtual: true},
		{Device: "server:/x", Path: "/a b", Kind: "nfs4", Options: "rw,vers=4.2", Virtual: true, Remote: true},
	} {
		if got := describe(table[i], "nodev\tproc\n\text4\nnodev\tnfs4\n"); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
