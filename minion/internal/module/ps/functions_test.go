package host

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"brine/internal/value"
)

// program returns the test's own program under another name.
func (m minion) program(name string) string {
	self, err := os.Executable()
	m.must(err)
	path := filepath.Join(m.TempDir(), name+filepath.Ext(self))
	if runtime.GOOS == "windows" || os.Link(self, path) != nil {
		content, err := os.ReadFile(self)
		m.must(err)
		m.must(os.WriteFile(path, content, 0o700))
	}
	return path
}

func (m minion) eventually(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatal("gave up waiting for " + what)
		}
	}
}

// child starts a process with a random name and argument, which only waits.
func (m minion) child() (child *exec.Cmd, name, argument string) {
	name, argument = rand.Text(), rand.Text()
	child = exec.Command(m.program(name), "wait", argument)
	_, err := child.StdinPipe()
	m.must(err)
	m.must(child.Start())
	started.Store(child.Process.Pid, true)
	m.Cleanup(func() {
		started.Delete(child.Process.Pid)
		_ = child.Process.Kill()
		_ = child.Wait()
	})
	m.eventually("the child", func() bool { return value.Truthy(m.call("ps.pgrep", name)) })
	return child, name, argument
}

func TestFindingAndKilling(t *testing.T) {
	m := newMinion(t)
	child, name, argument := m.child()
	pid := fmt.Sprint(child.Process.Pid)
	user, _ := value.Child(m.call("ps.proc_info", pid), "username")
	m.gives(fmt.Sprintf("{'ppid': %d}", os.Getpid()), "ps.proc_info", pid, "attrs=[ppid]")
	created, _ := value.Child(m.call("ps.proc_info", pid), "create_time")
	if age := time.Since(time.Unix(int64(created.(value.Float)), 0)); age.Abs() > time.Minute {
		t.Errorf("the child is %v old", age)
	}
	m.fails("not an attribute", "ps.proc_info", pid, "attrs=colour")
	m.gives("["+pid+"]", "ps.pgrep", name[2:], "user="+value.Str(user))
	m.gives("["+pid+"]", "ps.pgrep", "(?i)^"+strings.ToLower(name), "pattern_is_regex=True")
	m.gives(pid, "status.pid", "wait "+argument+"$")
	m.gives("None", "ps.pkill", argument)
	m.gives("None", "ps.pkill", name, "user=700001")
	m.fails("not known", "ps.pkill", name, "user=")
	m.fails("not a signal", "ps.pkill", name, "signal=LOUD")
	m.gives("{'killed': ["+pid+"]}", "ps.pkill", argument, "full=True")
	if child.Wait() == nil {
		t.Error("the child ended by itself")
	}

	child, _, _ = m.child()
	m.gives("True", "ps.kill_pid", fmt.Sprint(child.Process.Pid), "signal=kill")
	if child.Wait() == nil {
		t.Error("the child ended by itself")
	}
}

// TestMain keeps a fault in these guards from signalling anything.
func TestGuards(t *testing.T) {
	m := newMinion(t)
	for _, pid := range []string{"0", "-1", "-42", "4294967295", "4294967296"} {
		m.fails("pid must be", "ps.kill_pid", pid)
	}
	m.fails("empty", "ps.pkill", "")
	m.fails("empty", "ps.pkill", " ", "full=True")
}

func TestPkillSparesTheMinion(t *testing.T) {
	m := newMinion(t)
	const marker = "BRINE_TEST_NAME"
	if name := os.Getenv(marker); name != "" {
		m.gives(fmt.Sprintf("[%d]", os.Getpid()), "ps.pgrep", name)
		m.gives("None", "ps.pkill", name)
		return
	}
	name := rand.Text()
	child := exec.Command(m.program(name), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"="+name)
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
