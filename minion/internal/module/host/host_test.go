package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

var (
	// standIns maps a name such as shutdown to the program that plays it.
	standIns sync.Map
	// started holds the only pids that tests can signal.
	started sync.Map
)

// standInRecord names the file in which a stand-in writes its arguments.
const standInRecord = "STAND_IN_RECORD"

func TestMain(m *testing.M) {
	if code, handled := proc.RunHelper(os.Args[1:]); handled {
		os.Exit(code)
	}
	if len(os.Args) > 1 && os.Args[1] == "wait" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "stand-in") {
		_ = os.WriteFile(os.Getenv(standInRecord), []byte(strings.Join(os.Args[1:], "|")), 0o600)
		os.Exit(0)
	}
	findPowerProgram = func(name string) (string, error) {
		if path, ok := standIns.Load(name); ok {
			return path.(string), nil
		}
		return "", fmt.Errorf("%s: %w", name, proc.ErrNotFound)
	}
	sendSignal = func(pid int, signal syscall.Signal) error {
		if _, ok := started.Load(pid); !ok {
			panic(fmt.Sprint("a signal for a process that no test started: ", pid))
		}
		return signalProcess(pid, signal)
	}
	os.Exit(m.Run())
}

// minion calls functions as a job does.
type minion struct {
	*testing.T
	functions []registry.Function
}

func newMinion(t *testing.T) minion { return minion{t, Functions()} }

func (m minion) find(name string) registry.Function {
	return m.functions[slices.IndexFunc(m.functions, func(f registry.Function) bool { return f.Name == name })]
}

func (m minion) try(name string, words ...string) (value.Value, error) {
	function := m.find(name)
	args, err := function.Bind(words)
	if err != nil {
		return nil, err
	}
	tree := proc.NewRunner(proc.Options{}).NewTree(m.Name())
	defer tree.Close()
	return function.Run(m.Context(), &registry.Call{Args: args, Tree: tree})
}

func (m minion) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m minion) call(name string, words ...string) value.Value {
	m.Helper()
	got, err := m.try(name, words...)
	m.must(err)
	return got
}

func (m minion) gives(want, name string, words ...string) {
	m.Helper()
	if got := value.Str(m.call(name, words...)); got != want {
		m.Errorf("%s %q:\n got %s\nwant %s", name, words, got, want)
	}
}

func (m minion) fails(want, name string, words ...string) {
	m.Helper()
	if got, err := m.try(name, words...); err == nil || !strings.Contains(err.Error(), want) {
		m.Errorf("%s %q: got %v, %v; want an error with %q", name, words, got, err, want)
	}
}

func TestTheRealHostAnswers(t *testing.T) {
	m := newMinion(t)
	for line, path := range map[string]string{
		"status.uptime": "seconds", "status.loadavg": "15-min", "status.meminfo": "MemTotal:value", "status.cpuinfo": "processor",
		"status.cpustats": "cpu:idle", "status.netdev": "lo:tx_bytes", "status.nproc": "", "status.version": "", "status.diskusage": "",
		"disk.usage": "", "disk.percent": "", "disk.inodeusage": "", "network.interfaces": "", "network.get_hostname": "",
		"network.ip_addrs include_loopback=True cidr=127.0.0.0/8": "0", "ps.get_pid_list": "0", "ps.top 1 0.01": "0:mem:rss",
		"ps.cpu_percent 0.01 per_cpu=True": "0", "ps.num_cpus": "", "ps.virtual_memory": "available", "ps.swap_memory": "percent",
		"ps.boot_time": "", "ps.disk_partitions all=True": "0:mountpoint", "ps.disk_usage " + t.TempDir(): "total",
	} {
		name, rest, _ := strings.Cut(line, " ")
		words := strings.Fields(rest)
		if name == "ps.disk_usage" {
			words = []string{rest}
		}
		got, err := m.try(name, words...)
		if errors.Is(err, errors.ErrUnsupported) && runtime.GOOS != "linux" {
			continue
		}
		// Wine may lack the calls behind these.
		if err != nil && runtime.GOOS == "windows" && os.Getenv("WINEPREFIX") != "" &&
			slices.Contains([]string{"network.interfaces", "network.ip_addrs", "ps.swap_memory", "ps.cpu_percent"}, name) {
			t.Logf("%s is not tested: %v", line, err)
			continue
		}
		found := err == nil && value.Truthy(got)
		if found && path != "" {
			_, found = value.Traverse(got, path, "")
		}
		if !found {
			t.Errorf("%s: got %v, %v", line, got, err)
		} else if _, err := value.Pack(got); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	if busy := m.call("ps.cpu_percent", "0.01").(value.Float); busy < 0 || busy > 100 {
		t.Errorf("the processors are %v%% busy", busy)
	}
	m.fails("interval", "ps.cpu_percent", "0")
	m.fails("interval", "ps.top", "interval=1e9")
	m.fails("%Q", "ps.boot_time", "%Q")
}

func TestFiguresAndFormats(t *testing.T) {
	boot := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	formatted, _ := strftime("%Y-%m-%d %T 100%% Jan", boot)
	before, after := parseCPUTimes("cpu 9 9 9 9 9 9 9 9\ncpu0 0 0 0 0 0 0 0 0\ncpu1 5 0 0 5 0 0 0 0\n"), parseCPUTimes("cpu0 1 0 0 1 1 0 0 0 1 0\ncpu1 12 0 0 5 0 0 0 0\n")
	stat, _ := parseProcessStat("7 (a) b) S 1 7 7 0 -1 0 0 0 0 0 150 50 0 0 20 -5 3 0 200 4096 2 0")
	for _, c := range [][2]string{
		{formatted, "2020-01-02 03:04:05 100% Jan"},
		{value.Str(uptimeReport(boot, boot.Add(26*time.Hour+5*time.Minute))), "{'seconds': 93900, 'since_iso': '2020-01-02T03:04:05', 'since_t': 1577934245, 'days': 1, 'time': '2:05'}"},
		{value.Str(busyShare(before, after, true)), "[33.3, 100.0]"},
		{value.Str(busyShare(before, after, false)), "80.0"},
		{value.Str(parseMeminfo("MemTotal:  12 kB\nHugePages_Free: 0\n")), "{'MemTotal': {'value': '12', 'unit': 'kB'}, 'HugePages_Free': {'value': '0'}}"},
		{value.Str(parseCPUInfo("model name\t: a: b\n\nflags\t: x y\n")), "{'model name': 'a: b', 'flags': ['x', 'y']}"},
		{value.Str(parseCPUStats("cpu 1 2 3\nintr 5 2 3\nctxt 9\n")), "{'cpu': {'user': 1, 'nice': 2, 'system': 3}, 'intr': {'total': 5, 'irqs': [2, 3]}, 'ctxt': 9}"},
		{value.Str(parseNetdev("Inter-| Receive\n eth0:123456789 2\n")), "{'eth0': {'iface': 'eth0', 'rx_bytes': 123456789, 'rx_packets': 2}}"},
		{fmt.Sprintln(stat.name, stat.status, stat.parent, stat.userTime, stat.nice, stat.threads, stat.created, stat.rss), "a) b sleeping 1 1.5 -5 3 2 2\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s\nwant %s", c[0], c[1])
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("cpu0 1 2 3 4 5 6 7 8\nintr 1\na: 1 kB\n/dev/a /b\\040c ext4 rw 0 0\n1 (a) S")
	f.Add("10.0.0.0/255.0.0.0")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) *value.Map{parseMeminfo, parseCPUInfo, parseCPUStats, parseNetdev} {
			if _, err := value.Pack(parse(text)); err != nil {
				t.Error(err)
			}
		}
		parseCPUTimes(text)
		parseMounts(text)
		_, _ = parseProcessStat(text)
		_, _ = parseSubnets([]string{text})
		_, _ = parseSignal(text)
		_, _ = strftime(text, time.Time{})
	})
}
