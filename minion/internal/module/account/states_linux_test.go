package account

import (
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/accounts"
)

const (
	user, group = "user.present", "group.present"

	passwdFile = "ann:x:1001:1001:Ann,12:/home/ann:/bin/sh\nsvc:x:999:999::/nonexistent:/bin/false\n"
	groupsFile = "ann:x:1001:\ncrew:x:2000:ann,gone\nstaff:x:50:\n"
	shadowFile = "ann:$6$old:19000:0:99999:7:::\nsvc:!:19000::::::\n"
)

// newBed has tools that log their arguments and input, and then put the files in next into etc.
func newBed(t *testing.T) *moduletest.Bed {
	b := moduletest.New(t)
	b.Module = system{func(tree *proc.Tree, _ string) (*accounts.Host, error) {
		return accounts.Open("linux", tree, b.Dir)
	}}.module()
	b.StandIn(`line=$(echo "$line" | sed "s| --root $2||"); log; cat >>input; if [ -d next ]; then mv next/* etc; rmdir next; fi
		if [ -e refuse ]; then cat input >&2; exit 1; fi`,
		"useradd", "usermod", "userdel", "groupadd", "groupmod", "groupdel", "gpasswd", "chpasswd", "chage")
	b.Write("etc/passwd", passwdFile)
	b.Write("etc/group", groupsFile)
	b.Write("etc/shadow", shadowFile)
	b.Write("home/ann/.profile", "")
	return b
}

func TestWhatATestRunPredicts(t *testing.T) {
	b := newBed(t)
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
		b.Predicts(b.Test(user, "name: ann\n"+arguments), changes)
	}
	for _, arguments := range []string{
		"uid: 1001\ngid: 1001\nroomnumber: 12", "usergroup: True\ngroups: [crew, ann]", "optional_groups: [none]",
		"expire: 0\ninactdays: -1",
		"password: $6$old\npassword_lock: False", "password: $6$new\nenforce_password: False",
	} {
		b.Gives(b.Test(user, "name: ann\n"+arguments), "{}")
	}
	b.Gives(b.Test(user, "name: svc\ngid: 999"), "{}")
	b.Warns(b.Test(user, "name: svc\npassword_lock: False"), "stays locked")
	b.Predicts(b.Test(user, "name: svc\npassword: $6$new\nenforce_password: False"), "{'passwd': 'XXX-REDACTED-XXX'}")
	b.Predicts(b.Test(user, "name: bob\ngid: later"), "{'name': 'bob'}")
	b.Warns(b.Test(user, "name: bob\ngid: later"), "adds these groups: later")
	b.Ran()
}

func TestRefusals(t *testing.T) {
	b := newBed(t)
	for arguments, want := range map[string]string{
		"uid: 5": "allow_uid_change", "gid: staff": "allow_gid_change", "groups: [none]": "do not exist: none",
		"gid: none":            "do not exist: none",
		"fullname: 'Lee, Ann'": "comma", "home: home": "absolute", "maxdays: -2": "must be from -1",
		"win_profile: x":        "does not support",
		`password: "x\nroot:y"`: "not a hash",
	} {
		b.Fails(b.Apply(user, "name: ann\nshell: /bin/bash\n"+arguments), want)
	}
	b.Fails(b.Apply(group, "name: crew\nmembers: [a]\naddusers: [b]"), "not both")
	b.Fails(b.Apply(group, "name: crew\ndelusers: [b]\naddusers: [b]"), "in both")
	b.Fails(b.Apply(group, "name: crew\naddusers: [-r]"), "not a user name")
	b.Ran()
	b.Fails(b.Apply(user, "name: ann\nshell: /bin/bash"), "still lacks {'shell': '/bin/bash'}")
	b.Fails(b.Apply(group, "name: crew\ngid: 7"), "still not as described")
}

func TestAHashGoesOnlyToTheToolsInput(t *testing.T) {
	b := newBed(t)
	b.Write("refuse", "")
	result := b.Apply(user, "name: ann\npassword: $6$secret")
	b.Fails(result, "chpasswd exited with status 1")
	if all := result.Comment + value.Repr(result.Changes); strings.Contains(all, "secret") {
		t.Errorf("the result has the hash: %s", all)
	}
	b.Ran("chpasswd -e")
	b.Holds("input", "ann:$6$secret\n")
}

func TestLifeOfAUserAndAGroup(t *testing.T) {
	b := newBed(t)
	b.Write("next/passwd", passwdFile+"bob:x:1002:50:Bob:/home/bob:/bin/sh\n")
	b.Gives(b.Converge(user, "name: bob\ngid: staff\nfullname: Bob\ncreatehome: False\nsystem: True"),
		"{'gid': 50, 'groups': ['staff'], 'home': '', 'name': 'bob', 'passwd': 'x', 'shell': '/bin/sh', 'uid': 1002, "+
			"'fullname': 'Bob', 'roomnumber': '', 'workphone': '', 'homephone': '', 'other': ''}")
	b.Write("next/shadow", strings.Replace(shadowFile, "$6", "!$6", 1))
	b.Converge(user, "name: ann\npassword: $6$old\npassword_lock: True")
	b.Write("next/passwd", "")
	b.Write("next/group", "crew:x:2000:gone\n")
	b.Gives(b.Converge("user.absent", "name: ann\npurge: True"), "{'ann group': 'removed', 'ann': 'removed'}")
	b.Ran("useradd -g 50 -c Bob -M -r bob", "usermod -L ann", "userdel -r ann")

	b.Write("next/group", "crew:x:2000:gone,svc\n")
	b.Gives(b.Converge(group, "name: crew\naddusers: [svc]\ndelusers: [ann]"),
		"{'members': ['gone', 'svc'], 'Final': 'All changes applied successfully'}")
	b.Gives(b.Apply(group, "name: crew\nmembers: [svc, gone]\ngid: 2000"), "{}")
	b.Predicts(b.Test(group, "name: crew\nmembers: []"), "{'members': []}")
	b.Write("next/group", "team:x:7:\n")
	b.Gives(b.Converge(group, "name: team\ngid: 7"), "{'name': 'team', 'passwd': 'x', 'gid': 7, 'members': []}")
	b.Write("next/group", "")
	b.Gives(b.Converge("group.absent", "name: team"), "{'team': ''}")
	b.Ran("gpasswd -a svc crew", "groupadd -g 7 team", "groupdel team")
}
