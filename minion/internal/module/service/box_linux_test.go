//go:build box

package service

import (
	"os"
	"strconv"
	"testing"

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/services"
)

func inBox(t *testing.T) host {
	moduletest.InBox(t)
	return host{t, system{detect: services.Detect}}
}

func (h host) writeUnit(name, settings string) {
	h.write("/etc/systemd/system/"+name+".service", "[Service]\n"+settings+"\n[Install]\nWantedBy=multi-user.target\n")
}

func (h host) exerciseRealDaemons() {
	for _, name := range []string{"php8.2-fpm", "icinga2"} {
		h.exercise(name)
		h.sh("[ ! -d /run/systemd/system ] || systemctl reset-failed") // clears the count of starts, which has a limit
		h.expect("start "+name, "True")
		h.expect("reload "+name, "True")
		h.expect("stop "+name, "True")
	}
}

func TestSystemdWithRealDaemons(t *testing.T) {
	h := inBox(t)
	h.exerciseRealDaemons()
	h.exerciseMissing()
	h.expect("available getty@", "True")
	h.expect("available getty@tty9", "True")
	h.expect("available no-such@", "False")
	h.expect("status getty@*", "{'getty@': False}")
	h.expect("status dbus.socket", "True")
}

func TestSystemdFindsANewInitScript(t *testing.T) {
	h := inBox(t)
	h.installTalker("/etc", "talker")
	defer h.sh("update-rc.d -f talker remove; rm /etc/init.d/talker; systemctl daemon-reload")
	h.exercise("talker")
}

func TestSystemdFailureSaysWhyAndAChangedUnitIsReread(t *testing.T) {
	h := inBox(t)
	// Enabled, so that systemd keeps the old text loaded.
	h.writeUnit("flaky", "Type=oneshot\nExecStart=/bin/sh -c 'exit 7'")
	h.expect("enable flaky", "True")
	h.expectError("start flaky", "status=7")
	h.writeUnit("flaky", "ExecStart=/bin/sleep 1000")
	h.expect("restart flaky", "True")
	h.expect("status flaky", "True")
	h.expectError("reload flaky", "not applicable")

	h.sh("rm /etc/systemd/system/flaky.service; systemctl daemon-reload")
	h.expect("stop flaky", "True")
	h.expect("status flaky", "False")
}

func TestSystemdMasksWaitsAndRoots(t *testing.T) {
	h := inBox(t)
	h.write("/usr/lib/systemd/system/slow.service", "[Service]\nType=oneshot\nExecStart=/bin/sleep 1000\n")
	h.sh("systemctl mask slow; systemctl mask --runtime slow")
	h.expectError("start slow unmask=True", "masked")
	h.expect("start slow unmask_runtime=True no_block=True", "True")
	h.expectError("start slow timeout=0.3", "timed out")
	h.expect("stop slow", "True")

	root := t.TempDir()
	h.write(root+"/etc/systemd/system/inner.service",
		"[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n")
	h.expect("get_all root="+root, "['inner']")
	h.expect("enable inner root="+root, "True")
	h.expect("enabled inner root="+root, "True")
	h.expect("enabled inner", "False")
}

// The test runs itself again as a unit, which stops itself.
func TestSystemdOwnUnitUnderAnotherName(t *testing.T) {
	h := inBox(t)
	if os.Getenv("AS_UNIT") != "" {
		h.asDaemon().expect("restart agent.service", "'restarted'")
		h.asDaemon().expect("stop agent", "True")
		h.write("/run/agent-answered", "")
		moduletest.Await(h.T, "the stop", func() bool { return false })
	}
	self, _ := os.Executable()
	h.sh("systemd-run --unit=agent --wait -E BRINE_IN_BOX=1 -E AS_UNIT=1 " + self + " -test.run=" + t.Name())
	if !exists("/run/agent-answered") {
		t.Error("the unit was stopped before its job ended")
	}
}

func TestSysvinitWithRealDaemons(t *testing.T) {
	h := inBox(t)
	// Without this folder, Debian's tools act as on a host without systemd.
	h.sh("systemctl stop php8.2-fpm icinga2; mv /run/systemd/system /run/systemd/hidden")
	defer h.sh("mv /run/systemd/hidden /run/systemd/system")
	h.exerciseRealDaemons()
	h.exerciseTalker(h.installTalker("/etc", "talker"))

	h.write("/run/talker.pid", strconv.Itoa(os.Getpid())+"\n")
	h.asDaemon().expect("restart talker", "'restarted'")
	h.sh("update-rc.d -f talker remove; rm -r /etc/init.d/talker /etc/init.d/.talker /run/talker.pid")
}

func (h host) sh(script string) {
	h.Helper()
	moduletest.New(h.T).Sh(script)
}
