package host

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func TestDisksWithADeadFileServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the mounts are Linux's")
	}
	mounts := parseMounts(`rootfs / rootfs rw 0 0
/dev/a / ext4 rw 0 0
proc /proc proc rw 0 0
systemd-1 /auto autofs rw 0 0
server:/x /dead\040mount nfs4 rw 0 0
`)
	var stuck atomic.Int32
	read := func(path string) (space, error) {
		switch path {
		case "/":
			return space{total: 1000 << 10, used: 301 << 10, available: 600 << 10, inodes: 10, freeInodes: 9}, nil
		case "/proc":
			return space{}, nil
		}
		stuck.Add(1)
		<-t.Context().Done()
		return space{}, nil
	}
	m := minion{t, disks{func() ([]mount, error) { return mounts, nil }, &gauge{read: read, timeout: 200 * time.Millisecond}}.functions()}
	const root = "'/': {'filesystem': '/dev/a', '1K-blocks': '1000', 'used': '301', 'available': '600', 'capacity': '34%'}"
	m.gives("{"+root+", '/dead mount': {'filesystem': 'server:/x', '1K-blocks': None, 'used': None, 'available': None, 'capacity': None, "+
		"'error': '/dead mount: the file system does not answer within 200ms'}}", "disk.usage")
	m.gives("{"+root+"}", "disk.usage", "l")
	m.gives("{'/': {'filesystem': '/dev/a', 'inodes': '10', 'used': '1', 'free': '9', 'use': '10%'}, "+
		"'/proc': {'filesystem': 'proc', 'inodes': '0', 'used': '0', 'free': '0', 'use': '-'}}", "disk.inodeusage", "al")
	m.gives("{'/': '34%', '/dead mount': None}", "disk.percent")
	m.gives("34%", "disk.percent", "/")
	m.gives("{'/': {'available': 614400, 'total': 1024000}}", "status.diskusage", "ext?")
	m.gives("{'total': 1024000, 'used': 308224, 'free': 614400, 'percent': 33.4}", "ps.disk_usage", "/")
	m.fails("does not answer", "ps.disk_usage", "/dead mount")
	m.fails("nothing is mounted", "disk.percent", "/other")
	m.fails("not supported", "disk.usage", "h")
	if got := stuck.Load(); got != 1 {
		t.Errorf("%d questions are stuck", got)
	}
}
