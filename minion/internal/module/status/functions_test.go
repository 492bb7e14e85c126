package status

import (
	"testing"
	"time"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/mounts"
)

func TestTheRealHostAnswers(t *testing.T) {
	b := moduletest.New(t, Module(mounts.Host))
	for name, path := range map[string]string{
		"uptime": "seconds", "loadavg": "15-min", "meminfo": "MemTotal:value", "cpuinfo": "processor",
		"cpustats": "cpu:idle", "netdev": "lo:tx_bytes", "nproc": "", "version": "", "diskusage": "", "time": "",
	} {
		b.Reports(path, "status."+name)
	}
}

func TestFiguresAndFormats(t *testing.T) {
	boot := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, c := range [][2]string{
		{value.Str(uptimeReport(boot, boot.Add(26*time.Hour+5*time.Minute))),
			"{'seconds': 93900, 'since_iso': '2020-01-02T03:04:05', 'since_t': 1577934245, 'days': 1, 'time': '2:05'}"},
		{value.Str(parseMeminfo("MemTotal:  12 kB\nHugePages_Free: 0\n")),
			"{'MemTotal': {'value': '12', 'unit': 'kB'}, 'HugePages_Free': {'value': '0'}}"},
		{value.Str(parseCPUInfo("model name\t: a: b\n\nflags\t: x y\n")),
			"{'model name': 'a: b', 'flags': ['x', 'y']}"},
		{value.Str(parseCPUStats("cpu 1 2 3\nintr 5 2 3\nctxt 9\n")),
			"{'cpu': {'user': 1, 'nice': 2, 'system': 3}, 'intr': {'total': 5, 'irqs': [2, 3]}, 'ctxt': 9}"},
		{value.Str(parseNetdev("Inter-| Receive\n eth0:123456789 2\n")),
			"{'eth0': {'iface': 'eth0', 'rx_bytes': 123456789, 'rx_packets': 2}}"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s\nwant %s", c[0], c[1])
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("cpu0 1 2 3 4 5 6 7 8\nintr 1\na: 1 kB\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) *value.Map{parseMeminfo, parseCPUInfo, parseCPUStats, parseNetdev} {
			if _, err := value.Pack(parse(text)); err != nil {
				t.Error(err)
			}
		}
	})
}
