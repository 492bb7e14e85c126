//go:build box

package service

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestServices(t *testing.T) {
	const up, path = "{'tiny': True}", "/etc/systemd/system/tiny.service"
	b := moduletest.InBox(t, Module(Options{}))
	write := func(settings string) {
		b.Sh("printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\n" + settings + "\n[Install]\nWantedBy=multi-user.target\n' >" + path)
	}
	t.Cleanup(func() {
		b.Sh("systemctl disable --now tiny; rm " + path + "; systemctl daemon-reload; systemctl reset-failed")
	})
	const command = "ps -o args= -p $(systemctl show --value -p MainPID tiny)"

	b.Predicts(b.Test(running, "name: tiny"), up)
	b.Fails(b.Apply(running, "name: tiny"), "there is no service")
	write("Type=exec\nExecStart=/bin/sleep 1001")
	b.Gives(b.Converge(running, "name: tiny\nenable: True"), up)
	b.Prints("systemctl is-enabled tiny; "+command, "enabled\n/bin/sleep 1001")
	b.Fails(b.React(running, "name: tiny\nreload: True", false), "cannot reload tiny")

	write("Type=exec\nExecStart=/bin/sleep 1002")
	b.Gives(b.React(running, "name: tiny\nreload: True\nforce: True", false), up)
	b.Prints(command, "/bin/sleep 1002")
	write("Type=exec\nExecStart=/bin/sleep 1003\nExecReload=/bin/touch " + b.Dir + "/reloaded")
	b.Gives(b.React(running, "name: tiny\nreload: True", false), up)
	b.Prints("test -e reloaded; "+command, "/bin/sleep 1002")
	b.Gives(b.React(running, "name: tiny", false), up)
	b.Prints(command, "/bin/sleep 1003")
	b.Converge("service.dead", "name: tiny\nenable: False")
	b.Prints("systemctl is-enabled tiny || systemctl is-active tiny || true", "disabled\ninactive")

	write("ExecStart=/bin/false")
	b.Fails(b.Apply(running, "name: tiny\ninit_delay: 1"), "started but is not running")

	b.Sh("printf '[Service]\nExecStart=/bin/sleep 1004\n' >/lib/systemd/system/fixed.service; systemctl mask fixed")
	t.Cleanup(func() { b.Sh("systemctl stop fixed; rm /lib/systemd/system/fixed.service") })
	b.Fails(b.Apply(running, "name: fixed"), "masked")
	b.Converge(running, "name: fixed\nunmask: True")
	b.Sh("systemctl mask --runtime fixed")
	b.Converge(running, "name: fixed\nunmask_runtime: True")
	b.Warns(b.Apply("service.disabled", "name: fixed"), "static")
}
