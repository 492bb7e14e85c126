//go:build box

package account

import (
	"os"
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestLifeOfAUser(t *testing.T) {
	b := moduletest.InBox(t, Module())
	b.Returns("True", "group.add", "crew", "3001")
	b.Refuses("'none' does not exist", "user.add", "ann", "groups=crew,none")
	b.Returns("{}", "user.info", "ann")
	b.Returns("True", "user.add", "ann", "3000", "groups=crew", "shell=/bin/bash", "fullname=Zoë $(id) O'Neil",
		"roomnumber=12")
	b.Sh(`test "$(getent passwd ann)" = "ann:x:3000:3000:Zoë \$(id) O'Neil,12:/home/ann:/bin/bash"; touch /home/ann/kept`)
	b.Refuses("already exists", "user.add", "ann")
	b.Refuses("not unique", "user.add", "twin", "3000")
	b.Returns("True", "user.add", "twin", "3000", "crew", "unique=False", "createhome=False", "nologinit=True")
	b.Sh(`test "$(id -u twin) $(id -gn twin)" = "3000 crew"; test ! -e /home/twin; userdel twin`)

	b.Returns("True", "user.chgroups", "ann", "audio", "append=True")
	b.Returns("['ann', 'audio', 'crew']", "user.list_groups", "ann")
	b.Returns("True", "user.chgroups", "ann", "[]")
	b.Returns("True", "user.chuid", "ann", "3005")
	b.Returns("True", "user.chgid", "ann", "crew")
	b.Returns("True", "user.chshell", "ann", "/bin/sh")
	b.Returns("True", "user.chfullname", "ann", "--help")
	b.Returns("True", "user.chhome", "ann", "/home/moved", "persist=True")
	b.Returns("True", "user.rename", "ann", "anne")
	b.Sh(`test -f /home/moved/kept; test ! -e /home/ann`)
	const anne = "{'gid': 3001, 'groups': ['crew'], 'home': '/home/moved', 'name': 'anne', 'passwd': 'x', 'shell': '/bin/sh', 'uid': 3005, " +
		"'fullname': '--help', 'roomnumber': '12', 'workphone': '', 'homephone': '', 'other': ''}"
	b.Returns(anne, "user.info", "anne")
	lists(b, anne, "user.getent")
	lists(b, "'anne'|'root'", "user.list_users")
	b.Returns("'crew'", "user.primary_group", "anne")

	b.Refuses("primary group", "group.delete", "crew")
	b.Returns("True", "user.delete", "anne", "remove=True")
	b.Refuses("does not exist", "user.delete", "anne")
	b.Sh(`test ! -e /home/moved; groupdel crew; groupdel ann`)
}

func TestLifeOfAGroup(t *testing.T) {
	b := moduletest.InBox(t, Module())
	b.Returns("True", "group.add", "svc", "system=True")
	b.Returns("True", "user.add", "svc", "groups=svc", "system=True", "createhome=False")
	b.Sh(`test $(id -u svc) -lt 1000; test $(id -g svc) -lt 1000; test $(id -gn svc) = svc; userdel svc`)

	b.Returns("True", "group.add", "team")
	b.Refuses("already exists", "group.add", "team")
	b.Refuses("already exists", "group.chgid", "team", "0")
	b.Returns("True", "group.chgid", "team", "3100")
	b.Returns("True", "group.members", "team", "daemon,bin")
	b.Returns("True", "group.adduser", "team", "sys")
	b.Returns("True", "group.deluser", "team", "bin")
	b.Refuses("'none' does not exist", "group.adduser", "team", "none")
	b.Returns("{'name': 'team', 'passwd': 'x', 'gid': 3100, 'members': ['daemon', 'sys']}", "group.info", "team")
	b.Returns("True", "group.members", "team", "")
	lists(b, "'gid': 3100, 'members': []", "group.getent")
	b.Returns("True", "group.delete", "team")
	b.Returns("{}", "group.info", "team")
}

func TestAnotherRoot(t *testing.T) {
	b, dir := moduletest.InBox(t, Module()), t.TempDir()
	b.Sh("mkdir " + dir + "/etc; cd /etc; cp passwd shadow group gshadow login.defs " + dir + "/etc")
	b.Returns("True", "user.add", "guest", "createhome=False", "root="+dir)
	b.Returns("True", "group.adduser", "audio", "guest", "root="+dir)
	b.Returns("['audio', 'guest']", "user.list_groups", "guest", "root="+dir)
	b.Returns("{}", "user.info", "guest")
}

func TestUsersOfOtherNameServicesAreSeen(t *testing.T) {
	b := moduletest.InBox(t, Module())
	if _, err := os.Stat("/var/lib/extrausers"); err != nil {
		t.Skip("add libnss-extrausers to BOX_PACKAGES")
	}
	b.Sh(`sed -i.saved -E 's/^(passwd|group):.*/& extrausers/' /etc/nsswitch.conf; cd /var/lib/extrausers
		echo 'remote:x:4000:4000::/nonexistent:/bin/sh' >passwd
		printf 'remote:x:4000:\ndomain users:x:4001:remote\n' >group`)
	defer b.Sh(`mv /etc/nsswitch.conf.saved /etc/nsswitch.conf`)
	lists(b, "'groups': ['domain users', 'remote']|'uid': 4000", "user.info", "remote")
	lists(b, "'remote'", "user.list_users")
	lists(b, "'members': ['remote']", "group.info", "domain users")
}
