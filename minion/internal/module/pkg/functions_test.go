//go:build unix

package pkg_test

import (
	"strings"
	"sync"
	"testing"

	"brine/minion/internal/module/moduletest"
)

func plainStandIn(t *testing.T) *moduletest.Bed {
	return newStandIn(t, "apk", "vim-9.0-r0\n", versionAnswer+`"info -v") cat installed;; search*) echo vim-9.1-r0;;`)
}

func TestBadArgumentsRunNothing(t *testing.T) {
	s := plainStandIn(t)
	for _, name := range []string{"--purge", "-y", "vim-", "vim*", "a b", "vim=9", "./vim.deb", "?installed", "!vim",
		"a\nb", strings.Repeat("a", 256)} {
		for _, function := range []string{"pkg.install", "pkg.remove", "pkg.purge", "pkg.upgrade",
			"pkg.latest_version"} {
			s.Refuses("is not a package name", function, "name="+name)
		}
	}
	for _, version := range []string{"-1", "=>1", ">=", ">1*", "1 2", "1;2"} {
		s.Refuses("is not a version", "pkg.install", "vim", "version="+version)
	}
	s.Refuses("is not a version", "pkg.version_cmp", "--help", "1")
	s.Refuses("no package is named", "pkg.install")
	s.Refuses("no package is named", "pkg.remove", "")
	s.Refuses("list of packages is empty", "pkg.upgrade", "pkgs=[]")
	s.Refuses("list of packages is empty", "pkg.upgrade", "")
	s.Refuses("not installed", "pkg.upgrade", "curl", "refresh=False")
	s.Refuses("version goes with one name", "pkg.install", "a,b", "version=1")
	s.Refuses("not both", "pkg.install", "pkgs=[a]", "sources=[{a: /a}]")
	s.Refuses("name or {name: version}", "pkg.install", "pkgs=[[a]]")
	s.Refuses("must be text", "pkg.install", "pkgs=[{a: [1]}]")
	s.Refuses("{name: /path", "pkg.install", "sources=[/a]")
	refusesWithAll(s, "absolute path|cp.cache_file", "pkg.install", "sources=[{a: 'salt://a.apk'}]")
	s.Refuses("cannot read", "pkg.install", "sources=[{a: @/missing}]")
	s.Refuses("not a regular file", "pkg.install", "sources=[{a: @/}]")
	s.Refuses("at most 5000", "pkg.install", strings.Repeat("a,", 5001))
	s.Refuses("lock_timeout must", "pkg.install", "vim", "lock_timeout=-1")
	s.Refuses("not a valid pattern", "pkg.version", "[*")
	s.Refuses("no repository has curl", "pkg.install", "curl", "version=1")
	s.Refuses("no version of vim matches 8*; there are 9.1-r0", "pkg.install", "vim", "version=8*")
	for _, option := range []string{"fromrepo=edge", "enablerepo=a", "setopt=a=b", "downloadonly=True",
		"force_conf_new=True", "cache_valid_time=5", "force=True"} {
		s.Refuses(strings.Split(option, "=")[0]+" is not supported with apk", "pkg.install", "vim", option)
	}
	s.Ran()

	bsd := newStandIn(t, "pkg", "", "")
	bsd.Refuses("must not start with -", "pkg.install", "vim", "fromrepo=-f")
	bsd.Refuses("skip_verify is not supported with pkg", "pkg.install", "vim", "skip_verify=True")
	bsd.Ran()
}

func TestWhatIsAlreadySoRunsNothing(t *testing.T) {
	s := plainStandIn(t)
	for _, version := range []string{"9.0-r0", "==9.0-r0", "9*", ">=9.0-r0", "< 9.5"} {
		s.Returns("{}", "pkg.install", "vim", "version="+version)
	}
	s.Returns("{}", "pkg.install", "curl", "only_upgrade=True")
	s.Returns("{}", "pkg.install", "state-id", "pkgs=[]")
	s.Returns("{}", "pkg.remove", "curl")
	s.Returns("{}", "pkg.remove", "vim", "version=8*")
	s.Returns("-1", "pkg.version_cmp", "", "1")
	s.Ran()
}

func TestFailureHasTheManagersMessageAndTheChanges(t *testing.T) {
	s := plainStandIn(t)
	s.Write("next", "vim-9.1-r0\nzlib-1.3-r0\n")
	s.Write("after", "echo 'on stdout'; echo 'password: secret'; echo 'ERROR: disk full' >&2; exit 3")
	refusesWithAll(s, "apk exited with status 3|on stdout\nERROR: disk full|vim: 9.0-r0 -> 9.1-r0\n  zlib: absent -> 1.3-r0", "pkg.install", "vim,curl")
}

func TestJobsTakeTurns(t *testing.T) {
	s := plainStandIn(t)
	s.Write("after", `mkdir busy || exit 1; for name; do :; done; sleep 0.02; echo "$name-1-r0" >>installed; rmdir busy`)
	var jobs sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		jobs.Go(func() { s.Returns(changed(name, "", "1-r0"), "pkg.install", name) })
	}
	jobs.Wait()
}
