//go:build box

package account

import (
	"os"
	"os/exec"
	"testing"
)

func inBox(t *testing.T) minion {
	if os.Getenv("BRINE_IN_BOX") != "1" {
		t.Skip("this changes the host; run it with test/beds/run-package-tests")
	}
	return minion{t, Functions()}
}

func sh(t *testing.T, script string) {
	t.Helper()
	if output, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", script, err, output)
	}
}

func TestLifeOfAUser(t *testing.T) {
	m := inBox(t)
	m.gives("True", "group.add", "crew", "3001")
	m.fails("'none' does not exist", "user.add", "ann", "groups=crew,none")
	m.gives("{}", "user.info", "ann")
	m.gives("True", "user.add", "ann", "3000", "groups=crew", "shell=/bin/bash", "fullname=Zoë $(id) O'Neil", "roomnumber=12")
	sh(t, `test "$(getent passwd ann)" = "ann:x:3000:3000:Zoë \$(id) O'Neil,12:/home/ann:/bin/bash"; touch /home/ann/kept`)
	m.fails("already exists", "user.add", "ann")
	m.fails("not unique", "user.add", "twin", "3000")
	m.gives("True", "user.add", "twin", "3000", "crew", "unique=False", "createhome=False", "nologinit=True")
	sh(t, `test "$(id -u twin) $(id -gn twin)" = "3000 crew"; test ! -e /home/twin; userdel twin`)

	m.gives("True", "user.chgroups", "ann", "audio", "append=True")
	m.gives("['ann', 'audio', 'crew']", "user.list_groups", "ann")
	m.gives("True", "user.chgroups", "ann", "[]")
	m.gives("True", "user.chuid", "ann", "3005")
	m.gives("True", "user.chgid", "ann", "crew")
	m.gives("True", "user.chshell", "ann", "/bin/sh")
	m.gives("True", "user.chfullname", "ann", "--help")
	m.gives("True", "user.chhome", "ann", "/home/moved", "persist=True")
	m.gives("True", "user.rename", "ann", "anne")
	sh(t, `test -f /home/moved/kept; test ! -e /home/ann`)
	const anne = "{'gid': 3001, 'groups': ['crew'], 'home': '/home/moved', 'name': 'anne', 'passwd': 'x', 'shell': '/bin/sh', 'uid': 3005, " +
		"'fullname': '--help', 'roomnumber': '12', 'workphone': '', 'homephone': '', 'other': ''}"
	m.gives(anne, "user.info", "anne")
	m.gives(anne, "user.getent")
	m.gives("'anne'|'root'", "user.list_users")
	m.gives("'crew'", "user.primary_group", "anne")

	m.fails("primary group", "group.delete", "crew")
	m.gives("True", "user.delete", "anne", "remove=True")
	m.fails("does not exist", "user.delete", "anne")
	sh(t, `test ! -e /home/moved; groupdel crew; groupdel ann`)
}

func TestLifeOfAGroup(t *testing.T) {
	m := inBox(t)
	m.gives("True", "group.add", "svc", "system=True")
	m.gives("True", "user.add", "svc", "groups=svc", "system=True", "createhome=False")
	sh(t, `test $(id -u svc) -lt 1000; test $(id -g svc) -lt 1000; test $(id -gn svc) = svc; userdel svc`)

	m.gives("True", "group.add", "team")
	m.fails("already exists", "group.add", "team")
	m.fails("already exists", "group.chgid", "team", "0")
	m.gives("True", "group.chgid", "team", "3100")
	m.gives("True", "group.members", "team", "daemon,bin")
	m.gives("True", "group.adduser", "team", "sys")
	m.gives("True", "group.deluser", "team", "bin")
	m.fails("'none' does not exist", "group.adduser", "team", "none")
	m.gives("{'name': 'team', 'passwd': 'x', 'gid': 3100, 'members': ['daemon', 'sys']}", "group.info", "team")
	m.gives("True", "group.members", "team", "")
	m.gives("'gid': 3100, 'members': []", "group.getent")
	m.gives("True", "group.delete", "team")
	m.gives("{}", "group.info", "team")
}

func TestAnotherRoot(t *testing.T) {
	m, dir := inBox(t), t.TempDir()
	sh(t, "mkdir "+dir+"/etc; cd /etc; cp passwd shadow group gshadow login.defs "+dir+"/etc")
	m.gives("True", "user.add", "guest", "createhome=False", "root="+dir)
	m.gives("True", "group.adduser", "audio", "guest", "root="+dir)
	m.gives("['audio', 'guest']", "user.list_groups", "guest", "root="+dir)
	m.gives("{}", "user.info", "guest")
}

func TestUsersOfOtherNameServicesAreSeen(t *testing.T) {
	m := inBox(t)
	if _, err := os.Stat("/var/lib/extrausers"); err != nil {
		t.Skip("add libnss-extrausers to BOX_PACKAGES")
	}
	sh(t, `sed -i.saved -E 's/^(passwd|group):.*/& extrausers/' /etc/nsswitch.conf; cd /var/lib/extrausers
		echo 'remote:x:4000:4000::/nonexistent:/bin/sh' >passwd
		printf 'remote:x:4000:\ndomain users:x:4001:remote\n' >group`)
	defer sh(t, `mv /etc/nsswitch.conf.saved /etc/nsswitch.conf`)
	m.gives("'groups': ['domain users', 'remote']|'uid': 4000", "user.info", "remote")
	m.gives("'remote'", "user.list_users")
	m.gives("'members': ['remote']", "group.info", "domain users")
}
