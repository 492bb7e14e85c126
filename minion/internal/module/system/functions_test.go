package system

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"brine/internal/function"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/power"
)

// standInRecord names the file in which a stand-in writes its arguments.
const standInRecord = "STAND_IN_RECORD"

func TestMain(m *testing.M) {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "stand-in") {
		_ = os.WriteFile(os.Getenv(standInRecord), []byte(strings.Join(os.Args[1:], "|")), 0o600)
		os.Exit(0)
	}
	moduletest.Main(m)
}

// hostWith finds only the stand-ins, so that no test can reach the real shutdown.
func hostWith(goos string, uid int, standIns map[string]string) power.Host {
	return power.Host{OS: goos, UID: uid, LookPath: func(name string) (string, error) {
		if path, ok := standIns[name]; ok {
			return path, nil
		}
		return "", fmt.Errorf("%s: %w", name, proc.ErrNotFound)
	}}
}

func TestShutdownCommands(t *testing.T) {
	standIns := map[string]string{}
	spec := newModule(power.Host{}).Functions.Find("system.reboot").Spec
	check := func(line, want string) {
		t.Helper()
		words := strings.Fields(line)
		args, err := spec.Bind(words[2:])
		moduletest.Must(t, err)
		var argv []string
		request, err := function.Struct[*powerArgs](args).request(words[0], words[1] == "reboot")
		if err == nil {
			argv, err = hostWith(words[0], 0, standIns).Command(request)
		}
		if got := strings.Join(argv, " "); err == nil && got != want || err != nil && want != "" {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	standIns["reboot"] = "REBOOT"
	check("linux reboot", "REBOOT")
	check("linux reboot 5", "")
	check("linux off", "")
	standIns["shutdown"] = "SHUTDOWN"
	for line, want := range map[string]string{
		"linux reboot": "SHUTDOWN -r now", "linux reboot 5": "SHUTDOWN -r +5", "linux off +1": "SHUTDOWN -h +1",
		"freebsd off 3:30": "SHUTDOWN -p 03:30", "darwin off now": "SHUTDOWN -h now",
		"windows reboot": "SHUTDOWN /r /t 300 /f", "windows off now": "SHUTDOWN /s /t 5 /f",
		"windows off timeout=20 in_seconds=True message=bye": "SHUTDOWN /s /t 20 /f /c bye",
		"linux reboot -c": "", "linux reboot -1": "", "linux reboot 25:00": "", "linux reboot at_time=": "",
		"linux reboot 99999999999999": "", "linux reboot timeout=5": "", "windows off 3:30": "",
		"windows off force_close=False": "",
	} {
		check(line, want)
	}
}

func TestRebootStartsAfterTheJobHasEnded(t *testing.T) {
	b := moduletest.New(t)
	record := filepath.Join(t.TempDir(), "record")
	t.Setenv(standInRecord, record)
	standIns := map[string]string{"shutdown": b.OwnProgram("stand-in")}

	want, least := "/r|/t|5|/f", time.Duration(0)
	if runtime.GOOS != "windows" {
		want, least = "-r|now", power.Delay
		b.Module = newModule(hostWith(runtime.GOOS, 1000, standIns))
		b.Refuses("root", "system.reboot")
	}
	b.Module = newModule(hostWith(runtime.GOOS, 0, standIns))
	began := time.Now()
	b.Result("system.reboot", "now")
	b.Tree.Close()
	if _, err := os.Stat(record); err == nil && least > 0 {
		t.Error("the program ran during the job")
	}
	var got []byte
	moduletest.Await(t, "the stand-in", func() bool {
		got, _ = os.ReadFile(record)
		return len(got) > 0
	})
	if waited := time.Since(began); string(got) != want || waited < least {
		t.Errorf("got %q after %v", got, waited)
	}
}
