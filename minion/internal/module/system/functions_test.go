package host

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"brine/minion/internal/registry"
)

func TestShutdownCommands(t *testing.T) {
	m := newMinion(t)
	spec := m.find("system.reboot").Spec
	check := func(line, want string) {
		t.Helper()
		words := strings.Fields(line)
		args, err := spec.Bind(words[2:])
		m.must(err)
		var argv []string
		request, err := readShutdown(&registry.Call{Args: args}, words[0])
		if request.reboot = words[1] == "reboot"; err == nil {
			argv, err = request.command(words[0])
		}
		if got := strings.Join(argv, " "); err == nil && got != want || err != nil && want != "" {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	defer standIns.Clear()
	standIns.Store("reboot", "REBOOT")
	check("linux reboot", "REBOOT")
	check("linux reboot 5", "")
	check("linux off", "")
	standIns.Store("shutdown", "SHUTDOWN")
	for line, want := range map[string]string{
		"linux reboot": "SHUTDOWN -r now", "linux reboot 5": "SHUTDOWN -r +5", "linux off +1": "SHUTDOWN -h +1",
		"freebsd off 3:30": "SHUTDOWN -p 03:30", "darwin off now": "SHUTDOWN -h now",
		"windows reboot": "SHUTDOWN /r /t 300 /f", "windows off now": "SHUTDOWN /s /t 5 /f",
		"windows off timeout=20 in_seconds=True message=bye": "SHUTDOWN /s /t 20 /f /c bye",
		"linux reboot -c": "", "linux reboot -1": "", "linux reboot 25:00": "", "linux reboot at_time=": "",
		"linux reboot 99999999999999": "", "linux reboot timeout=5": "", "windows off 3:30": "", "windows off force_close=False": "",
	} {
		check(line, want)
	}
}

func TestRebootStartsAfterTheJobHasEnded(t *testing.T) {
	m := newMinion(t)
	record := filepath.Join(t.TempDir(), "record")
	t.Setenv(standInRecord, record)
	standIns.Store("shutdown", m.program("stand-in"))
	defer standIns.Clear()
	defer func() { effectiveUser = os.Geteuid }()

	want, least := "/r|/t|5|/f", time.Duration(0)
	if runtime.GOOS != "windows" {
		want, least = "-r|now", powerDelay
		effectiveUser = func() int { return 1000 }
		m.fails("root", "system.reboot")
		effectiveUser = func() int { return 0 }
	}
	began := time.Now()
	m.call("system.reboot", "now")
	if _, err := os.Stat(record); err == nil && least > 0 {
		t.Error("the program ran during the job")
	}
	var got []byte
	m.eventually("the stand-in", func() bool {
		got, _ = os.ReadFile(record)
		return len(got) > 0
	})
	if waited := time.Since(began); string(got) != want || waited < least {
		t.Errorf("got %q after %v", got, waited)
	}
}
