package reactor

import (
	"strings"
	"testing"
	"testing/synctest"

	"brine/internal/value"
)

// expectReaction checks that a reaction starts, or with a fault, that it is refused for that.
func expectReaction(t *testing.T, function, arguments string, x value.Value, fault string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		head := "{% set x = data.data.x %}a:\n  local." + function + ":\n    - tgt: {{ data.id }}\n    - "
		b := newBed(t, oneRule, "r/main.sls", head+arguments+"\n")
		b.publish("t", x)
		calls, faults := b.take()
		if len(calls)+len(faults) != 1 || (fault == "") != (faults == nil) ||
			!strings.Contains(strings.Join(faults, ""), fault) {
			t.Errorf("%s with %v\ngot %q and the faults %q, want the fault %q", arguments, x, calls, faults, fault)
		}
	})
}

// expectCommand prints the event's text in the place of each X.
func expectCommand(t *testing.T, command, x, fault string) {
	t.Helper()
	command = strings.ReplaceAll(command, "X", "{{ x|quote }}")
	expectReaction(t, "cmd.run", "arg:\n      - |-\n        "+command, value.Text(x), fault)
}

func TestEventTextNamesNoProgram(t *testing.T) {
	for _, launcher := range []string{
		"timeout 5", "timeout -s KILL --kill-after 1 5", "timeout --foreground 5", "nice -n 5", "nice -5", "flock /f",
		"flock -w 3 /f", "ssh host", "ssh -p 22 host -t", "ssh host sudo -u app", "ssh host 'cd /;'", "ssh a ssh b",
		"sudo -Eu app -- ionice -c 3 chrt 5", "env -u A B=1", "chroot /jail", "stdbuf -oL", "taskset -c 0", "xargs -n 1",
		"runuser -u app --", "watch -n 1", "eval", "docker exec -it web", "docker run --rm image", "ip netns exec blue",
		"kubectl exec pod --", "find /srv -exec", "2>/dev/null", "nohup >log 2>&1", "/usr/bin/timeout 5", "sh",
		"bash -eo pipefail", "python3.11 -u", "perl", "busybox sh",
	} {
		expectCommand(t, launcher+" X", "reboot", "the program")
		expectCommand(t, launcher+" ping X", "web1", "")
	}
	for _, command := range []string{
		"sh -c 'timeout 5 X'", "sh -c -- X", "su app -c 'cd / && nice X'", "flock /f -c X", "su -s X app", "sh <X",
		"python3 -m X", "ssh -o X host id", "ssh -oProxyCommand=X host", "/usr/bin/X", "$(which X) now", "${A:-X}",
		"env PATH=X ls", "docker run X", "sudo --new value X", "sudo -X ls", "start-stop-daemon --start --exec X",
	} {
		expectCommand(t, command, "reboot", "the program")
	}
	expectCommand(t, "/opt/X", "a/b", "the program")
	for _, command := range []string{
		"timeout X ping a", "nice -n X ls", "ssh X uptime", "ssh -l X host id", "flock /run/X.lock ls", "docker exec X ls",
		"sh /opt/hooks/X.sh", "sh -s -- X", "sh -c 'ping X'", "su - X -c id", "A=$(cat X) ls", "ls >X", "grep timeout X",
	} {
		expectCommand(t, command, "web1", "")
	}
}

func TestEventTextStaysInItsFolderAndMakesNoOption(t *testing.T) {
	const climbs, option = ".. into a path", "makes an option"
	for _, c := range []struct{ command, x, fault string }{
		{"ls /tmp/d/X", "../d", climbs}, {"ls /tmp/d/X", "..", climbs}, {"ls /tmp/d/X/*", "a b/../..", climbs},
		{"ls /tmp/d/.X", ".", climbs}, {"ls /tmp/d/XX/a", ".", climbs}, {"ls /tmp/d/v-X", "1/../..", climbs},
		{"cd /tmp/d && ls X", "../e", climbs}, {`dir C:\d\X`, "../e", climbs}, {"echo a >/tmp/d/X", "../e", climbs},
		{"ssh host ls /tmp/d/X", "../e", climbs}, {"sh -c 'ls /tmp/d/X'", "..", climbs}, {`ls "/tmp/d/X"`, "..", climbs},
		{"ls /tmp/d/X", "a/b..c/..d", ""}, {"ls ../X/../e", "d", ""}, {"git log X..X", "v1", ""}, {"logger -- X", "../a", ""},

		{"ls X", "-R", option}, {"ls X", "--a b", option}, {`ls "X"`, "-R", option}, {"kill X", "-1", option},
		{"sudo -- ls X", "-R", option}, {"ssh X id", "-v", option}, {"ssh host ls X", "-R", option},
		{"printf X", "-v", option},
		{"ls -- X", "-R", ""}, {"ls ./X --sort=X", "-R", ""}, {"nice -n X ls", "-5", ""}, {"echo X", "-5", ""},
		{"printf %s X", "-a b", ""}, {"ssh host ls -- X", "-R", ""},
	} {
		expectCommand(t, c.command, c.x, c.fault)
	}
}

func TestAnEventChoosesNoEditOfGrains(t *testing.T) {
	for _, c := range [][2]string{
		{"setval", "arg: [role, {{ x }}]"}, {"setval", "arg: [{{ x }}, db]"}, {"setval", "arg: [role, 'val={{ x }}']"},
		{"setval", "kwarg: {key: role, val: [a-{{ x }}]}"}, {"setval", "arg: {{ ['role', x]|json }}"},
		{"setvals", "arg: [{ {{ x }}: db }]"}, {"setvals", "args: [grains: {{ data.data }}]"},
		{"append", "arg: [roles, {{ x }}]"}, {"remove", "arg: [roles, {{ x }}]"},
		{"delval", "arg: [{{ x }}]"}, {"delkey", "arg: [{{ x }}]"},
	} {
		for _, x := range []value.Value{value.Text("db"), value.Int(7), value.Bool(true)} {
			expectReaction(t, "grains."+c[0], c[1], x, "choose a minion's pillar")
		}
	}
	expectReaction(t, "grains.setval", "arg: [role, {{ 'web' if x else 'none' }}]", value.Int(1), "")
	expectReaction(t, "grains.get", "arg: [{{ x }}]", value.Text("role"), "")
	const inState = "kwarg: {fun: module.run, name: grains.setval, key: a, val: {{ x }}}"
	expectReaction(t, "state.single", inState, value.Int(1), "")
}
