//go:build unix

package pkg_test

import (
	"testing"

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/module/pkg"
)

// standIn is a small dnf. Each file in db is a package with its version, and each in locks a hold.
const standIn = `
record() { echo "$1.noarch 0:$2"; }
for last; do :; done
case "$*" in
--eval*) echo x86_64;;
-qa*) for name in $(ls db); do record $name $(cat db/$name); done;;
-qp*) record $(cat "$last");;
*--whatprovides*) case $last in editor|nano) test -f db/vim && record vim 1-1;; *) exit 1;; esac;;
*--cacheonly*) test ! -e nocache -a ! -e uncached || exit 1; cat offers;;
*repoquery*) test ! -e nocache || exit 1; cat offers;;
*expire-cache) line=refresh log; test ! -e offline;;
*check-update) ;;
*"versionlock list") for name in $(ls locks); do echo "$name-0:1-1.*"; done;;
*"versionlock add"*) line="hold $last" log; touch locks/$last;;
*"versionlock delete"*) line="release $last" log; rm locks/$last;;
*" remove "*) line="remove $last" log; rm db/${last%-*-*};;
*) line="install $last" log
	case $last in
	/*) set -- $(cat $last);; editor) set -- vim 1-1;; ghost) exit;; *-*) set -- ${last%-*-*} ${last#*-};;
	*) set -- $last $(grep "^$last\." offers | tail -n 1 | cut -d' ' -f2);;
	esac
	test -e locks/$1 || echo ${2#0:} >db/$1;;
esac`

const installed, latest = "pkg.installed", "pkg.latest"

// newHost is one run on a host that has base 1-1.
func newHost(t *testing.T) *moduletest.Bed {
	h := moduletest.New(t, pkg.Module(opener("dnf")))
	h.OneRun()
	h.StandIn(standIn, "dnf", "rpm")
	h.Write("db/base", "1-1")
	h.Write("locks/.keep", "")
	h.Write("offers", "base.noarch 0:1-1\nnano.noarch 0:1-1\ntiny.noarch 0:1.0-1\ntiny.noarch 0:1.5-1\ntiny.noarch 0:2.0-1\n")
	return h
}

func TestIndexesAreFetchedOnceAndOnlyWhenNeeded(t *testing.T) {
	h := newHost(t)
	h.Gives(h.Apply(installed, "name: base\nrefresh: True"), "{}")
	h.Predicts(h.Test(installed, "name: all\npkgs: [base, tiny]\nrefresh: True"),
		"{'tiny': {'old': '', 'new': 'installed'}}")
	h.Gives(h.Test(latest, "name: base"), "{}")
	h.Gives(h.Apply(installed, "name: none\npkgs: []"), "{}")
	h.Ran()
	h.Converge(installed, "name: tiny\nversion: 1.0\nrefresh: False")
	h.Gives(h.Converge(installed, "name: all\npkgs: [base, nano]"), "{'nano': {'old': '', 'new': '1-1'}}")
	h.Gives(h.Converge(latest, "name: tiny"), "{'tiny': {'old': '1.0-1', 'new': '2.0-1'}}")
	h.Ran("install tiny-1.0-1", "refresh", "install nano", "install tiny")
	h.Gives(h.Apply(latest, "name: tiny\nrefresh: True"), "{}")
	h.Ran("refresh")
}

func TestADeadRepositoryFailsOneState(t *testing.T) {
	h := newHost(t)
	h.Write("offline", "")
	h.Fails(h.Apply(installed, "name: tiny"), "cannot fetch")
	h.Converge(installed, "name: nano")
	h.Write("nocache", "")
	h.Warns(h.Test(latest, "name: nano"), "cannot tell")
	h.Fails(h.Apply(latest, "name: nano"), "status 1")
}

func TestAVirtualNameIsResolvedWithoutACachedIndex(t *testing.T) {
	h := newHost(t)
	h.Write("db/vim", "1-1")
	h.Write("uncached", "")
	h.Warns(h.Test(installed, "name: nano"), "cannot tell")
	h.Ran()
	h.Gives(h.Apply(installed, "name: nano"), "{'nano': {'old': '', 'new': '1-1'}}")
}

func TestComments(t *testing.T) {
	h := newHost(t)
	for _, want := range []struct{ state, arguments, test, real string }{
		{
			installed, "name: x\npkgs: [base, tiny]",
			"Already as described: base\nWould be installed: tiny", "Already as described: base\nInstalled: tiny",
		},
		{
			latest, "name: nano\nhold: True",
			"Would be installed: nano\nWould be held: nano", "Installed: nano\nHeld: nano",
		},
		{
			"pkg.purged", "name: x\npkgs: [tiny, vim]",
			"Already absent: vim\nWould be purged: tiny", "Already absent: vim\nPurged: tiny",
		},
	} {
		test, applied := h.Test(want.state, want.arguments), h.Apply(want.state, want.arguments)
		if test.Comment != want.test || applied.Comment != want.real {
			t.Errorf("%s: got %q and %q", want.state, test.Comment, applied.Comment)
		}
	}
}

func TestVersions(t *testing.T) {
	h := newHost(t)
	h.Gives(h.Converge(installed, "name: tiny\nversion: '>=1.0, <2, !=1.5'"), "{'tiny': {'old': '', 'new': '1.0-1'}}")
	h.Gives(h.Converge(installed, "name: x\npkgs: [{tiny: latest}]"), "{'tiny': {'old': '1.0-1', 'new': '2.0-1'}}")
	h.Gives(h.Apply(installed, "name: tiny\nversion: 1.5\nallow_updates: True"), "{}")
	h.Gives(h.Apply(installed, "name: tiny\nversion: 1.*\nallow_updates: True"), "{}")
	h.Gives(h.Converge(installed, "name: tiny\nversion: 1.*"), "{'tiny': {'old': '2.0-1', 'new': '1.5-1'}}")
	h.Gives(h.Apply(installed, "name: tiny\nversion: 1.*\nreinstall: True"),
		"{'tiny': {'old': '1.5-1', 'new': '1.5-1'}}")
	h.Gives(h.Apply(latest, "name: nano\nonly_upgrade: True"), "{}")
	h.Fails(h.Apply(installed, "name: tiny\nversion: 3"), "no version of tiny matches 3")

	h.Gives(h.Apply("pkg.removed", "name: tiny\nversion: '>=2'"), "{}")
	h.Gives(h.Apply("pkg.removed", "name: tiny\npkgs: []"), "{}")
	h.Predicts(h.Test("pkg.purged", "name: tiny"), "{'tiny': {'old': '', 'new': 'purged'}}")
	h.Gives(h.Converge("pkg.removed", "name: x\npkgs: [tiny, nano]"), "{'tiny': {'old': '1.5-1', 'new': ''}}")
}

func TestVirtualNames(t *testing.T) {
	h := newHost(t)
	h.Gives(h.Converge(installed, "name: editor"), "{'vim': {'old': '', 'new': '1-1'}}")
	// vim provides nano too, but that is a real package.
	h.Gives(h.Converge(installed, "name: nano"), "{'nano': {'old': '', 'new': '1-1'}}")
	h.Fails(h.Apply(installed, "name: ghost"), "did not bring ghost")
}

func TestHolds(t *testing.T) {
	h := newHost(t)
	h.Gives(h.Converge(installed, "name: tiny\nversion: 1.0\nhold: True\nrefresh: False"),
		`{'tiny': {'old': '', 'new': '1.0-1\nhold'}}`)
	h.Gives(h.Converge(installed, "name: tiny\nversion: 1.5\nhold: True\nrefresh: False"),
		"{'tiny': {'old': '1.0-1', 'new': '1.5-1'}}")
	h.Ran("install tiny-1.0-1", "hold tiny", "release tiny", "install tiny-1.5-1", "hold tiny")
	h.Fails(h.Apply(latest, "name: tiny"), "may be locked")
	h.Fails(h.Apply(installed, "name: tiny\nversion: 3\nupdate_holds: True"), "no version")
	h.Holds("locks/tiny", "")
	h.Converge(latest, "name: tiny\nupdate_holds: True")
	h.Gives(h.Converge(installed, "name: tiny\nhold: False"), "{'tiny': {'old': 'hold', 'new': ''}}")
}

func TestSources(t *testing.T) {
	h := newHost(t)
	const arguments = "name: x\nrefresh: False\nsources: [{agent: salt://agent}]"
	h.Pends(h.Test(installed, arguments))
	h.Serve("agent", "agent 1-1")
	h.Gives(h.Converge(installed, arguments), "{'agent': {'old': '', 'new': '1-1'}}")
	h.Serve("agent", "agent 1.1-1")
	h.Gives(h.Converge(installed, arguments), "{'agent': {'old': '1-1', 'new': '1.1-1'}}")
	h.Fails(h.Apply(installed, "name: x\nsources: [{other: salt://agent}]"), "holds the package agent")
	h.Fails(h.Apply(installed, "name: x\nsources: [{other: salt://missing}]"), "source of other")
	h.Fails(h.Apply(installed, "name: x\nsources: [salt://agent]"), "{name: source}")
}

func TestArguments(t *testing.T) {
	h := newHost(t)
	h.Fails(h.Test(installed, "name: --help"), "not a package name")
	h.Fails(h.Test(installed, "name: tiny\nversion: '=>1'"), "not a version")
	h.Fails(h.Test(installed, "name: tiny\npkg_verify: True"), "does not support")
	h.Fails(h.Test(installed, "name: x\npkgs: [a]\nsources: [{b: /b}]"), "not both")
	h.Warns(h.Apply(installed, "name: base\nforce_yes: True\npkg_verify: False"), "force_yes means nothing to dnf")
	h.Warns(h.Apply("pkg.removed", "name: 'x*'"), "no installed package matches")
	for _, name := range []string{"b*", "vim base", "base=1-1", "sysutils/base"} {
		h.Fails(h.Apply("pkg.removed", "name: '"+name+"'"), "base would stay")
	}
	h.Fails(h.Apply(installed, "name: x\npkgs: [tiny]\nversion: 1.0-1"), "beside pkgs")
	h.Fails(h.Apply("pkg.removed", "name: x\npkgs: [base]\nversion: 2-1"), "beside pkgs")
	h.Ran()
}
