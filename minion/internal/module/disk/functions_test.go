package disk

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/module/ps"
	"brine/minion/internal/module/status"
	"brine/minion/internal/system/mounts"
)

func TestDisksWithADeadFileServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the mounts are Linux's")
	}
	listed := []mounts.Mount{
		{Device: "rootfs", Path: "/", Kind: "rootfs"},
		{Device: "/dev/a", Path: "/", Kind: "ext4"},
		{Device: "proc", Path: "/proc", Kind: "proc"},
		{Device: "systemd-1", Path: "/auto", Kind: "autofs"},
		{Device: "server:/x", Path: "/dead mount", Kind: "nfs4", Remote: true},
	}
	var stuck atomic.Int32
	read := func(path string) (mounts.Space, error) {
		switch path {
		case "/":
			return mounts.Space{Total: 1000 << 10, Used: 301 << 10, Available: 600 << 10, Inodes: 10, FreeInodes: 9},
				nil
		case "/proc":
			return mounts.Space{}, nil
		}
		stuck.Add(1)
		<-t.Context().Done()
		return mounts.Space{}, nil
	}
	table := &mounts.Table{
		List: func() ([]mounts.Mount, error) { return listed, nil }, Read: read, Timeout: 200 * time.Millisecond,
	}
	b := moduletest.New(t, Module(table), status.Module(table), ps.Module(table))
	const root = "'/': {'filesystem': '/dev/a', '1K-blocks': '1000', 'used': '301', 'available': '600', 'capacity': '34%'}"
	b.Returns("{"+root+", '/dead mount': {'filesystem': 'server:/x', '1K-blocks': None, 'used': None, 'available': None, 'capacity': None, "+
		"'error': '/dead mount: the file system does not answer within 200ms'}}", "disk.usage")
	b.Returns("{"+root+"}", "disk.usage", "l")
	b.Returns("{'/': {'filesystem': '/dev/a', 'inodes': '10', 'used': '1', 'free': '9', 'use': '10%'}, "+
		"'/proc': {'filesystem': 'proc', 'inodes': '0', 'used': '0', 'free': '0', 'use': '-'}}", "disk.inodeusage",
		"al")
	b.Returns("{'/': '34%', '/dead mount': None}", "disk.percent")
	b.Returns("'34%'", "disk.percent", "/")
	b.Returns("{'/': {'available': 614400, 'total': 1024000}}", "status.diskusage", "ext?")
	b.Returns("{'total': 1024000, 'used': 308224, 'free': 614400, 'percent': 33.4}", "ps.disk_usage", "/")
	b.Refuses("does not answer", "ps.disk_usage", "/dead mount")
	b.Refuses("nothing is mounted", "disk.percent", "/other")
	b.Refuses("not supported", "disk.usage", "h")
	if got := stuck.Load(); got != 1 {
		t.Errorf("%d questions are stuck", got)
	}
}

func TestTheRealHostAnswers(t *testing.T) {
	b := moduletest.New(t, Module(mounts.Host))
	for _, name := range []string{"disk.usage", "disk.percent", "disk.inodeusage"} {
		b.Reports("", name)
	}
}
