package ps

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/module/status"
	"brine/minion/internal/system/machine"
	"brine/minion/internal/system/mounts"
	"brine/minion/internal/system/processes"
)

// started holds the only pids that tests can signal.
var started sync.Map

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "wait" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}
	moduletest.Main(m)
}

func newBed(t *testing.T) *moduletest.Bed {
	return moduletest.New(t, status.Module(mounts.Host), system{mounts.Host, func(pid int, signal syscall.Signal) error {
		if _, ok := started.Load(pid); !ok {
			t.Fatal("a signal for a process that no test started: ", pid)
		}
		return processes.Signal(pid, signal)
	}}.module())
}

// startChild starts a process with a random name and argument, which only waits.
func startChild(t *testing.T, b *moduletest.Bed) (child *exec.Cmd, name, argument string) {
	name, argument = rand.Text(), rand.Text()
	child = exec.Command(b.OwnProgram(name), "wait", argument)
	_, err := child.StdinPipe()
	moduletest.Must(t, err)
	moduletest.Must(t, child.Start())
	started.Store(child.Process.Pid, true)
	t.Cleanup(func() {
		started.Delete(child.Process.Pid)
		_ = child.Process.Kill()
		_ = child.Wait()
	})
	moduletest.Await(t, "the child", func() bool { return value.Truthy(b.Result("ps.pgrep", name)) })
	return child, name, argument
}

func TestFindingAndKilling(t *testing.T) {
	b := newBed(t)
	child, name, argument := startChild(t, b)
	pid := fmt.Sprint(child.Process.Pid)
	user, _ := value.Child(b.Result("ps.proc_info", pid), "username")
	b.Returns(fmt.Sprintf("{'ppid': %d}", os.Getpid()), "ps.proc_info", pid, "attrs=[ppid]")
	created, _ := value.Child(b.Result("ps.proc_info", pid), "create_time")
	if age := time.Since(time.Unix(int64(created.(value.Float)), 0)); age.Abs() > time.Minute {
		t.Errorf("the child is %v old", age)
	}
	b.Refuses("not an attribute", "ps.proc_info", pid, "attrs=colour")
	b.Returns("["+pid+"]", "ps.pgrep", name[2:], "user="+value.Str(user))
	b.Returns("["+pid+"]", "ps.pgrep", "(?i)^"+strings.ToLower(name), "pattern_is_regex=True")
	b.Returns("'"+pid+"'", "status.pid", "wait "+argument+"$")
	b.Returns("None", "ps.pkill", argument)
	b.Returns("None", "ps.pkill", name, "user=700001")
	b.Refuses("not known", "ps.pkill", name, "user=")
	b.Refuses("not a signal", "ps.pkill", name, "signal=LOUD")
	b.Returns("{'killed': ["+pid+"]}", "ps.pkill", argument, "full=True")
	if child.Wait() == nil {
		t.Error("the child ended by itself")
	}

	child, _, _ = startChild(t, b)
	b.Returns("True", "ps.kill_pid", fmt.Sprint(child.Process.Pid), "signal=kill")
	if child.Wait() == nil {
		t.Error("the child ended by itself")
	}
}

// newBed keeps a fault in these guards from signalling anything.
func TestGuards(t *testing.T) {
	b := newBed(t)
	for _, pid := range []string{"0", "-1", "-42", "4294967295", "4294967296"} {
		b.Refuses("pid must be", "ps.kill_pid", pid)
	}
	b.Refuses("empty", "ps.pkill", "")
	b.Refuses("empty", "ps.pkill", " ", "full=True")
}

func TestPkillSparesTheMinion(t *testing.T) {
	b := newBed(t)
	const marker = "BRINE_TEST_NAME"
	if name := os.Getenv(marker); name != "" {
		b.Returns(fmt.Sprintf("[%d]", os.Getpid()), "ps.pgrep", name)
		b.Returns("None", "ps.pkill", name)
		return
	}
	name := rand.Text()
	child := exec.Command(b.OwnProgram(name), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"="+name)
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheRealHostAnswers(t *testing.T) {
	b := newBed(t)
	b.Reports("0", "ps.get_pid_list")
	b.Reports("0:mem:rss", "ps.top", "1", "0.01")
	b.Reports("0", "ps.cpu_percent", "0.01", "per_cpu=True")
	b.Reports("", "ps.num_cpus")
	b.Reports("available", "ps.virtual_memory")
	b.Reports("percent", "ps.swap_memory")
	b.Reports("", "ps.boot_time")
	b.Reports("0:mountpoint", "ps.disk_partitions", "all=True")
	b.Reports("total", "ps.disk_usage", b.Dir)
	if busy := b.Result("ps.cpu_percent", "0.01").(value.Float); busy < 0 || busy > 100 {
		t.Errorf("the processors are %v%% busy", busy)
	}
	b.Refuses("interval", "ps.cpu_percent", "0")
	b.Refuses("interval", "ps.top", "interval=1e9")
	b.Refuses("%Q", "ps.boot_time", "%Q")
}

func TestBusyShare(t *testing.T) {
	before := []machine.CPUTime{{}, {Idle: 5, Total: 10}}
	after := []machine.CPUTime{{Idle: 2, Total: 3}, {Idle: 5, Total: 17}}
	for perCPU, want := range map[bool]string{true: "[33.3, 100.0]", false: "80.0"} {
		if got := value.Str(busyShare(before, after, perCPU)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzParseSignal(f *testing.F) {
	f.Add("-9")
	f.Fuzz(func(t *testing.T, text string) {
		if signal, err := processes.ParseSignal(text); err == nil && (signal < 0 || signal > 128) {
			t.Errorf("%q was read as %d", text, signal)
		}
	})
}
