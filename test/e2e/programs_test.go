//go:build unix

package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf16"

	"brine/jobs"
	"brine/test/rig"
)

func TestEveryProgramReportsItsVersion(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"master", "minion", "ctl"} {
		contains(t, expect(t, rig.Run(t, filepath.Join(bin, name), "--version"), 0).Stdout, name+" 0.")
		contains(t, expect(t, rig.Run(t, filepath.Join(bin, name), "--versions-report"), 0).Stdout, "Protocol: 1", "Go: go1.", "github.com/spf13/cobra: v")
		expect(t, rig.Run(t, filepath.Join(bin, name), "--no-such-flag"), 64, "--help")
	}
}

func TestSecondDaemonOnAStateFolderNamesTheFirst(t *testing.T) {
	fleet, minion := startPair(t)
	for _, first := range []*rig.Daemon{fleet.Master, minion} {
		expect(t, rig.Run(t, first.Command[0], "-c", first.Dir), 1, fmt.Sprintf("pid %d", first.PID()), first.State(""))
	}
	ping(t, fleet, "web1")
	expect(t, call(fleet, minion, "test.ping"), 0)
}

func TestTakenPortIsNamedWithItsSetting(t *testing.T) {
	fleet := startMaster(t)
	other := rig.New(t, bin, fmt.Sprintf("ret_port: %d", fleet.RetPort))
	expect(t, rig.Run(t, other.Program("master"), "-c", other.Master.Dir), 1, "address already in use", "ret_port")
}

func TestLogIsJSONWithoutATerminal(t *testing.T) {
	fleet := startMaster(t, "auto_acept: true")
	minion := fleet.NewMinion("web1", "log_file: logs/minion")
	fleet.Enrol(minion)
	contains(t, fleet.Master.Log(), "did you mean auto_accept")
	lines := append(rig.Lines(fleet.Master.LogFile()), rig.Lines(filepath.Join(minion.Dir, "logs", "minion"))...)
	contains(t, strings.Join(lines, "\n"), "master is ready", "minion is ready")
	for _, line := range lines {
		var entry struct {
			Level, Message string
			Time           time.Time
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Level == "" || entry.Message == "" || entry.Time.IsZero() {
			t.Errorf("%v in %s", err, line)
		}
	}
}

func TestConfigSavedOnWindowsMeansTheSame(t *testing.T) {
	fleet := startMaster(t, "auto_accept: true")
	wide := func(order binary.AppendByteOrder) func(string) string {
		return func(text string) string {
			var data []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
				data = order.AppendUint16(data, unit)
			}
			return string(data)
		}
	}
	for id, encode := range map[string]func(string) string{
		"crlf":     func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"bom":      func(text string) string { return "\ufeff" + text },
		"utf16-le": wide(binary.LittleEndian),
		"utf16-be": wide(binary.BigEndian),
	} {
		minion := fleet.NewMinion(id)
		rig.WriteFile(t, minion.ConfigFile(), encode(strings.Join(minion.Base, "\n")+"\ngrains:\n  site: Zürich\n"))
		fleet.Enrol(minion)
		equal(t, "the grain of "+id, full(fleet, id, "grains.get", "site")[id].Text(), "Zürich")
	}
}

func TestWrongConfigValueNamesFileAndLine(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin, "auto_accept: maybe")
	for _, args := range [][]string{{}, {"check"}} {
		expect(t, rig.Run(t, append([]string{fleet.Program("master"), "-c", fleet.Master.Dir}, args...)...), 78, fleet.Master.ConfigFile()+": line 5", "auto_accept")
	}
}

func TestFleetWorksUnderALongPath(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("this system limits the length of a socket's path")
	}
	deep := "root_dir: " + strings.Repeat("deep/", 40)
	fleet := rig.New(t, bin, deep, "auto_accept: true")
	fleet.Master.Launch()
	minion := fleet.NewMinion("web1", deep)
	minion.Start()
	minion.AwaitLog("attached to the master")
	ping(t, fleet, "web1")
	expect(t, call(fleet, minion, "test.ping"), 0)
}

func TestHangupReloadsAndKeepsTheOldConfigIfTheNewIsBad(t *testing.T) {
	fleet, minion := startPair(t)
	fleet.Master.Configure("nodegroups: {front: 'web*'}", "auto_accept: true", "session_lifetime: 1h")
	minion.Configure("grains: {role: web}")
	waiting := fleet.NewMinion("web2")
	waiting.Start()
	waiting.AwaitLog("waiting for the master")
	for _, daemon := range []*rig.Daemon{fleet.Master, minion} {
		daemon.Signal(syscall.SIGHUP)
		daemon.AwaitLog("reloaded the configuration")
	}
	contains(t, fleet.Master.Log(), `"keys":["session_lifetime"]`)
	fleet.AwaitConnected("web2", true)

	for _, daemon := range []*rig.Daemon{fleet.Master, minion} {
		daemon.Configure("grains: [unclosed")
		daemon.Signal(syscall.SIGHUP)
		daemon.AwaitLog("the old one stays")
	}
	equal(t, "the grains", fleet.MustCtl("-N", "front", "grains.get", "role", "default=none", "--out=txt", "-s"), "web1: web\nweb2: none\n")
	expect(t, call(fleet, minion, "test.ping"), 0)
	rig.Until(t, "the master has the new grain", func() bool { return fleet.Ctl("-G", "role:web", "test.ping").Status == 0 })
	equal(t, "sign-ins", fleet.Status("web1").SignIns, 1)
}

func TestTermStopsEitherDaemonInTimeAndSparesTheCommand(t *testing.T) {
	fleet, minion := startPair(t)
	pidFile := filepath.Join(t.TempDir(), "pid")
	jid := fleet.Async("web1", "cmd.run", "echo $$ >"+pidFile+"; for i in $(seq 2000); do echo tick; echo $i >>"+pidFile+".ticks; sleep 0.05; done")
	pid := awaitPID(t, pidFile)
	listen(t, fleet)
	// A daemon that is still there after 9 s gives up, and exits with 1.
	equal(t, "the minion's exit status", minion.Stop(), 0)
	equal(t, "the job's state", fleet.Job(jid).Targets["web1"].State, jobs.Running)
	ticks := len(rig.Lines(pidFile + ".ticks"))
	rig.Until(t, "the command goes on writing", func() bool { return len(rig.Lines(pidFile+".ticks")) > ticks+3 })
	equal(t, "whether the command lives", alive(pid), true)
	equal(t, "the master's exit status", fleet.Master.Stop(), 0)
}

func TestMinionCallUsesTheDaemonsSession(t *testing.T) {
	fleet, minion := startPair(t)
	equal(t, "the output", expect(t, call(fleet, minion, "cmd.run", "echo $PPID"), 0).Stdout, fmt.Sprintf("local:\n    %d\n", minion.PID()))
	equal(t, "sign-ins", fleet.Status("web1").SignIns, 1)

	fleet.Master.Stop()
	expect(t, call(fleet, minion, "cmd.run", "exit 3"), 1, "return code 3")
	fleet.Master.Start()
	var listed []struct{ JID, Origin string }
	rig.Until(t, "the master has both results", func() bool {
		listed = rig.Decode[[]struct{ JID, Origin string }](t, fleet.MustCtl("job", "list", "--out=json"))
		return len(listed) == 2
	})
	equal(t, "the origin", listed[0].Origin, "web1")
	equal(t, "the return code", *fleet.Job(listed[0].JID).Targets["web1"].Retcode, 3)
}

func TestMinionCallLocalNeedsNoDaemon(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, bin)
	minion := fleet.NewMinion("web1", "grains: {role: web}")
	expect(t, call(fleet, minion, "test.ping"), 69, "--local")
	equal(t, "the output", expect(t, call(fleet, minion, "--local", "grains.item", "id", "role", "--out=json", "--out-indent=-1"), 0).Stdout,
		`{"local": {"id": "web1", "role": "web"}}`+"\n")
	expect(t, call(fleet, minion, "--local", "cmd.run", "exit 3"), 1)
	expect(t, call(fleet, minion, "--local", "--retcode-passthrough", "cmd.run", "exit 3"), 3)
	contains(t, expect(t, call(fleet, minion, "--local", "minion.restart"), 1).Stdout, "leave out --local")
}
