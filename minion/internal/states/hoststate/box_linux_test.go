//go:build box

package hoststate

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/hoststate/hosttest"
)

type box struct {
	hosttest.Host
}

func inBox(t *testing.T, functions []oldstate.Function) box {
	if os.Getenv("BRINE_IN_BOX") != "1" {
		t.Skip("this changes the host; run it with test/beds/run-package-tests")
	}
	return box{hosttest.New(t, func(string) []oldstate.Function { return functions })}
}

// sh runs a script in the test's folder.
func (b box) sh(script string) string {
	b.T.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = b.Dir
	output, err := command.CombinedOutput()
	if err != nil {
		b.T.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (b box) prints(script, want string) {
	b.T.Helper()
	if got := b.sh(script); got != want {
		b.T.Errorf("%s:\n got %s\nwant %s", script, got, want)
	}
}

func TestUsersAndGroups(t *testing.T) {
	const user, group = "user.present", "group.present"
	b := inBox(t, Functions())
	b.Converge(group, "name: crew\ngid: 3001\nmembers: [daemon, bin]")
	b.Converge(group, "name: crew\ngid: 3002\naddusers: [sys]\ndelusers: [bin]")
	b.prints("getent group crew", "crew:x:3002:daemon,sys")
	b.Fails(b.Apply(group, "name: twin\ngid: 3002"), "already exists")
	b.Fails(b.Apply(group, "name: crew\naddusers: [none]"), "does not exist")

	b.Gives(b.Converge(user, "name: ann\nuid: 3000\ngroups: [crew]\noptional_groups: [audio, none]\nshell: /bin/bash\nfullname: Zoë\nroomnumber: 12\n"+
		"password: $6$salt$hash\ndate: 19000\nmindays: 1\nmaxdays: 30\nwarndays: 5\ninactdays: 2\nexpire: 40000"),
		"{'gid': 3000, 'groups': ['ann', 'audio', 'crew'], 'home': '/home/ann', 'name': 'ann', 'passwd': 'x', 'shell': '/bin/bash', 'uid': 3000, "+
			"'fullname': 'Zoë', 'roomnumber': '12', 'workphone': '', 'homephone': '', 'other': '', 'password': 'XXX-REDACTED-XXX', "+
			"'date': 19000, 'mindays': 1, 'maxdays': 30, 'warndays': 5, 'inactdays': 2, 'expire': 40000}")
	b.Gives(b.Converge(user, "name: ann\npassword_lock: True\nexpire: -1"), "{'expire': -1, 'passwd': 'XXX-REDACTED-XXX'}")
	b.prints("getent shadow ann", "ann:!$6$salt$hash:19000:1:30:5:2::")
	b.Converge(user, "name: ann\npassword_lock: False")

	result := b.Converge(user, "name: ann\npassword: 'top: secret'\nhash_password: True\ndate: 19000")
	b.Gives(result, "{'passwd': 'XXX-REDACTED-XXX'}")
	b.prints(`perl -e '$hash = (getpwnam "ann")[1]; print crypt("top: secret", $hash) eq $hash'`, "1")
	b.Converge(user, "name: ann\npassword: other\nhash_password: True\npassword_lock: True")
	b.Converge(user, "name: ann\nempty_password: True")
	b.prints("getent shadow ann | cut -d: -f2", "")

	b.Gives(b.Converge(user, "name: ann\nuid: 3005\ngid: crew\nallow_uid_change: True\nallow_gid_change: True\ngroups: [video]\nhome: /srv/homes/ann\nfullname: --help"),
		"{'gid': 3002, 'groups': ['crew', 'video'], 'home': '/srv/homes/ann', 'uid': 3005, 'fullname': '--help'}")
	b.prints("stat -c '%U %G' /srv/homes/ann /srv/homes", "ann crew\nroot root")
	b.Converge(user, "name: ann\ngroups: [audio]\nremove_groups: False")
	b.prints("id -Gn ann", "crew audio video")
	b.Fails(b.Apply("group.absent", "name: crew"), "primary group")
	b.Gives(b.Converge("user.absent", "name: ann\npurge: True"), "{'ann': 'removed'}")
	b.sh("test ! -e /srv/homes/ann")

	b.Converge(user, "name: ann\nusergroup: True\nsystem: True\ncreatehome: False")
	b.prints("id -gn ann; test $(id -u ann) -lt 1000", "ann")
	b.Gives(b.Converge("user.absent", "name: ann"), "{'ann group': 'removed', 'ann': 'removed'}")
	b.Converge("group.absent", "name: crew")
	b.Gives(b.Apply(user, "name: nobody"), "{}")
}

func TestServices(t *testing.T) {
	const running, up, path = "service.running", "{'tiny': True}", "/etc/systemd/system/tiny.service"
	b := inBox(t, Functions())
	write := func(settings string) {
		b.sh("printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\n" + settings + "\n[Install]\nWantedBy=multi-user.target\n' >" + path)
	}
	t.Cleanup(func() {
		b.sh("systemctl disable --now tiny; rm " + path + "; systemctl daemon-reload; systemctl reset-failed")
	})
	const command = "ps -o args= -p $(systemctl show --value -p MainPID tiny)"

	b.Predicts(b.Test(running, "name: tiny"), up)
	b.Fails(b.Apply(running, "name: tiny"), "there is no service")
	write("Type=exec\nExecStart=/bin/sleep 1001")
	b.Gives(b.Converge(running, "name: tiny\nenable: True"), up)
	b.prints("systemctl is-enabled tiny; "+command, "enabled\n/bin/sleep 1001")
	b.Fails(b.React(running, "name: tiny\nreload: True", false), "cannot reload tiny")

	write("Type=exec\nExecStart=/bin/sleep 1002")
	b.Gives(b.React(running, "name: tiny\nreload: True\nforce: True", false), up)
	b.prints(command, "/bin/sleep 1002")
	write("Type=exec\nExecStart=/bin/sleep 1003\nExecReload=/bin/touch " + b.Dir + "/reloaded")
	b.Gives(b.React(running, "name: tiny\nreload: True", false), up)
	b.prints("test -e reloaded; "+command, "/bin/sleep 1002")
	b.Gives(b.React(running, "name: tiny", false), up)
	b.prints(command, "/bin/sleep 1003")
	b.Converge("service.dead", "name: tiny\nenable: False")
	b.prints("systemctl is-enabled tiny || systemctl is-active tiny || true", "disabled\ninactive")

	write("ExecStart=/bin/false")
	b.Fails(b.Apply(running, "name: tiny\ninit_delay: 1"), "started but is not running")

	b.sh("printf '[Service]\nExecStart=/bin/sleep 1004\n' >/lib/systemd/system/fixed.service; systemctl mask fixed")
	t.Cleanup(func() { b.sh("systemctl stop fixed; rm /lib/systemd/system/fixed.service") })
	b.Fails(b.Apply(running, "name: fixed"), "masked")
	b.Converge(running, "name: fixed\nunmask: True")
	b.sh("systemctl mask --runtime fixed")
	b.Converge(running, "name: fixed\nunmask_runtime: True")
	b.Warns(b.Apply("service.disabled", "name: fixed"), "static")
}

func TestSettings(t *testing.T) {
	b := inBox(t, Functions())
	// The box has its own network, and may set only that.
	const ports = "name: net.ipv4.ip_local_port_range\nvalue: "
	b.Converge("sysctl.present", ports+"20000 30000")
	b.Fails(b.Apply("sysctl.present", ports+"many"), "kernel refused")
	b.prints("sysctl -n net.ipv4.ip_local_port_range; cat /etc/sysctl.d/99-salt.conf", "20000\t30000\nnet.ipv4.ip_local_port_range = 20000 30000")

	b.Converge("host.present", "name: db.test\nip: 127.0.0.7")
	b.prints("getent hosts db.test | xargs", "127.0.0.7 db.test")
	b.Converge("host.absent", "name: db.test\nip: 127.0.0.7")

	const truth = "name: truth\nlink: /usr/local/bin/truth\n"
	b.Converge("alternatives.install", truth+"path: /bin/true\npriority: 2")
	b.Converge("alternatives.install", truth+"path: /bin/false\npriority: 3")
	b.Converge("alternatives.install", truth+"path: /bin/false\npriority: 1")
	b.Converge("alternatives.set", "name: truth\npath: /bin/false")
	b.sh("! truth")
	b.Gives(b.Converge("alternatives.remove", "name: truth\npath: /bin/false"), "{'removed': '/bin/false', 'path': '/bin/true'}")
	b.Converge("alternatives.remove", "name: truth\npath: /bin/true")

	b.Gives(b.Converge("timezone.system", "name: Asia/Tokyo"), "{'timezone': 'Asia/Tokyo'}")
	b.prints("date +%z; cat /etc/timezone", "+0900\nAsia/Tokyo")
	b.Converge("timezone.system", "name: Etc/UTC")
}
