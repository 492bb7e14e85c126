package accountstate

import (
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module/account"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/states/hoststate/hosttest"
)

const (
	user, group = "user.present", "group.present"

	passwd = "ann:x:1001:1001:Ann,12:/home/ann:/bin/sh\nsvc:x:999:999::/nonexistent:/bin/false\n"
	groups = "ann:x:1001:\ncrew:x:2000:ann,gone\nstaff:x:50:\n"
	shadow = "ann:$6$old:19000:0:99999:7:::\nsvc:!:19000::::::\n"
)

// newHost has tools that log their arguments and input, and then put the files in next into etc.
func newHost(t *testing.T) hosttest.Host {
	h := hosttest.New(t, func(dir string) []oldstate.Function {
		return Functions(func(tree *proc.Tree, _ string) (*account.Host, error) { return account.Open(tree, dir) })
	})
	h.StandIn(`line=$(echo "$line" | sed "s| --root $2||"); log; cat >>input; if [ -d next ]; then mv next/* etc; rmdir next; fi
		if [ -e refuse ]; then cat input >&2; exit 1; fi`,
		"useradd", "usermod", "userdel", "groupadd", "groupmod", "groupdel", "gpasswd", "chpasswd", "chage")
	h.Write("etc/passwd", passwd)
	h.Write("etc/group", groups)
	h.Write("etc/shadow", shadow)
	h.Write("home/ann/.profile", "")
	return h
}

func TestWhatATestRunPredicts(t *testing.T) {
	h := newHost(t)
	for arguments, changes := range map[string]string{
		"shell: /bin/bash\nfullname: ''": "{'shell': '/bin/bash', 'fullname': ''}",
		"groups: [staff]":                "{'groups': ['ann', 'staff']}",
		"groups: []":                     "{'groups': ['ann']}",
		"optional_groups: [staff, none]\nremove_groups: False": "{'groups': ['ann', 'crew', 'staff']}",
		"groups: [crew, later]":                                "{'groups': ['ann', 'crew', 'later']}",
		"gid: staff\nallow_gid_change: True":                   "{'gid': 50, 'groups': ['crew', 'staff']}",
		"password: $6$new\nmaxdays: 30\nexpire: 20000":         "{'max': 30, 'expire': 20000, 'passwd': 'XXX-REDACTED-XXX'}",
		"password_lock: True":                                  "{'passwd': 'XXX-REDACTED-XXX'}",
		"home: /srv/ann":                                       "{'home': '/srv/ann'}",
	} {
		h.Predicts(h.Test(user, "name: ann\n"+arguments), changes)
	}
	for _, arguments := range []string{
		"uid: 1001\ngid: 1001\nroomnumber: 12", "usergroup: True\ngroups: [crew, ann]", "optional_groups: [none]", "expire: 0\ninactdays: -1",
		"password: $6$old\npassword_lock: False", "password: $6$new\nenforce_password: False",
	} {
		h.Gives(h.Test(user, "name: ann\n"+arguments), "{}")
	}
	h.Gives(h.Test(user, "name: svc\ngid: 999"), "{}")
	h.Warns(h.Test(user, "name: svc\npassword_lock: False"), "stays locked")
	h.Predicts(h.Test(user, "name: svc\npassword: $6$new\nenforce_password: False"), "{'passwd': 'XXX-REDACTED-XXX'}")
	h.Predicts(h.Test(user, "name: bob\ngid: later"), "{'name': 'bob'}")
	h.Ran()
}

func TestRefusals(t *testing.T) {
	h := newHost(t)
	for arguments, want := range map[string]string{
		"uid: 5": "allow_uid_change", "gid: staff": "allow_gid_change", "groups: [none]": "do not exist: none", "gid: none": "do not exist: none",
		"fullname: 'Lee, Ann'": "comma", "home: home": "absolute", "maxdays: -2": "number of days", "win_profile: x": "does not support",
		`password: "x\nroot:y"`: "not a hash",
	} {
		h.Fails(h.Apply(user, "name: ann\nshell: /bin/bash\n"+arguments), want)
	}
	h.Fails(h.Apply(group, "name: crew\nmembers: [a]\naddusers: [b]"), "not both")
	h.Fails(h.Apply(group, "name: crew\ndelusers: [b]\naddusers: [b]"), "in both")
	h.Fails(h.Apply(group, "name: crew\naddusers: [-r]"), "not a user name")
	h.Ran()
	h.Fails(h.Apply(user, "name: ann\nshell: /bin/bash"), "still lacks {'shell': '/bin/bash'}")
	h.Fails(h.Apply(group, "name: crew\ngid: 7"), "still not as described")
}

func TestAHashGoesOnlyToTheToolsInput(t *testing.T) {
	h := newHost(t)
	h.Write("refuse", "")
	result := h.Apply(user, "name: ann\npassword: $6$secret")
	h.Fails(result, "chpasswd exited with status 1")
	if all := result.Comment + value.Repr(result.Changes); strings.Contains(all, "secret") {
		t.Errorf("the result has the hash: %s", all)
	}
	h.Ran("chpasswd -e")
	h.Holds("input", "ann:$6$secret\n")
}

func TestLifeOfAUserAndAGroup(t *testing.T) {
	h := newHost(t)
	h.Write("next/passwd", passwd+"bob:x:1002:50:Bob:/home/bob:/bin/sh\n")
	h.Gives(h.Converge(user, "name: bob\ngid: staff\nfullname: Bob\ncreatehome: False\nsystem: True"),
		"{'gid': 50, 'groups': ['staff'], 'home': '', 'name': 'bob', 'passwd': 'x', 'shell': '/bin/sh', 'uid': 1002, "+
			"'fullname': 'Bob', 'roomnumber': '', 'workphone': '', 'homephone': '', 'other': ''}")
	h.Write("next/shadow", strings.Replace(shadow, "$6", "!$6", 1))
	h.Converge(user, "name: ann\npassword: $6$old\npassword_lock: True")
	h.Write("next/passwd", "")
	h.Write("next/group", "crew:x:2000:gone\n")
	h.Gives(h.Converge("user.absent", "name: ann\npurge: True"), "{'ann group': 'removed', 'ann': 'removed'}")
	h.Ran("useradd -g 50 -c Bob -M -r bob", "usermod -L ann", "userdel -r ann")

	h.Write("next/group", "crew:x:2000:gone,svc\n")
	h.Gives(h.Converge(group, "name: crew\naddusers: [svc]\ndelusers: [ann]"), "{'members': ['gone', 'svc'], 'Final': 'All changes applied successfully'}")
	h.Gives(h.Apply(group, "name: crew\nmembers: [svc, gone]\ngid: 2000"), "{}")
	h.Predicts(h.Test(group, "name: crew\nmembers: []"), "{'members': []}")
	h.Write("next/group", "team:x:7:\n")
	h.Gives(h.Converge(group, "name: team\ngid: 7"), "{'name': 'team', 'passwd': 'x', 'gid': 7, 'members': []}")
	h.Write("next/group", "")
	h.Gives(h.Converge("group.absent", "name: team"), "{'team': ''}")
	h.Ran("gpasswd -a svc crew", "groupadd -g 7 team", "groupdel team")
}
