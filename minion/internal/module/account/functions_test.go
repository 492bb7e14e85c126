//go:build unix

package account

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

// minion calls functions as a job does.
type minion struct {
	*testing.T
	functions []registry.Function
}

func (m minion) try(name string, words ...string) (value.Value, error) {
	function := m.functions[slices.IndexFunc(m.functions, func(f registry.Function) bool { return f.Name == name })]
	args, err := function.Bind(words)
	if err != nil {
		return nil, err
	}
	tree := proc.NewRunner(proc.Options{}).NewTree(m.Name())
	defer tree.Close()
	return function.Run(m.Context(), &registry.Call{Args: args, Tree: tree})
}

// gives checks that a result, in Python's notation, has each of the parts that | separates.
func (m minion) gives(want, name string, words ...string) {
	m.Helper()
	got, err := m.try(name, words...)
	if err != nil {
		m.Errorf("%s %q: %v", name, words, err)
		return
	}
	for part := range strings.SplitSeq(want, "|") {
		if !strings.Contains(value.Repr(got), part) {
			m.Errorf("%s %q:\n got %s\nwant %s", name, words, value.Repr(got), part)
		}
	}
}

func (m minion) fails(want, name string, words ...string) {
	m.Helper()
	if _, err := m.try(name, words...); err == nil || !strings.Contains(err.Error(), want) {
		m.Errorf("%s %q: got the error %v, want one with %q", name, words, err, want)
	}
}

// standIn is a system in a folder. Its only programs are scripts that log their arguments.
type standIn struct {
	minion
	dir string
}

func newStandIn(t *testing.T, system string, programs ...string) standIn {
	dir := t.TempDir()
	files := map[string]string{
		"etc/passwd": "# comment\nann:*:1001:1001:Ann Lee,12,,,x,y:/home/ann:/bin/sh\n+::::::\nbroken\nsvc:*:999:5::/:\n",
		"etc/group":  "wheel:*:0:root,ann\nann:*:1001\nstaff:*:998:\n",
	}
	for _, program := range programs {
		files[program] = "#!/bin/sh\nIFS='|'; echo \"$*\" >>'" + dir + "/log'\n"
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return standIn{dir: dir, minion: minion{t, functions(func(tree *proc.Tree, _ string) (*Host, error) {
		host, err := open(system, tree, dir)
		if err == nil {
			host.lookPath = func(program string) (string, error) { return proc.LookPath(filepath.Join(dir, program)) }
		}
		return host, err
	})}}
}

// ran returns the arguments that were logged since the last call, without pw's root.
func (s standIn) ran() string {
	log, _ := os.ReadFile(s.dir + "/log")
	os.Remove(s.dir + "/log")
	return strings.TrimSpace(strings.TrimPrefix(string(log), "-R|"+s.dir+"|"))
}

func TestReadingFromFiles(t *testing.T) {
	s := newStandIn(t, "linux")
	const ann = "{'gid': 1001, 'groups': ['ann', 'wheel'], 'home': '/home/ann', 'name': 'ann', 'passwd': '*', 'shell': '/bin/sh', 'uid': 1001, " +
		"'fullname': 'Ann Lee', 'roomnumber': '12', 'workphone': '', 'homephone': '', 'other': 'x,y'}"
	s.gives(ann, "user.info", "ann")
	s.gives("["+ann+", {'gid': 5, 'groups': []", "user.getent")
	s.gives("{}", "user.info", "bob")
	s.gives("['ann', 'svc']", "user.list_users")
	s.gives("['ann', 'wheel']", "user.list_groups", "ann")
	s.gives("[]", "user.list_groups", "bob")
	s.gives("'ann'", "user.primary_group", "ann")
	s.fails(`group "5" does not exist`, "user.primary_group", "svc")
	s.gives("{'name': 'wheel', 'passwd': '*', 'gid': 0, 'members': ['root', 'ann']}", "group.info", "wheel")
	s.gives("{}", "group.info", "none")
	s.gives("'gid': 1001, 'members': []|'gid': 998, 'members': []", "group.getent")
}

func TestFreeBSDCommands(t *testing.T) {
	s := newStandIn(t, "freebsd", "pw")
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
		s.gives("True", words[0], words[1:]...)
		if got := s.ran(); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.call, got, test.want)
		}
	}
}

func TestBadArgumentsRunNothing(t *testing.T) {
	s := newStandIn(t, "freebsd", "pw")
	for _, name := range []string{"", "-o", "+0", " 0", "0", "a:b", "a,b", "../a", "a\nb", strings.Repeat("a", 257)} {
		for _, function := range []string{"user.add", "user.delete", "user.info", "group.add", "group.delete", "group.info"} {
			s.fails(" name: ", function, name)
		}
		s.fails("not a user name", "user.rename", "ann", name)
		s.fails("not a user name", "group.adduser", "staff", name)
	}
	s.fails("not a group name", "user.add", "bob", "groups=[-x]")
	s.fails("not a group name", "user.add", "bob", "gid=-x")
	s.fails("not a group name", "user.chgroups", "ann", "['a,b']")
	s.fails("uid must be from 0", "user.chuid", "ann", "-1")
	s.fails("gid must be from 0", "group.add", "crew", "4294967295")
	s.fails("absolute path", "user.chhome", "ann", "home")
	s.fails("no colon", "user.chshell", "ann", "/bin/sh\nroot")
	s.fails("no colon", "user.add", "bob", "other=a:b")
	s.fails("comma", "user.chfullname", "ann", "Lee, Ann")
	s.fails("give one", "user.add", "bob", "gid=0", "usergroup=True")
	s.fails("already exists", "user.rename", "ann", "svc")
	s.fails(`user "bob" does not exist`, "user.chshell", "bob", "/bin/sh")
	s.fails(`group "none" does not exist`, "user.chgid", "ann", "none")
	s.fails("persist is not supported on FreeBSD", "user.chhome", "ann", "/a", "persist=True")
	s.fails("nologinit is not supported on FreeBSD", "user.add", "bob", "nologinit=True")
	if got := s.ran(); got != "" {
		t.Errorf("ran %s", got)
	}
}

func TestSystemsWithoutTheTools(t *testing.T) {
	newStandIn(t, "linux", "adduser", "busybox").fails("install the package shadow", "user.add", "bob")
	newStandIn(t, "linux", "useradd").fails("loginclass is not supported on Linux", "user.add", "bob", "loginclass=daemon")
	newStandIn(t, "windows").fails("not supported on windows", "user.info", "ann")
	newStandIn(t, "darwin").fails("not supported on darwin", "group.add", "crew")
}
