//go:build box

package account

import (
	"testing"

	"brine/minion/internal/module/moduletest"
)

func TestUsersAndGroups(t *testing.T) {
	b := moduletest.InBox(t, Module())
	b.Converge(group, "name: crew\ngid: 3001\nmembers: [daemon, bin]")
	b.Converge(group, "name: crew\ngid: 3002\naddusers: [sys]\ndelusers: [bin]")
	b.Prints("getent group crew", "crew:x:3002:daemon,sys")
	b.Fails(b.Apply(group, "name: twin\ngid: 3002"), "already exists")
	b.Fails(b.Apply(group, "name: crew\naddusers: [none]"), "does not exist")

	b.Gives(b.Converge(user,
		"name: ann\nuid: 3000\ngroups: [crew]\noptional_groups: [audio, none]\nshell: /bin/bash\nfullname: Zoë\nroomnumber: 12\n"+
			"password: $6$salt$hash\ndate: 19000\nmindays: 1\nmaxdays: 30\nwarndays: 5\ninactdays: 2\nexpire: 40000"),
		"{'gid': 3000, 'groups': ['ann', 'audio', 'crew'], 'home': '/home/ann', 'name': 'ann', 'passwd': 'x', 'shell': '/bin/bash', 'uid': 3000, "+
			"'fullname': 'Zoë', 'roomnumber': '12', 'workphone': '', 'homephone': '', 'other': '', 'password': 'XXX-REDACTED-XXX', "+
			"'date': 19000, 'mindays': 1, 'maxdays': 30, 'warndays': 5, 'inactdays': 2, 'expire': 40000}")
	b.Gives(b.Converge(user, "name: ann\npassword_lock: True\nexpire: -1"),
		"{'expire': -1, 'passwd': 'XXX-REDACTED-XXX'}")
	b.Prints("getent shadow ann", "ann:!$6$salt$hash:19000:1:30:5:2::")
	b.Converge(user, "name: ann\npassword_lock: False")

	result := b.Converge(user, "name: ann\npassword: 'top: secret'\nhash_password: True\ndate: 19000")
	b.Gives(result, "{'passwd': 'XXX-REDACTED-XXX'}")
	b.Prints(`perl -e '$hash = (getpwnam "ann")[1]; print crypt("top: secret", $hash) eq $hash'`, "1")
	b.Converge(user, "name: ann\npassword: other\nhash_password: True\npassword_lock: True")
	b.Converge(user, "name: ann\nempty_password: True")
	b.Prints("getent shadow ann | cut -d: -f2", "")

	b.Gives(b.Converge(user,
		"name: ann\nuid: 3005\ngid: crew\nallow_uid_change: True\nallow_gid_change: True\ngroups: [video]\nhome: /srv/homes/ann\nfullname: --help"),
		"{'gid': 3002, 'groups': ['crew', 'video'], 'home': '/srv/homes/ann', 'uid': 3005, 'fullname': '--help'}")
	b.Prints("stat -c '%U %G' /srv/homes/ann /srv/homes", "ann crew\nroot root")
	b.Converge(user, "name: ann\ngroups: [audio]\nremove_groups: False")
	b.Prints("id -Gn ann", "crew audio video")
	b.Fails(b.Apply("group.absent", "name: crew"), "primary group")
	b.Gives(b.Converge("user.absent", "name: ann\npurge: True"), "{'ann': 'removed'}")
	b.Sh("test ! -e /srv/homes/ann")

	b.Converge(user, "name: ann\nusergroup: True\nsystem: True\ncreatehome: False")
	b.Prints("id -gn ann; test $(id -u ann) -lt 1000", "ann")
	b.Gives(b.Converge("user.absent", "name: ann"), "{'ann group': 'removed', 'ann': 'removed'}")
	b.Converge("group.absent", "name: crew")
	b.Gives(b.Apply(user, "name: nobody"), "{}")
}
