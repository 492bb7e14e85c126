//go:build unix

package pkgrepo

import (
	"context"
	"io"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/packages"
)

const (
	managed, absent = "pkgrepo.managed", "pkgrepo.absent"

	plain  = "deb http://example.com/debian stable main"
	update = "apt-get -q update"
)

func newHost(t *testing.T, program string) *moduletest.Bed {
	h := moduletest.New(t)
	h.Module = Module(func(ctx context.Context, tree *proc.Tree, live io.Writer) (*packages.Manager, error) {
		return packages.OpenProgram(ctx, program, tree, live)
	}, h.Dir)
	h.StandIn("echo amd64", "dpkg", "rpm")
	h.StandIn("log; test ! -e broken", program)
	return h
}

func aptHost(t *testing.T) *moduletest.Bed { return newHost(t, "apt-get") }

func TestAnEntryIsAddedChangedAndRemoved(t *testing.T) {
	h := aptHost(t)
	const list, named = "etc/apt/sources.list.d/a.list", "name: " + plain + "\nfile: /etc/apt/sources.list.d/a.list\n"
	h.Predicts(h.Test(managed, named), "{'repo': '"+plain+"'}")
	h.Lacks(list)
	h.Ran()
	h.Gives(h.Converge(managed, named+"humanname: A"), "{'repo': '"+plain+"'}")
	h.Ran(update)
	h.Gives(h.Apply(managed, "name: deb  http://example.com/debian/ stable main"), "{}")

	const wider = "deb [arch=amd64,arm64] http://example.com/debian stable main contrib # why"
	h.Gives(h.Converge(managed, named+"comps: main,contrib\narchitectures: amd64,arm64\ncomments: ['# why']\nrefresh: False"),
		"{'comps': {'new': ['main', 'contrib'], 'old': ['main']}, 'architectures': {'new': ['amd64', 'arm64'], 'old': []}, 'line': {'new': '"+wider+"', 'old': '"+plain+"'}}")
	h.Gives(h.Apply(managed, "name: deb [ arch=arm64,amd64 ] http://example.com/debian stable contrib main"), "{}")
	h.Converge(managed, named+"refresh: False")
	h.Converge(managed, named+"disabled: True\nrefresh_db: False")
	h.Holds(list, "# "+plain+" # why\n")
	h.Ran()
	h.Converge(managed, named)
	h.Holds(list, plain+" # why\n")
	h.Gives(h.Converge(absent, "name: "+plain), "{'repo': '"+plain+"'}")
	h.Lacks(list)
	h.Ran(update, update)
}

func TestOtherEntriesAreKept(t *testing.T) {
	h := aptHost(t)
	const others = "# deb is a word\r\n\r\ndeb-src   http://example.com/debian stable main\r\ndeb [arch=i386] http://example.com/debian testing main\r\n"
	h.Write("etc/apt/sources.list", others+plain+" contrib non-free\r\n")
	h.Converge(managed, "name: deb http://example.com/debian stable\ncomps: non-free\nfile: /etc/apt/sources.list.d/b.list")
	h.Holds("etc/apt/sources.list.d/b.list", "deb http://example.com/debian stable non-free\n")
	h.Converge(absent, "name: deb http://example.com/debian stable contrib")
	h.Converge(managed, "name: deb [arch=amd64] http://example.com/debian stable main\ndist: testing")
	h.Holds("etc/apt/sources.list", others+plain+"\r\ndeb [arch=amd64] http://example.com/debian testing main\r\n")

	h.Converge(managed, "name: deb file:/repo ./\nfile: /etc/apt/sources.list.d/b.list\nclean_file: True")
	h.Holds("etc/apt/sources.list.d/b.list", "deb file:/repo ./\n")
}

func TestDisablingReachesEveryCopy(t *testing.T) {
	h := aptHost(t)
	h.Write("etc/apt/sources.list", "# "+plain+"\n"+plain+"\n")
	h.Write("etc/apt/sources.list.d/copy.list", plain+" contrib\n")
	h.Converge(managed, "name: "+plain+"\nenabled: False")
	h.Holds("etc/apt/sources.list", "# "+plain+"\n# "+plain+"\n")
	h.Holds("etc/apt/sources.list.d/copy.list", "deb http://example.com/debian stable contrib\n")

	h.Write("etc/apt/sources.list", plain+" non-free\n")
	h.Converge(managed, "name: deb http://example.com/debian stable non-free\ndisabled: True")
	h.Holds("etc/apt/sources.list", plain+"\n# deb http://example.com/debian stable non-free\n")
}

func TestBadEntriesAndFailedRefreshes(t *testing.T) {
	h := aptHost(t)
	for arguments, want := range map[string]string{
		"name: example": "one entry", `name: "` + plain + `\n` + plain + `"`: "one entry",
		"name: deb http://example.com stable":                 "components",
		"name: " + plain + "\ndist: \"a\\ndeb\"":              "without spaces",
		"name: " + plain + "\nfile: /etc/apt/a.sources":       "ends in .list",
		"name: " + plain + "\nclean_file: True":               "needs file",
		"name: " + plain + "\nenabled: True\ndisabled: False": "only one of enabled and disabled",
		"name: " + plain + "\nconsolidate: True":              "does not support",
	} {
		h.Fails(h.Apply(managed, arguments), want)
	}
	h.Lacks("etc/apt/sources.list")
	h.Warns(h.Apply(absent, "name: debmon"), "no entry")
	h.Warns(h.Test(managed, "name: "+plain+"\nkeyurl: x"), "did you mean key_url")

	h.Write("broken", "")
	result := h.Apply(managed, "name: deb https://ann:secret@example.com/debian stable main")
	h.Fails(result, "cannot fetch")
	if got := value.Repr(result.Changes); got != "{'repo': 'deb https://<redacted>@example.com/debian stable main'}" {
		t.Errorf("the changes are %s", got)
	}
}

func TestPPAs(t *testing.T) {
	h := aptHost(t)
	h.StandIn(`log; cd etc/apt/sources.list.d; case "$*" in
		*ppa:no/such) echo 'ERROR: not found at https://ann:secret@example.com';;
		*ppa:no/proxy) echo 'ERROR: no https://ann:secret@example.com'; exit 1;;
		--remove*) echo 'Enabled: no' >>a.sources;;
		*) echo 'URIs: https://ppa.launchpadcontent.net/ann/tools/ubuntu/' >a.sources;; esac`, "add-apt-repository")
	h.Write("etc/apt/sources.list.d/old.list", "# deb http://ppa.launchpad.net/ann/tools/ubuntu focal main\n")
	h.Predicts(h.Test(managed, "name: "+plain+"\nppa: ann/tools"), "{'repo': '"+plain+"'}")
	h.Scope.Grains.Set("os", value.Text("Ubuntu"))
	h.Gives(h.Converge(managed, "name: tools\nppa: ann/tools"), "{'repo': 'ppa:ann/tools'}")
	h.Converge(absent, "name: ppa:ann/tools")
	h.Ran("add-apt-repository --yes --no-update ppa:ann/tools", update,
		"add-apt-repository --remove --yes --no-update ppa:ann/tools", update)
	h.Fails(h.Apply(managed, "name: tools\nppa: no/such"), "ERROR: not found at https://<redacted>@example.com")
	h.Fails(h.Apply(managed, "name: tools\nppa: no/proxy"), "status 1: ERROR: no https://<redacted>@example.com")
	h.Fails(h.Apply(managed, "name: tools\nppa: --help"), "not a PPA")
}

func TestRepoFiles(t *testing.T) {
	h := newHost(t, "dnf")
	const path = "etc/yum.repos.d/tools.repo"
	h.Gives(h.Converge(managed, "name: tools\nbaseurl: https://example.com/$basearch\ngpgcheck: True\ngpgkey: [file:///a, file:///b]\ncomments: ours"), "{'repo': 'tools'}")
	h.Holds(path, "[tools]\nname=tools\nenabled=1\nbaseurl=https://example.com/$basearch\ngpgcheck=1\ngpgkey=file:///a\n file:///b\n# ours\n")

	const before, after = "# top\n[base]\nname = Base\nbaseurl=x\n\n", "\n# about last\n[last]\nbaseurl=y\n"
	h.Write(path, before+"[extra]\nname = Extra\nmirrorlist=m\n#baseurl=old\ngpgkey=a\n  b\ngpgcheck = yes\npassword=old\n"+after)
	h.Gives(h.Apply(managed, "name: extra\nhumanname: Extra\ngpgcheck: True"), "{}")
	h.Gives(h.Converge(managed, "name: extra\nhumanname: Extra\nbaseurl: https://a:b@example.com\ngpgkey: ''\npassword: new\ndisabled: True"),
		"{'enabled': {'new': '0', 'old': None}, 'baseurl': {'new': 'https://<redacted>@example.com', 'old': None}, 'gpgkey': {'new': None, 'old': 'a\\nb'}, "+
			"'password': {'new': '<redacted>', 'old': '<redacted>'}, 'mirrorlist': {'new': None, 'old': 'm'}}")
	h.Holds(path, before+"[extra]\nname = Extra\n#baseurl=old\ngpgcheck = yes\npassword=new\nenabled=0\nbaseurl=https://a:b@example.com\n"+after)
	h.Converge(absent, "name: extra")
	h.Holds(path, before+after)
	h.Converge(absent, "name: base")
	h.Converge(absent, "name: last")
	h.Lacks(path)

	h.Converge(managed, "name: tools\nmetalink: \"x\\n[other]\"")
	h.Holds(path, "[tools]\nname=tools\nenabled=1\nmetalink=x\n [other]\n")
	h.Fails(h.Apply(managed, "name: ../tools\nbaseurl: x"), "not a repository's id")
	h.Fails(h.Apply(managed, "name: new"), "no address")
	h.Fails(h.Apply(managed, "name: new\nbaseurl: a\nmirrorlist: b"), "not both")
	h.Fails(h.Apply(managed, "name: new\n'a=b': c"), "not a setting")
	h.Warns(h.Test(managed, "name: new\nbaseurl: a\nkey_url: b"), "only for apt")
	h.Ran()
}

func TestAbsentDoesNotPassOverAnEntryThatItsNameMeans(t *testing.T) {
	h := aptHost(t)
	h.Write("etc/apt/sources.list.d/shop.list",
		"# deb http://old.example/ stable main\ndeb http://new.example/ stable main\n")
	h.Fails(h.Apply(absent, "name: shop"), "line 2 of")
	h.Fails(h.Apply(absent, "name: http://new.example/"), "would stay")
	h.Gives(h.Apply(absent, "name: old.example"), "{}")
}
