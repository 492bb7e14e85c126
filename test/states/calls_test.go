//go:build unix

package states_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

// evaluate returns what a template's expression prints, in a run whose pillar has v.
func (h *host) evaluate(expression string) string {
	h.t.Helper()
	h.serve("probe.sls", "probe: {test.show_notification: [text: {{ ('=' ~ ("+expression+")) | yaml_dquote }}]}")
	got := h.call("state.apply", "probe", "pillar={v: given}")
	return strings.TrimPrefix(got.state("probe").Comment, "=") + strings.Join(got.faults, "")
}

func TestTreesGetAShellOnlyIfTheyAsk(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.serve("app.sls", `
{% set hostile = 'a; echo injected >> ROOT/log' %}
{% do salt['cmd.run']('echo ' ~ hostile), salt['cmd.retcode']('echo ' ~ hostile), salt['cmd.run_all']('echo ' ~ hostile) %}
{% do salt['cmd.shell']('echo shell >> ROOT/log'), salt['cmd.run']('echo asked >> ROOT/log', python_shell=True) %}
module: {module.run: [cmd.run: ['echo {{ hostile }}']]}
state: {cmd.run: [name: 'echo state >> ROOT/log', onlyif: [{fun: cmd.run, args: ['echo {{ hostile }}']}]]}`)
	equal(t, h.call("state.apply", "app").summary(), "module+ state+ 0")
	h.call("cmd.run", "echo operator >> "+h.root+"/log")
	equal(t, h.log(), "shell asked state operator")
	contains(t, h.evaluate("salt.cmd.run('no-such-program')"), "probe.sls:1:", "add python_shell=True")
}

func TestACommandsUserIsCalledRunas(t *testing.T) {
	t.Parallel()
	contains(t, string(newHost(t).call("state.single", "cmd.run", "id", "user=nobody", "test=True").raw), "did you mean runas?")
}

func TestFunctionsThatTreesCall(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	me, err := user.Current()
	must(t, err)
	h.serve("say.sh", "#!/bin/sh\necho {{ pillar.v }} {{ a }} {{ b }}\n")
	rig.WriteFile(t, filepath.Join(h.dir, "dev/say.sh"), "#!/bin/sh\necho dev\n")
	rig.WriteFile(t, filepath.Join(h.root, "conf"), "first\nkey\tvalue\n")
	var expressions, wanted []string
	for _, c := range [][2]string{
		{`salt.cmd.run('echo {{ pillar.v }}', template='jinja')`, "given"},
		{`salt.cmd.script('salt://say.sh', template='jinja', defaults={'a': 1, 'b': 1}, context={'b': 2}).stdout`, "given 1 2"},
		{`salt.cmd.script('salt://say.sh', saltenv='dev').stdout`, "dev"},
		{`salt.cmd.which_bin(['no-such-program', '/bin/sh'])`, "/bin/sh"},
		{`salt.cp.cache_file('salt://absent'), salt.cp.hash_file('salt://absent')`, "(False, '')"},
		{`salt.file.contains_regex('ROOT/conf', '^key\\t'), salt.file.contains_regex('ROOT/conf', 'first\\skey')`, "(True, False)"},
		{`salt.file.contains_regex('ROOT/absent', '')`, "False"},
		{`salt.file.user_to_uid('` + me.Username + `'), salt.file.group_to_gid('no-such-group')`, "(" + me.Uid + ", '')"},
		{`salt.file.uid_to_user(` + me.Uid + `)`, me.Username},
		{`salt.network.ip_in_subnet('10.1.2.3', '10.0.0.0/8'), salt.network.ip_in_subnet('11.1.2.3', '10.0.0.0/8')`, "(True, False)"},
		{`'127.0.0.1' in salt.network.ipaddrs(include_loopback=True)`, "True"},
		{`salt.dig.A('127.0.0.1'), salt.dig.AAAA('127.0.0.1'), salt.dig.AAAA('::1')`, "(['127.0.0.1'], [], ['::1'])"},
		{`salt.environ.get('NO_SUCH_VARIABLE', 7), salt.environ.get('PATH') > ''`, "(7, True)"},
		{`salt.alternatives.show_current('no-such-group')`, "False"},
		{`salt.status.time('%Y') | length`, "4"},
		{`salt.random.get_str(3, chars='é'), salt.random.get_str() | length`, "('ééé', 20)"},
		// As Python gives them.
		{`salt.random.seed(60), salt.random.seed(1000000, 'db1.example.com'), salt.random.seed(64, 'x' * 3000)`, "(10, 648371, 60)"},
	} {
		expressions, wanted = append(expressions, "("+c[0]+")"), append(wanted, c[1])
	}
	equal(t, h.evaluate("["+strings.Join(expressions, ", ")+"] | join('\\n')"), strings.Join(wanted, "\n"))
	equal(t, h.call("cmd.run", "echo {{ grains.id }}", "template=jinja").compact(), `"web"`)
	contains(t, string(h.call("cmd.run", "echo", "template=mako").raw), "must be jinja")
	equal(t, h.call("cp.cache_file", "salt://absent").status, 1)
}

func TestGetTemplateAndURL(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.serve("motd", "{{ grains.id }} {{ a }}\n")
	h.call("cp.get_template", "salt://motd", h.root+"/new/motd", "makedirs=True", "a=1")
	equal(t, read(t, h.root+"/new/motd"), "web 1\n")
	contains(t, string(h.call("cp.get_template", "salt://motd", h.root+"/new/motd").raw), "motd:1:")
	equal(t, read(t, h.root+"/new/motd"), "web 1\n")

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "body") }))
	defer server.Close()
	url := server.URL + "/file?v=1"
	equal(t, h.call("cp.get_url", url, "dest=None").compact(), `"body"`)
	equal(t, h.call("cp.get_url", url, h.root, fmt.Sprintf("source_hash=%x", sha256.Sum256(nil))).status, 1)
	if _, err := os.Stat(h.root + "/file"); err == nil {
		t.Error("a download with the wrong digest was kept")
	}
	h.call("cp.get_url", url, h.root)
	equal(t, read(t, h.root+"/file"), "body")
	cached := h.call("cp.get_url", url, fmt.Sprintf("source_hash=%x", sha256.Sum256([]byte("body")))).compact()
	equal(t, read(t, strings.Trim(cached, `"`)), "body")
}

func TestOtherTopAndTemplates(t *testing.T) {
	t.Parallel()
	h := newSite(t)
	h.serve("other.sls", "base: {web: [app.parts.one]}")
	rig.WriteFile(t, filepath.Join(h.root, "own.sls"), "include: [app.parts.one]\n{{ grains.id }}: test.nop")
	equal(t, h.call("state.top", "other.sls").summary(), "part+ 0")
	equal(t, h.call("state.top", "absent.sls").status, 2)
	equal(t, h.call("state.template", h.root+"/own", "test=True").summary(), "part? web= 0")
	equal(t, h.call("state.template_str", "{{ pillar.v }}: test.nop", "pillar={v: x}").summary(), "x= 0")
	contains(t, h.call("state.template_str", "a: test.nop\nb: test.npo").summary(), "<string>:2:")
}

func TestHiddenContentHidesAFaultyPattern(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	rig.WriteFile(t, filepath.Join(h.root, "conf"), "line\n")
	h.serve("app.sls", `
a: {file.replace: [name: ROOT/conf, pattern: (secret, repl: x, show_changes: False]}
b: {file.comment: [name: ROOT/conf, regex: (secret, show_changes: False]}
c: {file.replace: [name: ROOT/conf, pattern: "#(secret", repl: x, show_changes: False]}
d: {file.replace: [name: ROOT/conf, pattern: "#(public", repl: x]}`)
	got := h.call("state.apply", "app")
	equal(t, len(got.faults), 4)
	equal(t, strings.Contains(string(got.raw), "secret"), false)
	contains(t, strings.Join(got.faults, "\n"), "missing closing )", "(public")
}

func TestINIOptions(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	const before = "; note\r\n[a]\r\nkept=1\r\n  old=1\r\nlist = x\r\n   y\r\n\r\n[b]\r\nflag\r\n80 = x\r\nstray = 1"
	rig.WriteFile(t, h.root+"/app.ini", before)
	rig.WriteFile(t, h.root+"/sshd", "Port\t22\n#UseDNS yes\nX11 yes\nMatch all\n  X11 yes\n")
	rig.WriteFile(t, h.root+"/strict", "top = 1\n[a]\n80 = x\nb = 1\n[other]\nc = 1\n")
	h.serve("app.sls", `
set: {ini.options_present: [name: ROOT/app.ini, sections: {top: 1, a: {kept: 1, old: 2, new: ''}, b: {last: true}, c: {d: e}}]}
unset: {ini.options_absent: [name: ROOT/app.ini, sections: {a: [list], b: [80, flag]}]}
sshd: {ini.options_present: [name: ROOT/sshd, separator: ' ', sections: {Port: 22, X11: 'no'}]}
strict: {ini.options_present: [name: ROOT/strict, strict: True, sections: {a: {80: x}}]}
hidden: {ini.options_present: [name: ROOT/new, show_changes: False, sections: {a: {b: secret}}]}
lines: {ini.options_present: [name: ROOT/app.ini, sections: {a: {b: "secret\n[admin]"}}]}`)
	equal(t, h.call("state.apply", "app", "test=True").summary(), "set? unset? sshd? strict? hidden? lines! 2")
	equal(t, read(t, h.root+"/app.ini"), before)
	got := h.call("state.apply", "app")
	equal(t, fmt.Sprint(got.state("sshd").Changes, got.state("strict").Changes),
		"map[X11:map[after:no before:yes]] map[a:map[b:map[after:<nil> before:1]] top:map[after:<nil> before:1]]")
	equal(t, strings.Contains(string(got.raw), "secret"), false)
	equal(t, read(t, h.root+"/app.ini"), "; note\r\ntop = 1\r\n[a]\r\nkept=1\r\n  old = 2\r\nnew =\r\n\r\n[b]\r\nstray = 1\r\nlast = True\r\n\r\n[c]\r\nd = e\r\n")
	equal(t, read(t, h.root+"/sshd"), "Port\t22\n#UseDNS yes\nX11 no\nMatch all\n  X11 no\n")
	equal(t, read(t, h.root+"/strict"), "[a]\n80 = x\n[other]\nc = 1\n")
	equal(t, read(t, h.root+"/new"), "[a]\nb = secret\n")
	equal(t, h.call("state.apply", "app").summary(), "set= unset= sshd= strict= hidden= lines! 2")
}
