//go:build unix

package account

import (
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/accounts"
)

// newStandIn returns a system in a folder. Its only programs are scripts that log their arguments.
func newStandIn(t *testing.T, goos string, programs ...string) *moduletest.Bed {
	b := moduletest.New(t)
	b.Write("etc/passwd", "# comment\nann:*:1001:1001:Ann Lee,12,,,x,y:/home/ann:/bin/sh\n"+
		"+::::::\nbroken\nsvc:*:999:5::/:\n")
	b.Write("etc/group", "wheel:*:0:root,ann\nann:*:1001\nstaff:*:998:\n")
	b.StandIn(`IFS='|'; line="$*"; log`, programs...)
	b.Module = system{func(tree *proc.Tree, _ string) (*accounts.Host, error) {
		host, err := accounts.Open(goos, tree, b.Dir)
		if err == nil {
			host.LookPath = func(program string) (string, error) { return proc.LookPath(b.At("bin/" + program)) }
		}
		return host, err
	}}.module()
	return b
}

// lists checks that a result, in Python's notation, has each of the parts that | separates.
func lists(b *moduletest.Bed, want, name string, words ...string) {
	b.T.Helper()
	got := value.Repr(b.Result(name, words...))
	for part := range strings.SplitSeq(want, "|") {
		if !strings.Contains(got, part) {
			b.T.Errorf("%s %q:\n got %s\nwant %s", name, words, got, part)
		}
	}
}

func TestReadingFromFiles(t *testing.T) {
	b := newStandIn(t, "linux")
	const ann = "{'gid': 1001, 'groups': ['ann', 'wheel'], 'home': '/home/ann', 'name': 'ann', 'passwd': '*', 'shell': '/bin/sh', 'uid': 1001, " +
		"'fullname': 'Ann Lee', 'roomnumber': '12', 'workphone': '', 'homephone': '', 'other': 'x,y'}"
	b.Returns(ann, "user.info", "ann")
	lists(b, "["+ann+", {'gid': 5, 'groups': []", "user.getent")
	b.Returns("{}", "user.info", "bob")
	b.Returns("['ann', 'svc']", "user.list_users")
	b.Returns("['ann', 'wheel']", "user.list_groups", "ann")
	b.Returns("[]", "user.list_groups", "bob")
	b.Returns("'ann'", "user.primary_group", "ann")
	b.Refuses(`group "5" does not exist`, "user.primary_group", "svc")
	b.Returns("{'name': 'wheel', 'passwd': '*', 'gid': 0, 'members': ['root', 'ann']}", "group.info", "wheel")
	b.Returns("{}", "group.info", "none")
	lists(b, "'gid': 1001, 'members': []|'gid': 998, 'members': []", "group.getent")
}

func TestFreeBSDCommands(t *testing.T) {
	b := newStandIn(t, "freebsd", "pw")
	for _, test := range []struct{ call, want string }{
		{"user.add|bob|7|wheel|staff,ann|fullname=Bob Roe|workphone=5|loginclass=daemon|unique=False|home=/b|shell=csh",
			"useradd|-n|bob|-u|7|-o|-g|wheel|-G|staff,ann|-c|Bob Roe,,5|-d|/b|-s|csh|-m|-L|daemon"},
		{"user.add|bob|system=True|createhome=False", "useradd|-n|bob|-u|997"},
		{"user.delete|ann|remove=True|force=True", "userdel|-n|ann|-r"},
		{"user.chuid|ann|5", "usermod|-n|ann|-u|5"},
		{"user.chgid|ann|staff", "usermod|-n|ann|-g|998"},
		{"user.chshell|ann|/bin/csh", "usermod|-n|ann|-s|/bin/csh"},
		{"user.chhome|ann|/a", "usermod|-n|ann|-d|/a"},
		{"user.chgroups|ann|staff", "usermod|-n|ann|-G|staff"},
		{"user.chgroups|ann|staff|append=True", "usermod|-n|ann|-G|staff,wheel"},
		{"user.chfullname|ann|Ann Roe", "usermod|-n|ann|-c|Ann Roe,12,,,x,y"},
		{"user.rename|ann|anne", "usermod|-n|ann|-l|anne"},
		{"group.add|crew|system=True", "groupadd|-n|crew|-g|997"},
		{"group.delete|staff", "groupdel|-n|staff"},
		{"group.chgid|staff|20", "groupmod|-n|staff|-g|20"},
		{"group.adduser|staff|ann", "groupmod|-n|staff|-m|ann"},
		{"group.deluser|wheel|ann", "groupmod|-n|wheel|-d|ann"},
		{"group.members|staff|ann,svc", "groupmod|-n|staff|-M|ann,svc"},
		{"user.chuid|ann|1001", ""},
		{"user.chfullname|ann|Ann Lee", ""},
		{"group.adduser|wheel|ann", ""},
		{"group.deluser|staff|ann", ""},
		{"group.members|wheel|ann,root", ""},
	} {
		words := strings.Split(test.call, "|")
		b.Returns("True", words[0], words[1:]...)
		if test.want != "" {
			test.want = "-R|" + b.Dir + "|" + test.want
		}
		b.Ran(test.want)
	}
}

func TestBadArgumentsRunNothing(t *testing.T) {
	b := newStandIn(t, "freebsd", "pw")
	for _, name := range []string{"", "-o", "+0", " 0", "0", "a:b", "a,b", "../a", "a\nb", strings.Repeat("a", 257)} {
		for _, function := range []string{"user.add", "user.delete", "user.info", "group.add", "group.delete",
			"group.info"} {
			b.Refuses(" name: ", function, name)
		}
		b.Refuses("not a user name", "user.rename", "ann", name)
		b.Refuses("not a user name", "group.adduser", "staff", name)
	}
	b.Refuses("not a group name", "user.add", "bob", "groups=[-x]")
	b.Refuses("not a group name", "user.add", "bob", "gid=-x")
	b.Refuses("not a group name", "user.chgroups", "ann", "['a,b']")
	b.Refuses("uid must be from 0", "user.chuid", "ann", "-1")
	b.Refuses("gid must be from 0", "group.add", "crew", "4294967295")
	b.Refuses("absolute path", "user.chhome", "ann", "home")
	b.Refuses("no colon", "user.chshell", "ann", "/bin/sh\nroot")
	b.Refuses("no colon", "user.add", "bob", "other=a:b")
	b.Refuses("comma", "user.chfullname", "ann", "Lee, Ann")
	b.Refuses("give one", "user.add", "bob", "gid=0", "usergroup=True")
	b.Refuses("already exists", "user.rename", "ann", "svc")
	b.Refuses(`user "bob" does not exist`, "user.chshell", "bob", "/bin/sh")
	b.Refuses(`group "none" does not exist`, "user.chgid", "ann", "none")
	b.Refuses("persist is not supported on FreeBSD", "user.chhome", "ann", "/a", "persist=True")
	b.Refuses("nologinit is not supported on FreeBSD", "user.add", "bob", "nologinit=True")
	b.Ran()
}

func TestSystemsWithoutTheTools(t *testing.T) {
	newStandIn(t, "linux", "adduser", "busybox").Refuses("install the package shadow", "user.add", "bob")
	newStandIn(t, "linux", "useradd").Refuses("loginclass is not supported on Linux", "user.add", "bob",
		"loginclass=daemon")
	newStandIn(t, "windows").Refuses("not supported on windows", "user.info", "ann")
	newStandIn(t, "darwin").Refuses("not supported on darwin", "group.add", "crew")
}
